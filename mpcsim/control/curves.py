"""The two shapes that a surrogate can give the cutting law: an ELM, and the physical formula.

A curve maps (log force over the operating point's, log speed, log penetration at the operating point) to (log
penetration, log torque over the operating point's). Its `terms` are learned online. They are zero at the nominal law
and have unit prior variance.
"""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import NamedTuple, Protocol

import casadi as ca
import numpy as np

from mpcsim.arrays import Floats, Value
from mpcsim.learning.activations import ACTIVATIONS, activate
from mpcsim.optimizer.batching import matrix_call
from mpcsim.plant import laws
from mpcsim.scenario.sections import Cutting

# How far a real law may lie from the nominal one: log exponent, log insert height, rolling share (assumed).
_LAW_SPREADS = (0.35, 0.2, 0.1)


class Curve(Protocol):
    @property
    def terms(self) -> int: ...

    @property
    def bends(self) -> Floats:
        """Rows (value, gradient with respect to the terms) of quantities that a plausible curve keeps positive."""

    def weights(self, terms: Value) -> Value: ...

    def __call__(self, inputs: Value, weights: Value) -> Value: ...


def _log_law(cutting: Cutting, terms: Value, log_force: Value, log_speed: Value, log_penetration0: Value) -> Value:
    c = SimpleNamespace(**dict(cutting))
    c.exponent = c.exponent * np.exp(_LAW_SPREADS[0] * terms[0])
    c.max_penetration_mm = c.max_penetration_mm * np.exp(_LAW_SPREADS[1] * terms[1])
    c.rolling_share = np.fmin(c.rolling_share + _LAW_SPREADS[2] * terms[2], 1.0)
    force, penetration0 = np.exp(log_force), np.fmin(np.exp(log_penetration0), 0.98 * c.max_penetration_mm)
    cut_mm = laws.penetration_mm(c, force, 1.0, penetration0, 0.0)
    return np.log(cut_mm), np.log(
        laws.torque_ratio(c, force, cut_mm / penetration0, laws.weakening(c, np.exp(log_speed)))
    )


@dataclass(frozen=True)
class PhysicsCurve:
    """The plant's own formula, with its exponent, insert height and rolling share as the terms."""

    cutting: Cutting
    terms = len(_LAW_SPREADS)
    bends = np.zeros((0, terms + 1))  # the formula cannot bend the wrong way

    def weights(self, terms: Value) -> Value:
        return terms

    def __call__(self, inputs: Value, weights: Value) -> Value:
        return ca.vertcat(*_log_law(self.cutting, weights, inputs[0], inputs[1], inputs[2]))


class ElmPrior(NamedTuple):
    """A random hidden layer, output weights fitted to the nominal law, and the directions in which they may move."""

    input_weights: Floats
    biases: Floats
    output_weights: Floats
    directions: Floats


# The ELM learns what is left after these slopes. Outside its range they alone remain, so the signs stay right.
_BASE_SLOPES = np.array([[0.4, 0.0, 0.5], [1.1, 0.0, 0.0]])
# Below its range of force they are steeper. A shallow slope there would make still less force look cheaper, for ever.
_WEAK_SLOPES = np.array([1.6, 0.5])
_INPUT_GAINS = np.array([1.5, 0.08, 0.55])
_PLAUSIBLE_PLANTS, _FIT_POINTS, _DIRECTIONS = 300, 1500, 12
_BEND_FORCES, _LEAST_BEND = np.linspace(-0.75, 0.75, 5), 1.03
_RIDGE = 1e-7


