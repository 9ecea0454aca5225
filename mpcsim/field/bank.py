"""The controller's surrogate on a log that has no survey, and whose noise and row spacing are unknown.

What a scenario would declare is learned from the rows already seen. Their running mean is the operating point, and the
noise follows the size of the errors. Several surrogates, which expect the ground to drift at different paces, run side
by side. A running regression blends their predictions.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import casadi as ca
import numpy as np
import polars as pl

from mpcsim.arrays import Floats, Value
from mpcsim.control import surrogate
from mpcsim.control.curves import ElmCurve
from mpcsim.control.options import MpcOptions
from mpcsim.control.surrogate import OFFSETS, Surrogate
from mpcsim.scenario.sections import Cutting, Rig


class _Pace(NamedTuple):
    offset_rows: float
    offset_ratio: float
    """The offsets' variance over the noise's."""
    operating_rows: int
    slope_rows: float = 10_000.0


_PACES = (
    _Pace(1.5, 3.0, 50),
    _Pace(10.0, 30.0, 50),
    _Pace(15.0, 2.0, 50),
    _Pace(100.0, 3.0, 50),
    _Pace(15.0, 2.0, 8, 1000.0),
    _Pace(3.0, 30.0, 3),
)

# Every log is scaled so that its operating point falls here, in the middle of what the ELM was prepared on.
_SPEED_RPM, _PENETRATION_MM = 4.0, 7.0
_CURVE_ROWS, _NOISE_ROWS, _BLEND_ROWS = 1000.0, 50, 1000
_RECENT_ROWS, _USUAL_ROWS = 30, 200
_FIRST_NOISE, _LEAST_NOISE, _OUTLIER_SIGMAS = 0.1, 1e-3, 5.0
_ROCK_SHARE = 0.5  # of the smaller noise, for the offsets of strength and toughness
_BLEND_RIDGE, _LARGEST_ERROR = 10.0, 0.7


@dataclass(frozen=True)
class _Tilted:
    """The ELM, plus a slope of each output on force and on speed.

    A controller sets the force itself. An operator sets it by the rock, so a log's slopes can be unlike any law's.
    """

    elm: ElmCurve

    @property
    def terms(self) -> int:
        return self.elm.terms + 4

    @property
    def bends(self) -> Floats:
        return np.zeros((0, self.terms + 1))  # a log's thrust follows the rock, so its curve may bend either way

    def weights(self, terms: Value) -> Value:
        return ca.vertcat(self.elm.weights(terms[:-4]), terms[-4:])

    def __call__(self, inputs: Value, weights: Value) -> Value:
        departure = ca.vertcat(inputs[0], inputs[1] - math.log(_SPEED_RPM))
        return self.elm(inputs, weights[:-4]) + ca.reshape(weights[-4:], 2, 2) @ departure


@cache
def _curve() -> _Tilted:
    options = MpcOptions()
    return _Tilted(ElmCurve(Cutting(), Rig().speed_limit_rpm, options.hidden, options.activation))


def predict_rows(inputs: Floats, outputs: Floats, progress: Callable[[float], object] | None = None) -> Floats:
    """Predict each row of `outputs` (penetration, torque) from its `inputs` (speed, force) and the rows before it.

    All are positive, in any units. The first row has no prediction. `progress` is told the share done.
    """
    logs, guesses = np.log(np.column_stack([inputs, outputs])), []
    for pace in _PACES:
        guesses.append(_follow(logs, pace))
        if progress is not None:
            progress(len(guesses) / len(_PACES))
    return _blend(np.stack(guesses, axis=-1), logs[:, :2], logs[:, 2:])


def _follow(logs: Floats, pace: _Pace) -> Floats:
    """One surrogate's predictions, in logarithms. A row stands for a metre of its drift."""
    sizes = [_curve().elm.terms, 4, OFFSETS]
    lasting_rows = np.repeat([_CURVE_ROWS, pace.slope_rows, pace.offset_rows], sizes)
    model = Surrogate(_curve(), np.repeat([1.0, 1.0, _FIRST_NOISE**2], sizes), 1 / lasting_rows)
    belief, centre = model.belief, np.log([_SPEED_RPM, 1.0, _PENETRATION_MM, 1.0])
    model.point[surrogate.PENETRATION0] = centre[2]
    shift, noises, guesses = logs[0] - centre, [_FIRST_NOISE**2] * 2, logs[:, 2:].copy()
    predicted, gradients, offset_priors = belief.rows[:2, 0], belief.rows[:2, 1:], belief.prior[0, -OFFSETS:]
    for row in range(1, len(logs)):
        scaled, rock = logs[row] - shift, _ROCK_SHARE * min(noises)
        offset_priors[:], model.point[:2] = [pace.offset_ratio * each for each in (rock, rock, *noises)], scaled[:2]
        surrogate.drift(belief, 1.0, 1.0)
        model.linearise()
        guesses[row] = predicted + shift[2:]

        expected = (gradients @ belief.covariance * gradients).sum(axis=1) + noises
        surrogate.learn(belief, scaled.item(2), scaled.item(3), (noises[0], noises[1]))
        for output, square in enumerate(((scaled[2:] - predicted) ** 2 / expected).tolist()):
            change = (min(square, _OUTLIER_SIGMAS**2) - 1) / min(row + 3, _NOISE_ROWS)
            noises[output] = max(noises[output] * (1 + change), _LEAST_NOISE**2)
        shift += (scaled - centre) / min(row + 1, pace.operating_rows)
    return guesses


