"""Scaling to Tukey's fences, in place of the cutter paper's shape boxplot (Eq. 22–27)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.jit import compiled

_FENCE_IQR = 3.0
_ROUNDING = 1e-10


def as_table(values: Floats, name: str) -> Floats:
    """`values` as a finite float64 array of (rows, columns)."""
    table = np.asarray(values, dtype=np.float64)
    if table.ndim != 2:
        raise InputError(f"{name}: the shape is {table.shape}. Give (rows, columns).")
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise InputError(f"{name}, row {row}, column {column}: the value is {table[row, column]}. Drop or fill it.")
    return table


def spread(low: Floats, high: Floats) -> Floats:
    """`high - low`, or 0 where that is only rounding."""
    return np.where(high - low > _ROUNDING * np.abs(high), high - low, 0.0)


@dataclass(frozen=True, eq=False)
class TukeyScaler:
    """Maps each column's fences to 0 and 1, and clips to them. The two arrays are all there is to store."""

    low: Floats
    high: Floats

    @classmethod
    def fit(cls, training: Floats) -> Self:
        """Put the fences three interquartile ranges outside the quartiles.

        Where the quartiles coincide, as when one rock fills most of a raise, the column's range serves instead.
        """
        training = as_table(training, "training data")
        if not len(training):
            raise InputError("training data: there are no rows. Give at least one.")
        least, lower, upper, most = np.quantile(training, [0, 0.25, 0.75, 1], axis=0)
        reach = _FENCE_IQR * spread(lower, upper)
        low = np.where(reach > 0, lower - reach, least)
        return cls(low, np.where(reach > 0, upper + reach, least + spread(least, most)))

    def transform(self, values: Floats) -> Floats:
        """Scale (rows, columns). A column that was constant in training gives 0, whatever it holds now."""
        values = as_table(values, "values")
        if values.shape[1] != len(self.low):
            raise InputError(f"values: there are {values.shape[1]} columns. Give the {len(self.low)} used in training.")
        return self.transform_one(values)

    def transform_one(self, row: Floats) -> Floats:
        """`transform` without its checks, for the live supervisor."""
        return _scaled(row, self.low, self.high)


@compiled
def _scaled(values: Floats, low: Floats, high: Floats) -> Floats:
    width = high - low
    return np.asarray((np.minimum(np.maximum(values, low), high) - low) / np.where(width > 0, width, 1.0))
