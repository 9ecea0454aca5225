"""An extreme learning machine that learns row by row and follows drift."""

import math
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mpcsim.arrays import Floats, Ints
from mpcsim.errors import InputError
from mpcsim.jit import compiled
from mpcsim.learning.activations import Activation
from mpcsim.learning.base import Regressor, Seed
from mpcsim.learning.hidden import HiddenLayer
from mpcsim.learning.inputs import IGNORED_SCALE, require_finite, require_positive, standard_scaling
from mpcsim.learning.kalman import observe, relax
from mpcsim.learning.normal_equations import BLOCK_ROWS

# A stream does not say its units in advance, so the latest rows are kept, to be learned again under a better scaling.
_KEPT_ROWS = 1024
_REVIEW_ROWS = 64
_FAMILIAR_DEVIATIONS = 4.0


@compiled
def _filter(
    mean: Floats, covariance: Floats, prior: Floats, keep: Floats, hidden: Floats, targets: Floats, level: Floats
) -> None:
    for row in range(len(hidden)):
        relax(mean, covariance, prior, keep)
        observe(mean, covariance, hidden[row], targets[row] - level, 1.0)


class OnlineELMRegressor(Regressor):
    """An ELM whose output weights are a Kalman filter's state. It relaxes to its prior, so it cannot wind up.

    `C` is each weight's prior variance over the noise variance: the inverse ridge of `ELMRegressor`. What was learned
    fades by 1/e over `memory` rows, and the weights are taken to wander by 2·C/memory a row. So a shorter memory
    follows faster, and `math.inf` is recursive ridge regression. The intercept wanders as much as all neurons together.

    Fitted: `hidden_`, `output_weights_` (neurons + 1, outputs), `covariance_` and `n_samples_seen_`.

    >>> model = OnlineELMRegressor()
    >>> for x, y in stream:  # doctest: +SKIP
    ...     model.partial_fit([x], [y])
    """

    def __init__(
        self,
        neurons: int = 50,
        *,
        activation: Activation = "tanh",
        C: float = 100.0,
        memory: float = 1e7,
        random_state: Seed = 0,
    ) -> None:
        self.neurons = neurons
        self.activation = activation
        self.C = C
        self.memory = memory
        self.random_state = random_state

    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from more rows, in order. How they are split between calls makes no difference."""
        if not hasattr(self, "hidden_"):
            rows, targets = self._regression_data(X, y, reset=True)
            self._fit(rows[:1], targets[:1])
            rows, targets = rows[1:], targets[1:]
        else:
            rows, targets = self._further_data(X, y)
        start = 0
        while start < len(rows):
            # Reviews fall after 2, 4, 8 … rows, and then at even intervals.
            period = min(1 << self.n_samples_seen_.bit_length(), _REVIEW_ROWS)
            stop = start + period - self.n_samples_seen_ % period
            self._keep(rows[start:stop], targets[start:stop])
            self._learn(rows[start:stop], targets[start:stop])
            if self.n_samples_seen_ % period == 0:
                self._review_scaling()
            start = stop
        return self

    @property
    def output_weights_(self) -> Floats:
        """(neurons + 1, outputs). The last row is the intercept."""
        weights = self._mean.T.copy()
        weights[-1] += self._level
        return weights

    def _further_data(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        plain_targets = type(y) is np.ndarray and y.dtype == np.float64 and y.ndim in (1, 2)
        if plain_targets and self._is_plain(X) and len(X) == len(y):  # type: ignore[arg-type]
            rows = np.asarray(X)
            targets = np.asarray(y).reshape(len(rows), -1)
            require_finite("X", rows)
            require_finite("y", targets)
        else:
            rows, targets = self._regression_data(X, y, reset=False)
        if targets.shape[1] != len(self._level):
            raise InputError(
                f"y has {targets.shape[1]} outputs, not {len(self._level)} as before. Call fit to restart."
            )
        return rows, targets

    def _fit(self, X: Floats, targets: Floats) -> None:
        variance = require_positive("C", self.C)
        keep = math.exp(-1.0 / require_positive("memory", self.memory, infinite=True))
        self.hidden_ = HiddenLayer.draw(*standard_scaling(X), self.neurons, self.activation, self._generator())
        self._prior = variance * np.append(np.ones(self.neurons), self.neurons)
        self._retention = np.full(self.neurons + 1, keep)
        self._kept_rows = np.zeros((_KEPT_ROWS, X.shape[1]))
        self._kept_targets = np.zeros((_KEPT_ROWS, targets.shape[1]))
        self.n_samples_seen_ = 0
        self._keep(X, targets)
        self._restart(X, targets)

    def _restart(self, X: Floats, targets: Floats) -> None:
        self._level = targets.mean(axis=0)
        self._mean = np.zeros((targets.shape[1], len(self._prior)))
        self.covariance_ = np.diag(self._prior)
        for start in range(0, len(X), BLOCK_ROWS):
            self._learn(X[start : start + BLOCK_ROWS], targets[start : start + BLOCK_ROWS])

    def _learn(self, X: Floats, targets: Floats) -> None:
        _filter(self._mean, self.covariance_, self._prior, self._retention, self.hidden_(X), targets, self._level)

    def _keep(self, X: Floats, targets: Floats) -> None:
        self.n_samples_seen_ += len(X)
        slots = self._latest(len(X))
        self._kept_rows[slots], self._kept_targets[slots] = X[-_KEPT_ROWS:], targets[-_KEPT_ROWS:]

    def _latest(self, rows: int) -> slice | Ints:
        """Where the latest rows are kept, oldest first."""
        rows = min(rows, self.n_samples_seen_, _KEPT_ROWS)
        first = (self.n_samples_seen_ - rows) % _KEPT_ROWS
        return slice(first, first + rows) if first + rows <= _KEPT_ROWS else (first + np.arange(rows)) % _KEPT_ROWS

    def _review_scaling(self) -> None:
        """Rescale while every row is still kept, and later when an input has left its range for more than a spike."""
        seen, hidden = self.n_samples_seen_, self.hidden_
        if not (seen <= _KEPT_ROWS and seen.bit_count() == 1):
            reach = np.where(hidden.scale == IGNORED_SCALE, 1e-13 * abs(hidden.offset), hidden.scale)
            strayed = abs(self._kept_rows[self._latest(_REVIEW_ROWS)] - hidden.offset) > _FAMILIAR_DEVIATIONS * reach
            if strayed.mean(axis=0).max() < 0.5:
                return
        slots = self._latest(_KEPT_ROWS)
        offset, scale = standard_scaling(self._kept_rows[slots])
        self.hidden_ = replace(hidden, offset=offset, scale=np.where(scale == IGNORED_SCALE, hidden.scale, scale))
        self._restart(self._kept_rows[slots], self._kept_targets[slots])

    def _outputs(self, X: Floats) -> Floats:
        return self.hidden_.combine(X, self.output_weights_)
