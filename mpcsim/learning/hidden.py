"""The random hidden layer of an extreme learning machine."""

import math
from dataclasses import dataclass

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError, suggestion
from mpcsim.jit import compiled
from mpcsim.learning.activations import ACTIVATIONS, activate
from mpcsim.learning.exponential import decay
from mpcsim.learning.inputs import require_count

MOST_NEURONS = 5000
_TANH, _SIGMOID, _SINE, _TAN = (ACTIVATIONS.index(name) for name in ("tanh", "sigmoid", "sine", "tan"))

# The sigmoid is tanh at half speed, and tan has only a short stretch between its poles.
_GAINS = {_TANH: 1.0, _SIGMOID: 2.0, _SINE: 1.5, _TAN: 0.5}
_TAN_LIMIT = 1.0
_STEEPNESS = (2.0, 0.05)


@compiled
def hidden_outputs(X: Floats, offset: Floats, scale: Floats, weights: Floats, biases: Floats, kind: int) -> Floats:
    """(rows, neurons + 1). The last column is all ones, for the intercept."""
    neurons = len(biases)
    out = np.empty((len(X), neurons + 1))
    for row in range(len(X)):
        sums = out[row]
        for j in range(neurons):
            sums[j] = biases[j]
        for i in range(len(offset)):
            value = (X[row, i] - offset[i]) / scale[i]
            for j in range(neurons):
                sums[j] += value * weights[i, j]
        if kind in (_TANH, _SIGMOID):
            # `activate` in a form that vectorises.
            rate, middle, height = (2.0, 0.0, 1.0) if kind == _TANH else (1.0, 0.5, 0.5)
            for j in range(neurons):
                tail = decay(rate * abs(sums[j]))
                sums[j] = middle + height * math.copysign((1.0 - tail) / (1.0 + tail), sums[j])
        else:
            limit = _TAN_LIMIT if kind == _TAN else math.inf
            for j in range(neurons):
                sums[j] = activate(kind, min(max(sums[j], -limit), limit))
        sums[neurons] = 1.0
    return out


@dataclass(frozen=True, eq=False)
class HiddenLayer:
    """activation((x − offset)/scale @ weights + biases). `weights` is (inputs, neurons); `kind` indexes ACTIVATIONS."""

    offset: Floats
    scale: Floats
    weights: Floats
    biases: Floats
    kind: int

    @classmethod
    def draw(
        cls, offset: Floats, scale: Floats, neurons: int, activation: str, generator: np.random.Generator
    ) -> "HiddenLayer":
        """Neurons from nearly linear to sharply bent, whatever the number of inputs."""
        neurons = require_count("neurons", neurons, MOST_NEURONS)
        if activation not in ACTIVATIONS:
            raise InputError(f"activation={activation!r} is unknown. {suggestion(str(activation), ACTIVATIONS)}")
        kind = ACTIVATIONS.index(activation)
        steepness = np.geomspace(*_STEEPNESS, neurons) / math.sqrt(len(offset))
        weights = generator.standard_normal((len(offset), neurons)) * steepness
        biases = generator.uniform(-1.5, 1.5, neurons)
        return cls(offset, scale, _GAINS[kind] * weights, _GAINS[kind] * biases, kind)

    def __call__(self, X: Floats) -> Floats:
        """(rows, neurons + 1), with ones in the last column."""
        return hidden_outputs(X, self.offset, self.scale, self.weights, self.biases, self.kind)

    def combine(self, X: Floats, output_weights: Floats) -> Floats:
        """`self(X) @ output_weights`, a block at a time."""
        return np.concatenate([self(X[start : start + 1024]) @ output_weights for start in range(0, len(X), 1024)])
