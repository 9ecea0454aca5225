"""Selection of parameters by correlation (Eq. 21 of the cutter paper)."""

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.supervisor.scaling import as_table, spread

STRONG = 0.8


def correlations(table: Floats) -> Floats:
    """Pearson's coefficient between the columns of (rows, columns). A constant column has 0, even with itself."""
    table = as_table(table, "table")
    if len(table) < 2:
        raise InputError(f"table: a correlation needs two rows, and there are {len(table)}. Give more.")
    varying = spread(table.min(axis=0), table.max(axis=0)) > 0
    matrix = np.zeros((len(varying), len(varying)))
    matrix[np.ix_(varying, varying)] = np.corrcoef(table[:, varying], rowvar=False)
    return matrix


def select_columns(table: Floats, threshold: float = STRONG) -> list[int]:
    """The columns that vary and whose |correlation| with every earlier kept column is under `threshold`.

    Put the columns in order of preference, and give training rows only.
    """
    if not 0 < threshold <= 1:
        raise InputError(f"threshold is {threshold}. Give a correlation above 0 and up to 1.")
    kept: list[int] = []
    for column, strengths in enumerate(np.abs(correlations(table))):
        if strengths[column] > 0 and (strengths[kept] < threshold).all():
            kept.append(column)
    return kept