def _before(values: Floats, rows: int = 1) -> Floats:
    """For each row, the mean of those before it, fading over `rows`."""
    earlier = pl.DataFrame(np.vstack([values[:1], values[:-1]]), orient="row")
    return earlier.select(pl.all().ewm_mean(alpha=1 / rows)).to_numpy()


def _blend(guesses: Floats, inputs: Floats, logged: Floats) -> Floats:
    """Correct the mean of (rows, 2, surrogates) log guesses, by a ridge regression on the rows before each.

    It sees how the guesses differ, the last errors, and the change since the last row and since the recent ones. A poor
    row is often a passing one, so errors below the guess have weights of their own. The constant turns a median, as
    logarithms give, into a mean. Large values count for more, as they do in an error in the log's own units.
    """
    mean = guesses.mean(axis=-1)
    last_errors, moves = _before(logged - mean), (inputs - _before(inputs, rows) for rows in (1, _RECENT_ROWS))
    level = _before(logged, _RECENT_ROWS) - mean
    shared = np.column_stack([last_errors, np.minimum(last_errors, 0), *moves, level, np.full(len(mean), 0.05)])
    terms = np.dstack([guesses - mean[..., None], _before(logged) - mean, np.stack([shared, shared], axis=1)])
    weights = np.exp(2 * (mean - _before(logged, _USUAL_ROWS)).clip(-_LARGEST_ERROR, _LARGEST_ERROR))
    errors, unit = np.expm1(logged - mean).clip(-_LARGEST_ERROR, _LARGEST_ERROR), np.eye(terms.shape[-1])
    gram, moments, variance = np.zeros((2, *unit.shape)), np.zeros((2, len(unit), 1)), np.full(2, _FIRST_NOISE**2)
    factors, keep = np.full(mean.shape, np.nan), 1 - 1 / _BLEND_ROWS
    for row in range(1, len(mean)):
        x, ridge = terms[row, :, :, None], (_BLEND_RIDGE * variance + _LEAST_NOISE**2)[:, None, None] * unit
        factors[row] = 1 + (x * np.linalg.solve(gram + ridge, moments)).sum(axis=(1, 2))
        weighted = x * weights[row, :, None, None]
        gram = keep * gram + weighted * x.transpose(0, 2, 1)
        moments = keep * moments + weighted * errors[row, :, None, None]
        variance += (errors[row] ** 2 - variance) / min(row + 1, _BLEND_ROWS)
    return np.asarray(np.exp(mean) * factors.clip(1 - _LARGEST_ERROR, 1 + _LARGEST_ERROR))
