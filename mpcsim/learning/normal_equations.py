"""Least squares summed block by block, so that memory does not grow with the rows."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_solve

from mpcsim.arrays import Floats

BLOCK_ROWS = 1024


def normal_equations(
    features: Callable[[Floats], Floats], X: Floats, targets: Floats, costs: Floats | None
) -> tuple[Floats, Floats]:
    """HᵀWH and HᵀWY, where H is `features(X)` and W holds the rows' costs. X has at least one row."""
    for start in range(0, len(X), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        block, wanted = features(X[rows]), targets[rows]
        if costs is not None and (costs[rows] != 1.0).any():
            roots = np.sqrt(costs[rows, None])
            block *= roots
            wanted = wanted * roots
        if start == 0:
            gram, moments = block.T @ block, block.T @ wanted
        else:
            gram += block.T @ block
            moments += block.T @ wanted
    return gram, moments


def solve_positive(matrix: Floats, right: Floats) -> Floats:
    """Solve a semidefinite system, overwriting `matrix`. A ridge the size of its rounding keeps it definite."""
    matrix.flat[:: len(matrix) + 1] += 1e-15 * np.trace(matrix)
    # NumPy's, as for the products: SciPy's own BLAS has other threads, and the two pools spin against each other.
    solution: Floats = cho_solve((np.linalg.cholesky(matrix).T, False), right, check_finite=False)
    return solution
