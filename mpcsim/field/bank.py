"""The controller's surrogate on a log that has no survey, and whose noise and row spacing are unknown.

What a scenario would declare is learned from the rows already seen. Their running mean is the operating point. The
noise follows the size of the errors. Several surrogates, which expect the ground to drift at different paces, run side
by side, and each counts by how well it has been predicting.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import casadi as ca
import numpy as np

from mpcsim.arrays import Floats, Value
from mpcsim.control import surrogate
from mpcsim.control.curves import ElmCurve
from mpcsim.control.options import MpcOptions
from mpcsim.control.surrogate import OFFSETS, Surrogate
from mpcsim.scenario.sections import Cutting, Rig

# Every log is scaled so that its operating point falls here, in the middle of what the ELM was prepared on.
_SPEED_RPM, _PENETRATION_MM = 4.0, 7.0
_OPERATING_ROWS = 50

# For each surrogate: the rows that its offsets last, and their variance over the noise's.
_PACES = ((1.5, 3.0), (4.0, 1.0), (10.0, 30.0), (15.0, 2.0), (100.0, 3.0))
_SLOPE_SPREAD, _SLOPE_ROWS, _CURVE_ROWS = 1.0, 10_000.0, 1000.0
_ROCK_SHARE = 0.5  # of the smaller noise, for the offsets of strength and toughness
_NOISE_ROWS, _FIRST_NOISE, _LEAST_NOISE = 50, 0.1, 1e-3
_SCORE_ROWS, _SHARPNESS = 100, 10.0
_OUTLIER_SIGMAS = 5.0


@dataclass(frozen=True)
class _Tilted:
    """The ELM, plus a slope of each output on force and on speed.

    A controller sets the force itself. An operator sets it by the rock, so a log's slopes can be unlike any law's.
    """

    elm: ElmCurve

    @property
    def terms(self) -> int:
        return self.elm.terms + 4

    def weights(self, terms: Value) -> Value:
        return ca.vertcat(self.elm.weights(terms[:-4]), terms[-4:])

    def __call__(self, inputs: Value, weights: Value) -> Value:
        departure = ca.vertcat(inputs[0], inputs[1] - math.log(_SPEED_RPM))
        return self.elm(inputs, weights[:-4]) + ca.reshape(weights[-4:], 2, 2) @ departure


@cache
def _curve() -> _Tilted:
    options = MpcOptions()
    return _Tilted(ElmCurve(Cutting(), Rig().speed_limit_rpm, options.hidden, options.activation))


def _member(offset_rows: float) -> Surrogate:
    sizes = [_curve().elm.terms, 4, OFFSETS]
    variances = np.repeat([1.0, _SLOPE_SPREAD**2, _FIRST_NOISE**2], sizes)
    return Surrogate(_curve(), variances, 1 / np.repeat([_CURVE_ROWS, _SLOPE_ROWS, offset_rows], sizes))


def predict_rows(inputs: Floats, outputs: Floats, progress: Callable[[float], object] | None = None) -> Floats:
    """Predict each row of `outputs` (penetration, torque) from its `inputs` (speed, force) and the rows before it.

    All are positive, in any units. The first row has no prediction. `progress` is told the share done.
    """
    members, ratios = [_member(rows) for rows, _ in _PACES], np.array([ratio for _, ratio in _PACES])[:, None]
    logs, centre = np.log(np.column_stack([inputs, outputs])), np.log([_SPEED_RPM, 1.0, _PENETRATION_MM, 1.0])
    operating, predictions = logs[0].copy(), np.full(outputs.shape, np.nan)
    noises, guesses = np.full((len(members), 2), _FIRST_NOISE**2), np.zeros((len(members), 2))
    spreads, losses, gain = np.ones_like(noises), np.full_like(noises, _FIRST_NOISE**2), np.ones(2)
    for member in members:
        member.point[surrogate.PENETRATION0] = centre[2]
    for row in range(1, len(logs)):
        scaled = logs[row] - operating + centre
        rock = _ROCK_SHARE * noises.min(axis=1, keepdims=True)
        priors = ratios * np.hstack([rock, rock, noises])
        for member, prior, noise, guess, spread in zip(members, priors, noises.tolist(), guesses, spreads, strict=True):
            belief = member.belief
            belief.prior[0, -OFFSETS:], member.point[:2] = prior, scaled[:2]
            surrogate.drift(belief, 1.0, 1.0)
            member.linearise()
            guess[:], gradients = belief.rows[:2, 0], belief.rows[:2, 1:]
            spread[:] = (gradients @ belief.covariance * gradients).sum(axis=1)
            surrogate.learn(belief, scaled[2], scaled[3], tuple(noise))

        weights = (losses.min(axis=0) / losses) ** min(_SHARPNESS, row)
        guess = (weights * guesses).sum(axis=0) / weights.sum(axis=0)
        predictions[row] = gain * np.exp(guess + operating[2:] - centre[2:])

        errors = scaled[2:] - guesses
        squares = np.minimum(errors**2 / (spreads + noises), _OUTLIER_SIGMAS**2)
        noises = np.maximum(noises * (1 + (squares - 1) / min(row + 3, _NOISE_ROWS)), _LEAST_NOISE**2)
        bounded = np.minimum(errors**2, _OUTLIER_SIGMAS**2 * losses.max(axis=0))
        losses += (bounded + _LEAST_NOISE**2 - losses) / min(row + 1, _SCORE_ROWS)
        # A prediction in logarithms is a median. This turns it into a mean.
        gain += (np.exp(np.clip(scaled[2:] - guess, -0.5, 0.5)) - gain) / (5 * _SCORE_ROWS)
        operating += (logs[row] - operating) / min(row + 1, _OPERATING_ROWS)
        if progress is not None and row % 500 == 0:
            progress(row / len(logs))
    return predictions
