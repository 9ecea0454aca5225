"""A policy's training curve: the CSV file that its definition names as `curve_file`."""

from pathlib import Path

import polars as pl

from mpcsim.errors import InputError

_COLUMNS = {"steps": pl.Float64, "train_seed": pl.Int64, "cost_per_m": pl.Float64}
NO_CURVE = pl.DataFrame(schema=_COLUMNS | {"controller": pl.String})


def read_curve(content: bytes, source: Path, controller: str) -> pl.DataFrame:
    try:
        return pl.read_csv(content, schema_overrides=_COLUMNS).select(*_COLUMNS, controller=pl.lit(controller))
    except pl.exceptions.PolarsError:
        raise InputError(f"{source}: a curve_file needs the numeric columns {', '.join(_COLUMNS)}.") from None
