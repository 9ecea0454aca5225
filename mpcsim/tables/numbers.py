"""Cells to numbers, with either decimal mark."""

from collections.abc import Sequence

import polars as pl

from mpcsim.errors import InputError
from mpcsim.tables.units import factor

_MISSING_TEXTS = ["", "-", "--", "–", "—", "na", "n/a", "n.a.", "#n/a", "nan", "null", "none"]
_MISSING_NUMBERS = [-9999.0, -99999.0, -999.25]
_EITHER = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}(?:\s*[^\d.,eE].*)?$"  # 1.234 and 1,234 are each a fraction somewhere.


def tidy(cells: pl.Series) -> pl.Series:
    """Text without stray spaces, in one Unicode form."""
    return cells.cast(pl.String).str.normalize("NFKC").str.strip_chars(" \t\r\n\0\u200b\ufeff")


def is_missing(cells: pl.Series, marks: Sequence[str]) -> pl.Series:
    """Which cells are empty, or say that they have no value."""
    known = [*_MISSING_TEXTS, *(mark.lower() for mark in marks)]
    return tidy(cells).str.to_lowercase().is_in(known).fill_null(True)


def decimal_mark(where: str, rows: pl.Series, columns: list[pl.Series], point_is_native: bool) -> str | None:
    """The decimal mark that these cells show; None when no cell has a mark."""
    texts = [tidy(cells) for cells in columns if cells.dtype == pl.String]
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
    if cells.dtype != pl.String:
        values = cells.cast(pl.Float64).fill_nan(None)
    else:
        # Swapping the marks lets one grammar serve both. It leaves 1.234 as 1,234, which no cast takes.
        text = cells.str.replace_many([",", "."], [".", ","]) if decimal == "comma" else cells
        values = text.cast(pl.Float64, strict=False).fill_nan(None)
        if len(odd := (values.is_null() & cells.is_not_null()).arg_true()):
            typed = _typed_numbers(text.gather(odd), unit, target).fill_null(float("nan"))
            values = values.scatter(odd, typed.set(is_missing(cells.gather(odd), marks), None))
    sentinels = pl.Series([mark.replace(",", ".") for mark in marks], dtype=pl.String).cast(pl.Float64, strict=False)
    value = pl.col(values.name)
    absent = pl.any_horizontal(value == mark for mark in (*_MISSING_NUMBERS, *sentinels.drop_nulls()))
    return (
        values.to_frame().select(pl.when(value.is_infinite()).then(float("nan")).when(~absent).then(value)).to_series()
    )


def _typed_numbers(cells: pl.Series, unit: str, target: str) -> pl.Series:
    """Numbers as people type them: padded, grouped in thousands, or followed by the column's own unit."""
    pattern = r"^([+-]?(?:[1-9]\d{0,2}(?:[, ']\d{3})+|\d*)(?:\.\d*)?(?:[eE][+-]?\d+)?)\s*([\p{L}%].*)?$"
    number, suffix = tidy(cells).str.replace("−", "-").str.extract_groups(pattern).struct.unnest()
    worth = factor(unit or target, target)
    fitting = [each for each in suffix.drop_nulls().unique() if worth and factor(each, target) == worth]
    values = number.str.replace_all("[, ']", "").cast(pl.Float64, strict=False)
    return values.set(~suffix.is_in(fitting).fill_null(True), None)
