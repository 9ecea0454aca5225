"""What KELM and KSVM share: the meaning of `gamma`, `standardize` and `landmarks`."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.learning.base import Estimator
from mpcsim.learning.expansion import KernelExpansion
from mpcsim.learning.inputs import IGNORED_SCALE, require_count, require_positive, standard_scaling

Gamma: TypeAlias = float | Literal["scale"]
Standardize: TypeAlias = bool | Literal["auto"]
LandmarkCount: TypeAlias = int | Literal["auto"]

EXACT_ROWS = 4000
MOST_LANDMARKS = 10_000


@dataclass(frozen=True, eq=False)
class KernelProblem:
    """Training rows in the kernel's units, with the settings resolved."""

    points: Floats
    offset: Floats
    scale: Floats
    standardized: bool
    C: float
    gamma: float
    landmarks: int
    exact: bool

    @property
    def sample(self) -> Floats:
        """About 200 of the points."""
        return self.points[:: -(-len(self.points) // 200)]

    def expansion(self, centres: Floats, weights: Floats, bias: Floats) -> KernelExpansion:
        """The fitted model, taking inputs in the user's units."""
        return KernelExpansion(self.offset, self.scale, centres, weights, bias, self.gamma)


class KernelMachine(Estimator):
    """A model that predicts through its `expansion_`."""

    C: float
    gamma: Gamma
    standardize: Standardize
    landmarks: LandmarkCount
    expansion_: KernelExpansion

    def _auto_landmarks(self, rows: int) -> int:
        return 800

    def _problem(self, X: Floats) -> KernelProblem:
        if self.standardize not in (True, False, "auto"):
            raise InputError(f"standardize={self.standardize!r} is unknown. Give True, False or 'auto'.")
        # A number for gamma is meant in the units of X, as everywhere else.
        standardized = self.gamma == "scale" if self.standardize == "auto" else bool(self.standardize)
        offset, scale = standard_scaling(X)
        moving = np.count_nonzero(scale != IGNORED_SCALE)
        if self.gamma != "scale":
            gamma = require_positive("gamma", self.gamma)
        else:
            gamma = 1.0 / (moving if standardized else X.shape[1] * X.var()) if moving else 1.0
        if not standardized:
            scale = np.ones_like(scale)
        if self.landmarks == "auto":
            landmarks, exact = self._auto_landmarks(len(X)), len(X) <= EXACT_ROWS
        else:
            landmarks = require_count("landmarks", self.landmarks, MOST_LANDMARKS)
            exact = len(X) <= landmarks
        C = require_positive("C", self.C)
        return KernelProblem((X - offset) / scale, offset, scale, standardized, C, float(gamma), landmarks, exact)

    def _outputs(self, X: Floats) -> Floats:
        return self.expansion_.score(X)