@dataclass(frozen=True)
class ElmCurve:
    """An extreme learning machine, prepared on the nominal law and on plausible others, never on the true one."""

    cutting: Cutting
    speed_limit_rpm: float
    hidden: int
    activation: str
    seed: int = 0

    @property
    def terms(self) -> int:
        return int(self.prior.directions.shape[1])

    @property
    def _box(self) -> tuple[Floats, Floats]:
        top = np.log([1.0, self.speed_limit_rpm, self.cutting.max_penetration_mm])
        return top + np.array([-0.8, -2.3, -3.0]), top + np.array([1.5, 0.4, -0.2])

    def _features(self, prior: ElmPrior, inputs: Value) -> Value:
        return activate(ACTIVATIONS.index(self.activation), inputs @ prior.input_weights + prior.biases[None])

    @cached_property
    def prior(self) -> ElmPrior:
        rng, (low, high) = np.random.default_rng(self.seed), self._box
        input_weights = _INPUT_GAINS[:, None] * rng.normal(size=(3, self.hidden))
        input_weights[0] = _INPUT_GAINS[0] * rng.uniform(0.5, 1.3, self.hidden)
        input_weights *= 2 if self.activation == "sigmoid" else 1
        centres = rng.uniform(low, high, (self.hidden, 3))
        layer = ElmPrior(input_weights, -np.sum(centres * input_weights.T, axis=1), np.empty(0), np.empty(0))

        # More points towards the middle, where reaming happens.
        inputs = low + (high - low) * rng.beta(1.5, 1.5, (_FIT_POINTS, 3))
        features = np.column_stack([self._features(layer, inputs), np.ones(_FIT_POINTS)])
        fit = np.linalg.solve(features.T @ features + _RIDGE * _FIT_POINTS * np.eye(self.hidden + 1), features.T)
        nominal = np.array(_log_law(self.cutting, np.zeros(3), *inputs.T))
        departures = np.array([self._plausible_plant(rng, inputs) - nominal for _ in range(_PLAUSIBLE_PLANTS)])

        # The leading principal components of the plants span nearly all of their weights' covariance.
        flat = departures.reshape(_PLAUSIBLE_PLANTS, -1)
        mixes = np.linalg.eigh(flat @ flat.T).eigenvectors[:, : -_DIRECTIONS - 1 : -1]
        components = (mixes.T @ flat).reshape(_DIRECTIONS, 2, -1) / np.sqrt(_PLAUSIBLE_PLANTS)
        directions = (components @ fit.T).reshape(_DIRECTIONS, -1).T
        return layer._replace(
            output_weights=((nominal - _BASE_SLOPES @ inputs.T) @ fit.T).ravel(), directions=directions
        )

    @cached_property
    def bends(self) -> Floats:
        """Penetration saturates, so its slope falls from each stretch of force to the next.

        Where it rose instead, easing off would look like harder rock that calls for less force still.
        """
        prior, inputs = self.prior, np.tile(np.mean(self._box, axis=0), (len(_BEND_FORCES), 1))
        inputs[:, 0] = _BEND_FORCES
        weights = np.column_stack([prior.output_weights, prior.directions])[: self.hidden]
        slopes = np.diff(self._features(prior, inputs) @ weights, axis=0) / np.diff(_BEND_FORCES)[:, None]
        slopes[:, 0] += _BASE_SLOPES[0, 0]
        return np.asarray(slopes[:-1] - _LEAST_BEND * slopes[1:])

    def _plausible_plant(self, rng: np.random.Generator, inputs: Floats) -> Floats:
        """Another cutting law, with slopes of a kind that the formula does not have."""
        law = np.array(_log_law(self.cutting, rng.normal(size=3), *inputs.T))
        tilts = rng.normal(size=(2, 3)) * [0.05, 0.02, 0.02]
        return law + tilts @ (inputs - np.mean(self._box, axis=0)).T  # type: ignore[no-any-return]

    def weights(self, terms: Value) -> Value:
        if isinstance(terms, ca.SX):
            return matrix_call(self.weights, terms)[0]
        return self.prior.output_weights + self.prior.directions @ terms

    def __call__(self, inputs: Value, weights: Value) -> Value:
        low, high = self._box
        features = ca.vertcat(self._features(self.prior, ca.fmin(ca.fmax(inputs, low), high).T).T, 1)
        outside = ca.sparsify(ca.DM(_BASE_SLOPES)) @ inputs + ca.DM(_WEAK_SLOPES) * ca.fmin(inputs[0] - low[0], 0)
        return ca.reshape(weights, self.hidden + 1, 2).T @ features + outside

    def tangents(self, inputs: ca.MX, weights: ca.MX) -> tuple[ca.MX, ca.MX]:
        """The curve at each column of `inputs`, and its Jacobians there side by side, in closed form."""
        prior, count = self.prior, inputs.size2()
        low, high = (np.tile(edge, (count, 1)) for edge in self._box)
        within = ca.fmin(ca.fmax(inputs.T, low), high)
        weights = ca.reshape(weights, self.hidden + 1, 2)
        weights, level = weights[:-1, :], weights[-1, :]
        layer = np.vstack([prior.input_weights, prior.biases])
        padded = ca.horzcat(within, ca.DM.ones(count))
        if self.activation == "sine":
            neurons, gains = ca.sin(padded @ layer), ca.cos(padded @ layer)
        else:
            # An exponential costs under half a tanh, and tanh(z) = 2 sigmoid(2z) - 1.
            if self.activation == "tanh":
                layer, weights, level = 2 * layer, 2 * weights, level - ca.sum1(weights)
            neurons = 1 / (1 + ca.exp(padded @ -layer))
            gains = neurons - neurons**2

        short = ca.fmin(inputs[0, :].T - low[0, 0], 0)
        values = neurons @ weights + ca.repmat(level, count) + inputs.T @ _BASE_SLOPES.T + short @ _WEAK_SLOPES[None]
        paths = ca.repmat(weights, 1, 3) * np.repeat(layer[:-1].T, 2, axis=1)
        inside = ca.eq(within, inputs.T)[:, [0, 0, 1, 1, 2, 2]]
        slopes = (gains @ paths) * inside + np.tile(_BASE_SLOPES.T.ravel(), (count, 1))
        slopes += (short < 0) @ np.r_[_WEAK_SLOPES, np.zeros(4)][None]
        return values.T, ca.reshape(slopes.T, 2, -1)
