"""Kernel extreme learning machines: Eq. 17 of the raise-boring paper, with a Gaussian kernel."""

import numpy as np

from mpcsim.arrays import Floats, Ints
from mpcsim.learning.base import Classifier, ClassWeight, Regressor, Seed
from mpcsim.learning.expansion import gaussian_kernel
from mpcsim.learning.kernel_machine import Gamma, KernelMachine, LandmarkCount, Standardize
from mpcsim.learning.landmarks import landmarks_at, spread_centres
from mpcsim.learning.normal_equations import normal_equations, solve_positive


class _KELM(KernelMachine):
    def _solve(self, X: Floats, targets: Floats, costs: Floats, groups: Ints) -> None:
        problem = self._problem(X)
        level = costs @ targets / costs.sum() if problem.standardized else np.zeros(targets.shape[1])
        # Fitting a column of ones beside the targets is all that an unpenalised intercept takes.
        wanted = np.column_stack([targets - level, np.ones(len(X))])
        if problem.exact:
            centres = problem.points
            matrix = gaussian_kernel(centres, centres, problem.gamma)
            matrix.flat[:: len(matrix) + 1] += 1.0 / (problem.C * costs)
            weights = solve_positive(matrix, wanted)
            residuals = weights.sum(axis=0) / problem.C
        else:
            spread = spread_centres(problem.points, groups, problem.landmarks, self._generator())
            landmarks = landmarks_at(spread, problem.gamma, problem.sample)
            centres = landmarks.centres
            matrix, right = normal_equations(landmarks, problem.points, wanted, costs)
            weights = solve_positive(matrix + landmarks.kernel / problem.C, right)
            residuals = costs @ wanted - right[:, -1] @ weights
        # The intercept is what makes the weighted residuals sum to zero.
        shift = residuals[:-1] / residuals[-1] if problem.standardized and residuals[-1] > 0 else np.zeros_like(level)
        self.expansion_ = problem.expansion(centres, weights[:, :-1] - weights[:, -1:] * shift, level + shift)
        self.exact_ = problem.exact


class KELMRegressor(_KELM, Regressor):
    """Predicts k(x)ᵀ(Ω + I/C)⁻¹Y, where k = exp(−gamma·|x − xᵢ|²), for one or several targets.

    Given a number for `gamma`, that is the whole model. With `gamma="scale"` it first standardises the inputs and
    fits an intercept; `standardize` forces that on or off. `landmarks` is the most centres to keep, and the fit is
    exact up to that many rows. "auto" is exact up to 4,000 rows, and keeps 800 centres beyond.

    Fitted: `expansion_`, a `KernelExpansion`, and `exact_`.

    >>> KELMRegressor(C=100, gamma=0.5).fit(X, y).predict(X)  # doctest: +SKIP
    """

    def __init__(
        self,
        C: float = 10.0,
        *,
        gamma: Gamma = "scale",
        standardize: Standardize = "auto",
        landmarks: LandmarkCount = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.standardize = standardize
        self.landmarks = landmarks
        self.random_state = random_state

    def _fit(self, X: Floats, targets: Floats) -> None:
        self._solve(X, targets, np.ones(len(X)), np.zeros(len(X), dtype=int))


class KELMClassifier(_KELM, Classifier):
    """`KELMRegressor` on targets of ±1. `class_weight` maps labels to factors on C, or is "balanced"."""

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: Gamma = "scale",
        class_weight: ClassWeight = None,
        standardize: Standardize = "auto",
        landmarks: LandmarkCount = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.standardize = standardize
        self.landmarks = landmarks
        self.random_state = random_state

    def _fit(self, X: Floats, labels: Ints, costs: Floats) -> None:
        self._solve(X, self._signs(labels), costs, labels)
