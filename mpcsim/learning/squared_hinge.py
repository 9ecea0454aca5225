"""A support vector machine on landmarks, by Newton's method.

It minimises ½·wᵀKw + ½·Σ cost·max(0, 1 − sign·score)². That is least squares on the rows inside the margin, so each
step only adds the rows that entered it and takes away those that left. No array of rows by centres is ever stored.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from mpcsim.arrays import Floats
from mpcsim.learning.expansion import kernel_sums
from mpcsim.learning.landmarks import Landmarks
from mpcsim.learning.normal_equations import normal_equations, solve_positive

# The fit has converged when a step would gain less than this share of the objective.
_TOLERANCE = 1e-3

_ROWS_PER_WEIGHT = 20
_STRIDE = 8


@dataclass(frozen=True, eq=False)
class HingeFit:
    """`weights` is (centres + 1,), with the bias last."""

    weights: Floats
    steps: int
    converged: bool


def fit_squared_hinge(landmarks: Landmarks, points: Floats, signs: Floats, costs: Floats, most_steps: int) -> HingeFit:
    """Separate the points whose sign is +1 from those whose sign is −1."""
    size = len(landmarks.centres) + 1
    penalty = np.pad(landmarks.kernel, (0, 1))
    # One spare centre makes room for the bias's column.
    padded = Landmarks(np.pad(landmarks.centres, ((0, 1), (0, 0))), penalty, landmarks.gamma)

    def features(block: Floats) -> Floats:
        kernel = padded(block)
        kernel[:, -1] = 1.0
        return kernel

    def margins(weights: Floats) -> Floats:
        sums = kernel_sums(points, landmarks.centres, landmarks.gamma, weights[:-1, None])[:, 0]
        return np.asarray(signs * (sums + weights[-1]))

    if len(points) > _ROWS_PER_WEIGHT * size:
        # A rough fit to a sample spares most rows outside the margin from ever being summed.
        sample = np.concatenate([np.flatnonzero(signs == sign)[::_STRIDE] for sign in (-1.0, 1.0)])
        weights = fit_squared_hinge(landmarks, points[sample], signs[sample], costs[sample], 3).weights
        slack = 1.0 - margins(weights)
    else:
        weights, slack = np.zeros(size), np.ones(len(points))
    gram, moments, summed = np.zeros((size, size)), np.zeros((size, 1)), np.zeros(len(points), dtype=bool)
    for step in range(1, most_steps + 1):
        inside = slack > 0
        if np.count_nonzero(inside != summed) > np.count_nonzero(inside):
            gram[:], moments[:], summed[:] = 0.0, 0.0, False
        for rows, change in ((inside & ~summed, np.add), (summed & ~inside, np.subtract)):
            if rows.any():
                part_gram, part_moments = normal_equations(features, points[rows], signs[rows, None], costs[rows])
                change(gram, part_gram, out=gram)
                change(moments, part_moments, out=moments)
        summed = inside
        hessian = gram + penalty
        direction = solve_positive(hessian.copy(), moments)[:, 0] - weights
        if direction @ hessian @ direction <= _TOLERANCE * (weights @ penalty @ weights + costs @ slack.clip(0) ** 2):
            return HingeFit(weights, step, converged=True)
        gained = margins(direction)
        pushed = penalty @ direction
        length = _step_length(float(weights @ pushed), float(direction @ pushed), slack, gained, costs)
        weights, slack = weights + length * direction, slack - length * gained
    return HingeFit(weights, most_steps, converged=False)


def _step_length(slope: float, curvature: float, slack: Floats, gained: Floats, costs: Floats) -> float:
    """Where the objective is least along a step. `slope` and `curvature` are the penalty's."""
    pull = costs * gained

    def derivative(length: float) -> float:
        return float(slope + length * curvature - pull @ np.maximum(slack - length * gained, 0.0))

    longest = 4.0
    if derivative(0.0) >= 0.0:
        return 0.0
    return longest if derivative(longest) <= 0.0 else float(brentq(derivative, 0.0, longest, rtol=1e-3))
