"""The prediction model: a curve learned online, and feedback correction, in one Kalman filter.

It works in logarithms, where a change of rock is mostly an offset. The state is the curve's terms, then four offsets:
the rock's strength and toughness against the survey, which shift the curve's inputs, and one on each output.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import casadi as ca
import numpy as np

from mpcsim.arrays import Floats, Record, Value
from mpcsim.control.curves import Curve
from mpcsim.jit import compiled, finite, jitable
from mpcsim.learning import kalman
from mpcsim.optimizer.batching import matrix_call
from mpcsim.optimizer.calls import bind, numpy_on_symbols
from mpcsim.optimizer.compiling import compile_cached

OFFSETS = 4
STRENGTH = -OFFSETS

# A point is the logarithms of these. The last three are the survey's, with the torque taken at high speed.
SPEED, FORCE, FORCE0, TORQUE0, PENETRATION0 = range(5)
POINT_SIZE = 5

# The rows of a linearisation. Each holds a prediction, then its gradient with respect to the state.
# From `FORCE_SLOPE` on, they hold the same for the two predictions' slopes against log force.
PENETRATION, TORQUE, FORCE_SLOPE = range(3)

_OUTPUT_OFFSET_SPREAD = 0.015
_OUTLIER_SIGMAS = 4.0
_SURPRISE_GAIN = 0.25


def predict(curve: Curve, point: Value, weights: Value, offsets: Value) -> Value:
    """Log penetration and log torque."""
    strength, toughness = offsets[0], offsets[1]
    inputs = ca.vertcat(point[FORCE] - point[FORCE0] - strength, point[SPEED], point[PENETRATION0] - toughness)
    return curve(inputs, weights) + ca.vertcat(offsets[2], offsets[3] + point[TORQUE0] + strength)


@lru_cache(maxsize=16)
def _linearisation(curve: Curve) -> ca.Function:
    """The weights are linear in the terms, so one matrix product carries their gradients over."""
    point, terms, offsets = ca.SX.sym("point", POINT_SIZE), ca.SX.sym("terms", curve.terms), ca.SX.sym("o", OFFSETS)
    nominal = curve.weights(ca.DM.zeros(curve.terms))
    directions = ca.vertcat(*((curve.weights(unit) - nominal).T for unit in ca.horzsplit(ca.DM(np.eye(curve.terms)))))
    weights = ca.SX.sym("weights", nominal.numel())
    with numpy_on_symbols():
        outputs = predict(curve, point, weights, offsets)
    outputs = ca.vertcat(outputs, ca.jacobian(outputs, point[FORCE]))
    (by_terms,) = matrix_call(lambda by_weights: directions @ by_weights, ca.densify(ca.jacobian(outputs, weights).T))
    columns = ca.densify(ca.vertcat(outputs.T, by_terms, ca.jacobian(outputs, offsets).T))
    rows = ca.substitute(ca.vec(columns), weights, curve.weights(terms))
    return ca.Function("linearise", [ca.vertcat(point, terms, offsets)], [rows], {"cse": True})


class Belief(NamedTuple):
    """The filter's arrays, in a form that compiled code takes as one argument."""

    vector: Floats
    """The point to predict at, then the state."""
    rows: Floats
    """The linearisation there."""
    covariance: Floats
    prior: Floats
    """For each state, its prior variance and, in a second row, how fast it is forgotten, per metre."""
    surprise: Floats
    """For each output, a running mean of its errors in standard deviations, and the outliers in a row."""
    bends: Floats
    """The curve's `bends`, which learning in closed loop keeps positive."""
    trade: Floats
    """(offsets, terms): the least change of the offsets that undoes each term, at the last steady point."""


@compiled
def drift(belief: Belief, advance_m: float, loosening: float) -> None:
    """Move on through the ground. Offsets relax `loosening` times as fast, and faster while errors keep a sign."""
    state = belief.vector[POINT_SIZE:]
    # Unbiased errors would give the running mean this variance.
    expected = _SURPRISE_GAIN / (2 - _SURPRISE_GAIN)
    alarm = max(belief.surprise[0, 0] ** 2, belief.surprise[0, 1] ** 2) / expected
    haste = loosening + 2.0 * max(alarm - 4.0, 0.0)
    keep = np.empty(len(state))
    for i in range(len(state)):
        keep[i] = math.exp(-advance_m * belief.prior[1, i] * (haste if i >= len(state) - OFFSETS else 1.0))
    kalman.relax(state.reshape(1, -1), belief.covariance, belief.prior[0], keep)


