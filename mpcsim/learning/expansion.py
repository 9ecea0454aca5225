"""A fitted Gaussian kernel model as plain arrays. It scores without scikit-learn."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.jit import compiled, finite, jitable
from mpcsim.learning.exponential import decay
from mpcsim.learning.inputs import require_finite

FORMAT_VERSION = 1


@jitable
def _fill_kernel_row(point: Floats, channels: Floats, gamma: float, out: Floats) -> None:
    # Differences, not the expanded square, which cancels on unscaled inputs. Three channels share each pass.
    inputs, centres = channels.shape
    out[:] = 0.0
    for i in range(0, inputs - 2, 3):
        a, b, c = point[i], point[i + 1], point[i + 2]
        for j in range(centres):
            out[j] += (a - channels[i, j]) ** 2 + (b - channels[i + 1, j]) ** 2 + (c - channels[i + 2, j]) ** 2
    for i in range(inputs - inputs % 3, inputs):
        a = point[i]
        for j in range(centres):
            out[j] += (a - channels[i, j]) ** 2
    for j in range(centres):
        out[j] = decay(gamma * out[j])


@compiled
def _kernel(points: Floats, channels: Floats, gamma: float) -> Floats:
    out = np.empty((len(points), channels.shape[1]))
    for row in range(len(points)):
        _fill_kernel_row(points[row], channels, gamma, out[row])
    return out


@compiled
def _sums(points: Floats, channels: Floats, gamma: float, weights: Floats) -> Floats:
    out = np.empty((len(points), len(weights)))
    kernel = np.empty(channels.shape[1])
    for row in range(len(points)):
        _fill_kernel_row(points[row], channels, gamma, kernel)
        for output in range(len(weights)):
            total = 0.0
            for j in range(len(kernel)):
                total += kernel[j] * weights[output, j]
            out[row, output] = total
    return out


@compiled
def _first_sum(x: Floats, offset: Floats, scale: Floats, channels: Floats, gamma: float, weights: Floats) -> float:
    for value in x:
        if not finite(value):
            return math.nan
    return float(_sums(((x - offset) / scale).reshape(1, -1), channels, gamma, weights[:1])[0, 0])


def gaussian_kernel(points: Floats, centres: Floats, gamma: float) -> Floats:
    """exp(−gamma·|point − centre|²), as (points, centres)."""
    return _kernel(np.ascontiguousarray(points), np.ascontiguousarray(centres.T), gamma)


def kernel_sums(points: Floats, centres: Floats, gamma: float, weights: Floats) -> Floats:
    """`gaussian_kernel(...) @ weights`, without storing the kernel."""
    return _sums(np.ascontiguousarray(points), np.ascontiguousarray(centres.T), gamma, np.ascontiguousarray(weights.T))


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """score(x) = bias + Σ weights[j]·exp(−gamma·|(x − offset)/scale − centres[j]|²).

    `offset` and `scale` are (inputs,), `centres` is (centres, inputs) in scaled units, `weights` is (centres, outputs)
    and `bias` is (outputs,). A binary classifier has one output, and positive means `classes_[1]`.
    """

    offset: Floats
    scale: Floats
    centres: Floats
    weights: Floats
    bias: Floats
    gamma: float

    def __post_init__(self) -> None:
        arrays = {field.name: np.array(getattr(self, field.name), dtype=np.float64) for field in fields(self)}
        inputs, outputs, centres = arrays["offset"].size, arrays["bias"].size, len(np.atleast_1d(arrays["centres"]))
        shapes = [(inputs,), (inputs,), (centres, inputs), (centres, outputs), (outputs,), ()]
        for (name, array), shape in zip(arrays.items(), shapes, strict=True):
            signed_rightly = name not in ("scale", "gamma") or (array > 0).all()
            if array.shape != shape or not array.size or not np.isfinite(array).all() or not signed_rightly:
                raise InputError(f"Kernel model: {name} has a wrong shape or an impossible value. Train it again.")
            array.flags.writeable = False
            object.__setattr__(self, name, array if shape else float(array))

    def score(self, X: ArrayLike) -> Floats:
        """The scores of (rows, inputs), as (rows, outputs)."""
        X = np.asarray(X, dtype=np.float64)
        if X.shape[1:] != self.offset.shape:
            raise InputError(f"X has shape {X.shape}. Give rows of {len(self.offset)} inputs.")
        require_finite("X", X)
        return kernel_sums((X - self.offset) / self.scale, self.centres, self.gamma, self.weights) + self.bias

    def score_one(self, x: ArrayLike) -> float:
        """The first output for one row of (inputs,)."""
        x = np.asarray(x, dtype=np.float64)
        if x.shape != self.offset.shape:
            raise InputError(f"x has shape {x.shape}. Give one row of {len(self.offset)} inputs.")
        channels, weights, bias = self._by_channel
        total = _first_sum(x, self.offset, self.scale, channels, self.gamma, weights)
        if math.isnan(total):
            require_finite("x", x[None])
        return total + bias

    @cached_property
    def _by_channel(self) -> tuple[Floats, Floats, float]:
        return self.centres.T.copy(), self.weights.T.copy(), float(self.bias[0])

    def to_arrays(self) -> dict[str, Floats]:
        """Everything that `from_arrays` needs, ready for `numpy.savez`."""
        arrays = {field.name: np.array(getattr(self, field.name)) for field in fields(self)}
        return {"format_version": np.array(FORMAT_VERSION), **arrays}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> "KernelExpansion":
        """Rebuild what `to_arrays` gave."""
        names = [field.name for field in fields(cls)]
        if missing := [name for name in ("format_version", *names) if name not in arrays]:
            raise InputError(f"Kernel model: {', '.join(missing)} missing. Train it again.")
        if not np.array_equal(version := arrays["format_version"], FORMAT_VERSION):
            raise InputError(f"Kernel model: format {version}, but this mpcsim reads {FORMAT_VERSION}. Train it again.")
        offset, scale, centres, weights, bias, gamma = (arrays[name] for name in names)
        return cls(offset, scale, centres, weights, bias, gamma)  # type: ignore[arg-type]
