"""The cutter paper's cost-sensitive support vector machine, with a Gaussian kernel."""

import math
import warnings
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from mpcsim.arrays import Floats, Ints
from mpcsim.learning.base import Classifier, ClassWeight, Seed
from mpcsim.learning.inputs import require_count
from mpcsim.learning.kernel_machine import Gamma, KernelMachine, KernelProblem, LandmarkCount, Standardize
from mpcsim.learning.landmarks import Landmarks, landmarks_at, spread_centres
from mpcsim.learning.smooth_hinge import HingeFit, fit_smooth_hinge

_MOST_NEWTON_STEPS = 100
_ROUGH_SHARE = 0.25  # of the centres


class KSVMClassifier(KernelMachine, Classifier):
    """A support vector machine. `class_weight` maps labels to factors on C, or is "balanced".

    Given a number for `gamma`, on small data it is scikit-learn's `SVC`. With `gamma="scale"` it first standardises the
    inputs; `standardize` forces that on or off. `landmarks` is the most centres to keep, and libsvm fits up to that
    many rows. "auto" uses libsvm up to 4,000 rows, and a rounded hinge on up to 1,400 centres beyond. `max_iter`
    bounds each solver.

    Fitted: `expansion_`, with one output for each pair of classes, `exact_`, `converged_` and `n_iter_`.

    >>> KSVMClassifier(C=500, gamma=0.907, class_weight={1: 3}).fit(X, y).predict(X)  # doctest: +SKIP
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: Gamma = "scale",
        class_weight: ClassWeight = None,
        standardize: Standardize = "auto",
        landmarks: LandmarkCount = "auto",
        max_iter: int = 1_000_000,
        random_state: Seed = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.standardize = standardize
        self.landmarks = landmarks
        self.max_iter = max_iter
        self.random_state = random_state

    def _auto_landmarks(self, rows: int) -> int:
        return min(round(7.3 * math.sqrt(rows)), 1400)

    def _fit(self, X: Floats, labels: Ints, costs: Floats) -> None:
        require_count("max_iter", self.max_iter, 2**31 - 1)
        problem = self._problem(X)
        self.exact_ = self.converged_ = problem.exact and self._fit_exactly(problem, labels)
        if self.exact_:
            return
        # An unfinished libsvm fit can be worse than chance, so landmarks take its place.
        self.converged_ = self._fit_on_landmarks(problem, labels, costs) and not problem.exact
        if not self.converged_:
            cause = (
                f"libsvm did not converge in {self.max_iter:,} iterations, so the model was fitted on landmarks"
                if problem.exact
                else f"The fit on landmarks did not converge in {self.n_iter_} steps"
            )
            warnings.warn(f"{cause}. Lower C or scale the inputs.", ConvergenceWarning, stacklevel=3)

    def _pairs(self) -> list[tuple[int, int]]:
        """The classes that each output tells apart. Positive means the second."""
        return list(combinations(range(len(self.classes_)), 2))

    def _fit_exactly(self, problem: KernelProblem, labels: Ints) -> bool:
        class_weight = dict(enumerate(self.class_weight_))
        # libsvm draws a seed even though it uses none here; a fixed one leaves the global generator alone.
        svc = SVC(C=problem.C, gamma=problem.gamma, class_weight=class_weight, max_iter=self.max_iter, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svc.fit(problem.points, labels)
        if svc.fit_status_:
            return False
        owners = labels[svc.support_]
        weights = np.column_stack(
            [svc.dual_coef_[b - 1] * (owners == a) + svc.dual_coef_[a] * (owners == b) for a, b in self._pairs()]
        )
        sign = 1.0 if len(self.classes_) == 2 else -1.0  # SVC turns libsvm's sign round only for two classes.
        self.expansion_ = problem.expansion(svc.support_vectors_, sign * weights, sign * svc.intercept_)
        self.n_iter_ = max(int(svc.n_iter_.max()), 1)
        return True

    def _fit_on_landmarks(self, problem: KernelProblem, labels: Ints, costs: Floats) -> bool:
        """A rough fit finds the support vectors, where an exact fit would have its centres. Most of ours go there."""
        points, generator, supporting = problem.points, self._generator(), np.zeros(len(labels), bool)
        duels = [(np.flatnonzero((labels == first) | (labels == second)), second) for first, second in self._pairs()]

        def fit_duels(landmarks: Landmarks) -> list[HingeFit]:
            most_steps = min(self.max_iter, _MOST_NEWTON_STEPS)
            return [
                fit_smooth_hinge(
                    landmarks, points[at], 2.0 * (labels[at] == second) - 1, problem.C * costs[at], most_steps
                )
                for at, second in duels
            ]

        centres = spread_centres(points, labels, math.ceil(_ROUGH_SHARE * problem.landmarks), generator)
        for (rows, _), fit in zip(duels, fit_duels(landmarks_at(centres, problem.gamma)), strict=True):
            supporting[rows] |= fit.slack > 0
        if supporting.any() and (left := problem.landmarks - len(centres)):
            centres = np.vstack([centres, spread_centres(points[supporting], labels[supporting], left, generator)])
        landmarks = landmarks_at(centres, problem.gamma, problem.sample)
        fits = fit_duels(landmarks)
        weights = np.column_stack([fit.weights for fit in fits])
        self.expansion_ = problem.expansion(landmarks.centres, weights[:-1], weights[-1])
        self.n_iter_ = max(fit.steps for fit in fits)
        return all(fit.converged for fit in fits)

    def _outputs(self, X: Floats) -> Floats:
        duels = self.expansion_.score(X)
        if len(self.classes_) == 2:
            return duels
        first, second = np.eye(len(self.classes_))[np.transpose(self._pairs())]
        votes = (duels > 0) @ second + (duels <= 0) @ first
        margins = duels @ (second - first)
        # As in SVC, the margins break ties and can never outweigh a vote.
        return np.asarray(votes + margins / (3.0 * (np.abs(margins) + 1.0)))
