"""Learning the curve in closed loop, from those changes of force alone that the rock did not cause.

The controller pulls harder where the rock hardens, so a plain regression finds that force achieves little, and the
controller eases off for good. Probing dips and the ramps after stops are independent of the rock. Here the offsets
answer for the level of each output, and the curve's terms only for the response to those changes.
"""

import numpy as np

from mpcsim.control import surrogate
from mpcsim.control.surrogate import OFFSETS, POINT_SIZE, Belief
from mpcsim.jit import jitable
from mpcsim.learning import kalman


@jitable
def hold_level(belief: Belief) -> None:
    """Work out `belief.trade` at the present point."""
    trade, rows, terms = belief.trade, belief.rows, belief.trade.shape[1]
    variances = belief.prior[0, terms:]
    a, b, d = 1e-12, 0.0, 1e-12
    for k in range(OFFSETS):
        on_penetration, on_torque = rows[0, 1 + terms + k], rows[1, 1 + terms + k]
        a += variances[k] * on_penetration**2
        b += variances[k] * on_penetration * on_torque
        d += variances[k] * on_torque**2
    for i in range(terms):
        first = (d * rows[0, 1 + i] - b * rows[1, 1 + i]) / (a * d - b * b)
        second = (a * rows[1, 1 + i] - b * rows[0, 1 + i]) / (a * d - b * b)
        for k in range(OFFSETS):
            trade[k, i] = -variances[k] * (rows[0, 1 + terms + k] * first + rows[1, 1 + terms + k] * second)


@jitable
def at_held_level(belief: Belief, row: int) -> None:
    """Make a row's gradient with respect to the terms the one that is left when the offsets hold the level."""
    terms = belief.trade.shape[1]
    for i in range(terms):
        for k in range(OFFSETS):
            belief.rows[row, 1 + i] += belief.rows[row, 1 + terms + k] * belief.trade[k, i]


@jitable
def credit_probe(belief: Belief, dither: float) -> None:
    """At the held point itself, the terms answer only for the slope times the probe's change of log force."""
    for output in (surrogate.PENETRATION, surrogate.TORQUE):
        at_held_level(belief, surrogate.FORCE_SLOPE + output)
        for i in range(belief.trade.shape[1]):
            belief.rows[output, 1 + i] = dither * belief.rows[surrogate.FORCE_SLOPE + output, 1 + i]


@jitable
def _keep_bends(belief: Belief, terms: int) -> None:
    """Move the terms to the likeliest ones that bend the curve the right way."""
    state, covariance = belief.vector[POINT_SIZE:], belief.covariance
    for bend in belief.bends:
        value = bend[0]
        for i in range(terms):
            value += bend[1 + i] * state[i]
        if value < 0:
            step = -value / (kalman.spread(covariance, bend[1:]) + 1e-12)
            for i in range(terms):
                for j in range(terms):
                    state[i] += step * covariance[i, j] * bend[1 + j]


@jitable
def learn_at_held_level(
    belief: Belief, log_penetration: float, log_torque: float, noise_variances: tuple[float, float]
) -> None:
    state, terms = belief.vector[POINT_SIZE:], belief.trade.shape[1]
    before = state[:terms].copy()
    surrogate.learn(belief, log_penetration, log_torque, noise_variances)
    _keep_bends(belief, terms)
    for k in range(OFFSETS):
        for i in range(terms):
            state[terms + k] += belief.trade[k, i] * (state[i] - before[i])


@jitable
def slope_spread(belief: Belief) -> float:
    """How uncertain the terms leave the slope of log penetration against log force."""
    gradient = belief.rows[surrogate.FORCE_SLOPE, 1:-OFFSETS]
    return float(np.sqrt(max(kalman.spread(belief.covariance, gradient), 0.0)))