@jitable
def sharpen(belief: Belief, log_ratio: float) -> None:
    """New cutters make the face seem weaker by about `log_ratio`."""
    belief.vector[STRENGTH] -= log_ratio
    belief.covariance[STRENGTH, STRENGTH] += (log_ratio / 2) ** 2


@compiled
def learn(belief: Belief, log_penetration: float, log_torque: float, noise_variances: tuple[float, float]) -> None:
    """Learn from what was measured at the linearised point. A missing value, or a lone outlier, teaches nothing."""
    state = belief.vector[POINT_SIZE:]
    change, error = np.zeros((1, len(state))), np.empty(1)
    for output in (PENETRATION, TORQUE):
        error[0] = (log_torque if output == TORQUE else log_penetration) - belief.rows[output, 0]
        gradient, noise_variance = belief.rows[output, 1:], noise_variances[output]
        residual = error[0]
        for i in range(len(state)):
            residual -= gradient[i] * change[0, i]
        sigmas = residual / math.sqrt(kalman.spread(belief.covariance, gradient) + noise_variance)
        if not finite(sigmas):
            continue
        belief.surprise[1, output] = belief.surprise[1, output] + 1 if abs(sigmas) > _OUTLIER_SIGMAS else 0
        if belief.surprise[1, output] == 1:
            continue
        bounded = min(max(sigmas, -_OUTLIER_SIGMAS), _OUTLIER_SIGMAS)
        error[0] -= residual * (1 - bounded / sigmas) if sigmas else 0.0
        belief.surprise[0, output] += _SURPRISE_GAIN * (bounded - belief.surprise[0, output])
        kalman.observe(change, belief.covariance, gradient, error, noise_variance)
    for i in range(len(state)):
        state[i] += change[0, i]


class Surrogate:
    """A curve with its filter. Set `point`, call `linearise`, and read `belief.rows`; `drift` and `learn` move it on.

    A state with no prior variance is never learned.
    """

    def __init__(
        self,
        curve: Curve,
        prior_variances: Floats,
        forgetting_per_m: Floats,
        compile: bool = False,
        bends: Floats | None = None,
    ) -> None:
        size = curve.terms + OFFSETS
        prior = np.array([prior_variances, forgetting_per_m], dtype=float)
        belief = Belief(
            np.zeros(POINT_SIZE + size),
            np.zeros((4, size + 1)),
            np.diag(prior[0]),
            prior,
            np.zeros((2, 2)),
            np.zeros((0, 1)) if bends is None else bends,
            np.zeros((OFFSETS, curve.terms)),
        )
        self.__setstate__({"curve": curve, "belief": belief, "compile": compile})

    def reset(self) -> None:
        self.belief.vector[:] = self.belief.rows[:] = self.belief.surprise[:] = self.belief.trade[:] = 0.0
        self.belief.covariance[:] = np.diag(self.belief.prior[0])

    def __getstate__(self) -> dict[str, Any]:
        return {"curve": self.curve, "belief": self.belief, "compile": self.compile}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.curve: Curve = state["curve"]
        self.belief: Belief = Belief(*map(np.array, state["belief"]))
        self.arrays = tuple(self.belief)  # Numba takes a microsecond to recognise a named tuple
        self.point, self.state = self.belief.vector[:POINT_SIZE], self.belief.vector[POINT_SIZE:]
        self.compile: bool = state["compile"]
        function = compile_cached(_linearisation(self.curve)) if self.compile else _linearisation(self.curve)
        self.linearise = bind(function, self.belief.vector, self.belief.rows.reshape(-1))


def surrogate_for(
    c: Record, curve: Curve, learning: bool, correction: bool, memory_m: float, compile: bool = False
) -> Surrogate:
    """A surrogate that expects the variation and the survey error that the scenario declares."""
    # Floors keep the correction alive where the ground is declared uniform: cutters still blunt.
    rock_variance = max(c.survey_error**2 + c.variation**2, 0.1**2)
    rock_per_m = 0.5 * max(c.variation, 0.03) ** 2 / c.correlation_m / rock_variance
    offsets = np.array([rock_variance] * 2 + [_OUTPUT_OFFSET_SPREAD**2] * 2) * correction
    variances = np.r_[np.full(curve.terms, float(learning)), offsets]
    return Surrogate(
        curve,
        variances,
        np.r_[np.full(curve.terms, 1 / memory_m), np.full(OFFSETS, rock_per_m)],
        compile,
        curve.bends if learning else None,
    )
