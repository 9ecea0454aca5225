"""A few hundred centres that stand in for all the rows of a large training set (Nyström's method)."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.cluster.vq import vq
from scipy.linalg import solve_triangular
from scipy.linalg.lapack import dpstrf

from mpcsim.arrays import Floats, Ints
from mpcsim.learning.expansion import gaussian_kernel

_ROWS_PER_CENTRE = 12
_LLOYD_STEPS = 2

# A centre that the others reproduce this well adds only rounding error.
_REDUNDANT = 1e-9
_LEAST_COVERAGE = 0.2


@dataclass(frozen=True, eq=False)
class Landmarks:
    """`centres` is (centres, inputs), and `kernel` is their kernel matrix: the penalty on their weights."""

    centres: Floats
    kernel: Floats
    gamma: float

    def __call__(self, points: Floats) -> Floats:
        """The kernel between the points and the centres."""
        return gaussian_kernel(points, self.centres, self.gamma)


def spread_centres(points: Floats, groups: Ints, most: int, generator: np.random.Generator) -> Floats:
    """At most `most` centres. Groups share them by the square root of their size, so that a rare class is not lost."""
    sizes = np.bincount(groups)
    shares = np.cumsum(np.sqrt(sizes))
    counts = np.diff(np.rint(most * shares / shares[-1]).astype(int), prepend=0)
    return np.vstack([_cluster(points[groups == g], count, generator) for g, count in enumerate(counts) if count])


def landmarks_at(centres: Floats, gamma: float, sample: Floats | None = None) -> Landmarks:
    """Those of the centres that add something. Warns if they span little of the kernel at a `sample` of the rows."""
    kernel = gaussian_kernel(centres, centres, gamma)
    factor, order, rank, _ = dpstrf(kernel, tol=_REDUNDANT, lower=True)
    kept = order[:rank] - 1
    landmarks = Landmarks(centres[kept], kernel[np.ix_(kept, kept)], gamma)
    if sample is None:
        return landmarks
    spanned = solve_triangular(factor[:rank, :rank], landmarks(sample).T, lower=True, check_finite=False)
    if (coverage := (spanned**2).sum(axis=0).mean()) < _LEAST_COVERAGE:
        warnings.warn(
            f"{rank} landmarks span only {coverage:.0%} of the kernel at gamma={gamma:.3g}, so the fit may be poor. "
            "Scale the inputs, lower gamma or raise landmarks.",
            stacklevel=2,
        )
    return landmarks


def _cluster(points: Floats, count: int, generator: np.random.Generator) -> Floats:
    """A few steps of k-means on a sample."""
    sample = points[generator.choice(len(points), min(len(points), _ROWS_PER_CENTRE * count), replace=False)]
    centres = sample[:count]
    for _ in range(_LLOYD_STEPS):
        nearest = vq(sample, centres, check_finite=False)[0]
        members = np.bincount(nearest)
        sums = np.column_stack([np.bincount(nearest, channel) for channel in sample.T])
        centres = sums[members > 0] / members[members > 0, None]
    return centres
