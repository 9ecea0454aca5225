"""Cells to numbers, with either decimal mark."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from mpcsim.errors import InputError
from mpcsim.tables.units import factor

_MISSING_TEXTS = ["", "-", "--", "–", "—", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"]
_MISSING_NUMBERS = [-9999.0, -99999.0, -999.25]
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}(?:\s*[^\d.,eE].*)?$"  # 1.234 and 1,234 are each a fraction somewhere.


def tidy(cells: pl.Series) -> pl.Series:
    """Text without stray spaces, in one Unicode form."""
    cells = cells.cast(pl.String)
    is_ascii = cells.str.len_bytes().sum() == cells.str.len_chars().sum()
    return (cells if is_ascii else cells.str.normalize("NFKC")).str.strip_chars(" \t\r\n\0\u200b\ufeff")


def is_missing(cells: pl.Series, marks: Sequence[str]) -> pl.Series:
    """Which cells are empty, or say that they have no value."""
    known = [*_MISSING_TEXTS, *(mark.lower() for mark in marks)]
    return tidy(cells).str.to_lowercase().is_in(known).fill_null(True)


def decimal_mark(where: str, rows: pl.Series, columns: list[pl.Series], point_is_native: bool) -> str | None:
    """The decimal mark that these cells show; None when no cell has a mark."""
    texts = [tidy(cells) for cells in columns if cells.dtype == pl.String and cells.str.contains("[.,]").any()]
    if not texts:
        return None
    cells = pl.concat(texts)
    either = cells.str.contains(_EITHER)
    clear = cells.filter(~either)
    points, commas = (
        int(
            clear.str.contains(
                rf"^[+-]?(?:[\d '{other}]*[{mark}]\d+|\d+(?:[{other}]\d{{3}}){{2,}})(?:[^\d.,].*)?$"
            ).sum()
        )
        for mark, other in (".,", ",.")
    )
    if point_is_native:
        points += int(cells.filter(either).str.contains(".", literal=True).sum())
    if either.any() and min(points, commas) >= 0.01 * max(points, commas):
        at = int(either.arg_true()[0])
        raise InputError(
            f"{where}, row {rows[at % len(rows)]}: {cells[at]!r} may be a fraction or thousands, and the other numbers "
            "do not show which. Map decimal=point or decimal=comma."
        )
    return None if points == commas == 0 else "comma" if commas > points else "point"


def to_numbers(cells: pl.Series, decimal: str | None, unit: str, target: str, marks: Sequence[str]) -> pl.Series:
    """Finite floats; null for a missing value, and NaN for a cell that holds something else."""
    is_text = cells.dtype == pl.String
    if is_text and decimal == "comma":
        plain = cells.str.replace(",", ".", literal=True).set(cells.str.contains(".", literal=True), None)
    else:
        plain = cells
    values = plain.cast(pl.Float64, strict=not is_text).to_numpy(writable=True)
    missing = np.isnan(values)
    if is_text and len(odd := np.flatnonzero(missing)):
        text = cells.gather(odd)
        missing[odd] = is_missing(text, marks).to_numpy()
        text = text.str.replace_many([",", "."], [".", ","]) if decimal == "comma" else text
        values[odd] = _typed_numbers(text, unit, target).to_numpy()
    own = [float(mark.replace(",", ".")) for mark in marks if re.fullmatch(r"[+-]?\d+([.,]\d+)?", mark)]
    missing |= np.isin(values, _MISSING_NUMBERS + own)
    values[np.isinf(values)] = np.nan
    return pl.Series(values).set(pl.Series(missing), None) if missing.any() else pl.Series(values)


def _typed_numbers(cells: pl.Series, unit: str, target: str) -> pl.Series:
    """Numbers as people type them: padded, grouped in thousands, or followed by the column's own unit."""
    pattern = r"^([+-]?(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?)\s*([\p{L}%].*)?$"
    number, suffix = tidy(cells).str.replace("−", "-").str.extract_groups(pattern).struct.unnest()
    worth = factor(unit or target, target)
    fitting = [each for each in suffix.drop_nulls().unique() if worth and factor(each, target) == worth]
    values = number.str.replace_all("[, ']", "").cast(pl.Float64, strict=False)
    return values.set(~suffix.is_in(fitting).fill_null(True), None)
