"""Recursive least squares as a Kalman filter that relaxes towards its prior.

Plain forgetting inflates the covariance without bound when the inputs stand still. Relaxing cannot take it past the
prior. `mean` is (outputs, states), measured from the prior mean; the outputs share one covariance. Both functions work
in place.
"""

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.jit import compiled


@compiled
def relax(mean: Floats, covariance: Floats, prior_variance: Floats, keep: Floats) -> None:
    """Let each state keep the share `keep` of what it has learned (an Ornstein-Uhlenbeck step)."""
    for i in range(len(keep)):
        for output in range(len(mean)):
            mean[output, i] *= keep[i]
        for j in range(len(keep)):
            covariance[i, j] *= keep[i] * keep[j]
        covariance[i, i] += (1.0 - keep[i] ** 2) * prior_variance[i]


@compiled
def spread(covariance: Floats, row: Floats) -> float:
    """The variance of `row @ state`."""
    total = 0.0
    for i in range(len(row)):
        for j in range(len(row)):
            total += row[i] * covariance[i, j] * row[j]
    return total


@compiled
def observe(mean: Floats, covariance: Floats, row: Floats, measured: Floats, noise_variance: float) -> None:
    """Learn from one measurement of `mean @ row` for each output."""
    states = len(row)
    gain = np.empty(states)
    variance = noise_variance
    for i in range(states):
        total = 0.0
        for j in range(states):
            total += covariance[i, j] * row[j]
        gain[i] = total
        variance += row[i] * total
    scale = 1.0 / np.sqrt(variance)
    gain *= scale
    for output in range(len(mean)):
        error = measured[output]
        for i in range(states):
            error -= mean[output, i] * row[i]
        for i in range(states):
            mean[output, i] += gain[i] * scale * error
    # The outer product of one vector keeps the covariance symmetric to the bit.
    for i in range(states):
        for j in range(states):
            covariance[i, j] -= gain[i] * gain[j]
