"""Extreme learning machines: a random hidden layer, and output weights by ridge regression."""

from typing import Literal

import numpy as np

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.learning.activations import Activation
from mpcsim.learning.base import Classifier, ClassWeight, Estimator, Regressor, Seed
from mpcsim.learning.hidden import HiddenLayer
from mpcsim.learning.inputs import require_positive, standard_scaling
from mpcsim.learning.normal_equations import normal_equations, solve_positive

# Candidates for 1/C, as shares of the largest eigenvalue.
_RIDGES = np.logspace(-11, 1, 37)

# Plain generalised cross-validation now and then picks far too small a ridge. Charging more for freedom cures that.
_FREEDOM_PRICE = 1.4


# Rows are dealt to two folds in this many runs, so that a row is not checked against its near copy next door.
_RUNS = 8


def _centred(gram: Floats, moments: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Normal equations without the intercept, which is not penalised; and the neurons' and targets' means."""
    means, levels = gram[-1, :-1] / gram[-1, -1], moments[-1] / gram[-1, -1]
    return (
        gram[:-1, :-1] - gram[-1, -1] * np.outer(means, means),
        moments[:-1] - np.outer(means, moments[-1]),
        means,
        levels,
    )


def _held_out_errors(fitted: tuple[Floats, Floats], held: tuple[Floats, Floats], ridges: Floats) -> Floats:
    """(ridges, outputs): one fold's squared error, less a constant, under the weights of the other."""
    gram, moments, means, levels = _centred(*fitted)
    values, vectors = np.linalg.eigh(gram)
    weights = vectors @ ((vectors.T @ moments) / (np.maximum(values, 0.0) + ridges[:, None])[..., None])
    weights = np.concatenate([weights, (levels - means @ weights)[:, None]], axis=1)
    return np.asarray((weights * (held[0] @ weights - 2 * held[1])).sum(axis=1))


def _cross_validated(
    gram: Floats, moments: Floats, squares: Floats, rows: int, folds: list[tuple[Floats, Floats]]
) -> tuple[Floats, Floats]:
    """The weights and each output's ridge, from centred normal equations.

    Generalised cross-validation takes rows as independent, and on a drifting log picks far too small a ridge. So the
    ridge is raised, as far as it takes, to one that also does well on runs of rows that were held out.
    """
    values, vectors = np.linalg.eigh(gram)
    values = np.maximum(values, 0.0)
    projected = vectors.T @ moments
    ridges = _RIDGES * max(values[-1], 1.0)
    inverse = 1.0 / (values + ridges[:, None])
    residuals = np.maximum(squares - (inverse * (2.0 - values * inverse)) @ projected**2, 1e-13 * squares)
    spare_rows = np.maximum(rows - 1.0 - _FREEDOM_PRICE * inverse @ values, 1e-9)
    best = np.argmin(residuals / spare_rows[:, None] ** 2, axis=0)
    if len(folds) == 2:
        errors = (
            squares
            + _held_out_errors(folds[0], folds[1], ridges / 2)
            + _held_out_errors(folds[1], folds[0], ridges / 2)
        )
        errors[np.arange(len(ridges))[:, None] < best] = np.inf
        best = np.argmax(errors <= 1.1 * errors.min(axis=0) + 1e-6 * squares, axis=0)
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
        second = np.arange(len(X)) * _RUNS // len(X) % 2 == 1
        parts: list[Bools | slice] = [~second, second] if ridge is None and len(X) >= 4 * _RUNS else [slice(None)]
        folds = [normal_equations(hidden, X[rows], centred[rows], costs[rows]) for rows in parts]
        gram, moments = (np.sum(each, axis=0) for each in zip(*folds, strict=True))
        rounding = 1e-15 * np.trace(gram)
        gram, moments, means, _ = _centred(gram, moments)
        if ridge is None:
            weights, ridges = _cross_validated(gram, moments, costs @ centred**2, len(X), folds)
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
    by cross-validation. Fitted: `hidden_`, `output_weights_` (neurons + 1, outputs) and `C_` (outputs,).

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
