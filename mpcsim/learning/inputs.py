"""Checks and scaling of what the models are given."""

import math
from numbers import Integral, Real

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError

# The scale of a channel that never moved in training. Nothing is known of its effect, so it is given none.
IGNORED_SCALE = 1e100


def require_finite(name: str, values: Floats) -> None:
    """Refuse NaN and infinity, naming the first."""
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values.reshape(len(values), -1)))[0]
        raise InputError(f"{name}, row {row}, column {column} (from 0): NaN or infinity. Drop the row or fill it in.")


def require_positive(name: str, value: object, *, infinite: bool = False) -> float:
    """A setting that must be a number above zero."""
    if not isinstance(value, Real) or not float(value) > 0 or (math.isinf(value) and not infinite):
        raise InputError(f"{name}={value!r} cannot be used. Give a {'' if infinite else 'finite '}number above zero.")
    return float(value)


def require_count(name: str, value: object, most: int) -> int:
    """A setting that must be a whole number from 1 to `most`."""
    if not isinstance(value, Integral) or not 1 <= int(value) <= most:
        raise InputError(f"{name}={value!r} cannot be used. Give a whole number from 1 to {most:,}.")
    return int(value)


def standard_scaling(X: Floats) -> tuple[Floats, Floats]:
    """Each channel's mean and standard deviation. One that varies only by rounding gets `IGNORED_SCALE`."""
    # Measured from the first row, a constant channel sums to exactly zero.
    moved = np.subtract(X.T, X[:1].T, order="C")
    offset, scale = X[0] + moved.mean(axis=1), moved.std(axis=1)
    if not (scale < IGNORED_SCALE).all():
        raise InputError(f"X, column {np.argmax(scale)} (from 0): values too large to scale. Drop the faulty rows.")
    return offset, np.where(scale > 1e-14 * np.abs(offset), scale, IGNORED_SCALE)
