"""Extreme learning machines: a random hidden layer, and output weights by ridge regression."""

from typing import Literal

import numpy as np

from mpcsim.arrays import Floats, Ints
from mpcsim.learning.activations import Activation
from mpcsim.learning.base import Classifier, ClassWeight, Estimator, Regressor, Seed
from mpcsim.learning.hidden import HiddenLayer
from mpcsim.learning.inputs import require_positive, standard_scaling
from mpcsim.learning.normal_equations import normal_equations, solve_positive

# Candidates for 1/C, as shares of the largest eigenvalue.
_RIDGES = np.logspace(-11, 1, 37)

# Plain generalised cross-validation now and then picks far too small a ridge. Charging more for freedom cures that.
_FREEDOM_PRICE = 1.4


def _cross_validated(gram: Floats, moments: Floats, squares: Floats, rows: int) -> tuple[Floats, Floats]:
    """The weights and each output's ridge, by generalised cross-validation on centred normal equations."""
    values, vectors = np.linalg.eigh(gram)
    values = np.maximum(values, 0.0)
    projected = vectors.T @ moments
    ridges = _RIDGES * max(values[-1], 1.0)
    inverse = 1.0 / (values + ridges[:, None])
    residuals = np.maximum(squares - (inverse * (2.0 - values * inverse)) @ projected**2, 1e-13 * squares)
    spare_rows = np.maximum(rows - 1.0 - _FREEDOM_PRICE * inverse @ values, 1e-9)
    best = np.argmin(residuals / spare_rows[:, None] ** 2, axis=0)
    return vectors @ (projected * inverse[best].T), ridges[best]


class _ELM(Estimator):
    neurons: int
    activation: Activation
    C: float | Literal["auto"]

    def _solve(self, X: Floats, targets: Floats, costs: Floats) -> None:
        ridge = None if self.C == "auto" else 1.0 / require_positive("C", self.C)
        hidden = HiddenLayer.draw(*standard_scaling(X), self.neurons, self.activation, self._generator())
        level = costs @ targets / costs.sum()
        centred = targets - level
        gram, moments = normal_equations(hidden, X, centred, costs)
        # Centring the neurons leaves the intercept out of the penalty.
        means = gram[-1, :-1] / gram[-1, -1]
        rounding = 1e-15 * np.trace(gram)
        gram = gram[:-1, :-1] - gram[-1, -1] * np.outer(means, means)
        moments = moments[:-1] - np.outer(means, moments[-1])
        if ridge is None:
            weights, ridges = _cross_validated(gram, moments, costs @ centred**2, len(X))
        else:
            weights = solve_positive(gram + max(ridge, rounding) * np.eye(len(gram)), moments)
            ridges = np.full(len(level), ridge)
        self.hidden_, self.C_ = hidden, 1.0 / ridges
        self.output_weights_ = np.vstack([weights, level - means @ weights])

    def _outputs(self, X: Floats) -> Floats:
        return self.hidden_.combine(X, self.output_weights_)


class ELMRegressor(_ELM, Regressor):
    """An extreme learning machine for one or several targets. It standardises its inputs.

    `activation` is "tanh", "sigmoid", "sine" or "tan". `C` is the inverse of the ridge; "auto" picks it for each target
    by generalised cross-validation. Fitted: `hidden_`, `output_weights_` (neurons + 1, outputs) and `C_` (outputs,).

    >>> ELMRegressor(neurons=50).fit(X, y).predict(X)  # doctest: +SKIP
    """

    def __init__(
        self,
        neurons: int = 100,
        *,
        activation: Activation = "tanh",
        C: float | Literal["auto"] = "auto",
        random_state: Seed = 0,
    ) -> None:
        self.neurons = neurons
        self.activation = activation
        self.C = C
        self.random_state = random_state

    def _fit(self, X: Floats, targets: Floats) -> None:
        self._solve(X, targets, np.ones(len(X)))


class ELMClassifier(_ELM, Classifier):
    """`ELMRegressor` on targets of ±1. `class_weight` maps labels to the cost of their errors, or is "balanced".

    `C` is fixed by default, because "auto" regularises too little when neighbouring rows are near copies.
    """

    def __init__(
        self,
        neurons: int = 100,
        *,
        activation: Activation = "tanh",
        C: float | Literal["auto"] = 1.0,
        class_weight: ClassWeight = None,
        random_state: Seed = 0,
    ) -> None:
        self.neurons = neurons
        self.activation = activation
        self.C = C
        self.class_weight = class_weight
        self.random_state = random_state

    def _fit(self, X: Floats, labels: Ints, costs: Floats) -> None:
        self._solve(X, self._signs(labels), costs)
