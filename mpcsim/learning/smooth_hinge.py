"""A support vector machine on landmarks, by Newton's method.

It minimises ½·wᵀKw + Σ cost·loss(1 − sign·score), where the loss is the hinge with its corner rounded over `ROUNDING`.
Only rows on the rounded part have curvature, so each step adds the rows that entered it and takes away those that left.
No array of rows by centres is ever stored.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from mpcsim.arrays import Floats
from mpcsim.learning.expansion import kernel_sums
from mpcsim.learning.landmarks import Landmarks
from mpcsim.learning.normal_equations import normal_equations, solve_positive

# The squared hinge needs fewer steps, but wrong labels pull it further from libsvm's answer.
ROUNDING = 1.0

# The fit has converged when a step would gain less than this share of the objective.
_TOLERANCE = 1e-3

_ROWS_PER_WEIGHT = 20
_STRIDE = 8


@dataclass(frozen=True, eq=False)
class HingeFit:
    """`weights` is (centres + 1,), with the bias last. `slack` is how far each row falls short of its margin."""

    weights: Floats
    slack: Floats
    steps: int
    converged: bool


def _pull(slack: Floats) -> Floats:
    """The loss's slope. The rounding is centred on the margin."""
    return np.clip(slack / ROUNDING + 0.5, 0.0, 1.0)


def fit_smooth_hinge(landmarks: Landmarks, points: Floats, signs: Floats, costs: Floats, most_steps: int) -> HingeFit:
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
        # A rough fit to a sample is a cheaper start than least squares on every row.
        sample = np.concatenate([np.flatnonzero(signs == sign)[::_STRIDE] for sign in (-1.0, 1.0)])
        weights = fit_smooth_hinge(landmarks, points[sample], signs[sample], costs[sample], 8).weights
    else:
        gram, moments = normal_equations(features, points, signs[:, None], costs)
        weights = solve_positive(gram + penalty, moments)[:, 0]
    slack = 1.0 - margins(weights)
    gram, summed = np.zeros((size, size)), np.zeros(len(points), dtype=bool)
    for step in range(1, most_steps + 1):
        pull = _pull(slack)
        curved = (pull > 0) & (pull < 1)
        if np.count_nonzero(curved != summed) > np.count_nonzero(curved):
            gram[:], summed[:] = 0.0, False
        for rows, change in ((curved & ~summed, np.add), (summed & ~curved, np.subtract)):
            if rows.any():
                change(gram, normal_equations(features, points[rows], signs[rows, None], costs[rows])[0], out=gram)
        summed = curved
        forces, pulling = costs * signs * pull, pull > 0
        descent = -penalty @ weights
        descent[:-1] += kernel_sums(landmarks.centres, points[pulling], landmarks.gamma, forces[pulling, None])[:, 0]
        descent[-1] += forces.sum()
        hessian = gram / ROUNDING + penalty
        # With no row on the rounded part, nothing else would give the bias any curvature.
        hessian[-1, -1] += costs.min()
        direction = solve_positive(hessian, descent)
        loss = costs @ (pull * (slack + 0.5 * ROUNDING * (1.0 - pull)))
        if direction @ descent <= _TOLERANCE * (weights @ penalty @ weights + 2.0 * loss):
            return HingeFit(weights, slack, step, converged=True)
        gained, pushed = margins(direction), penalty @ direction
        length = _step_length(float(weights @ pushed), float(direction @ pushed), slack, gained, costs)
        weights, slack = weights + length * direction, slack - length * gained
    return HingeFit(weights, slack, most_steps, converged=False)


def _step_length(slope: float, curvature: float, slack: Floats, gained: Floats, costs: Floats) -> float:
    """Where the objective is least along a step. `slope` and `curvature` are the penalty's."""
    rates = costs * gained

    def derivative(length: float) -> float:
        return float(slope + length * curvature - rates @ _pull(slack - length * gained))

    longest = 4.0
    if derivative(0.0) >= 0.0:
        return 0.0
    return longest if derivative(longest) <= 0.0 else float(brentq(derivative, 0.0, longest, rtol=1e-3))
