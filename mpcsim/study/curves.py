"""A policy's training curve: the table that its definition names as `curve_file`."""

from pathlib import Path

import polars as pl

from mpcsim.tables import Column, read_table

_COLUMNS = {"steps": pl.Float64, "train_seed": pl.Int64, "cost_per_m": pl.Float64}
NO_CURVE = pl.DataFrame(schema=_COLUMNS | {"controller": pl.String})


def read_curve(path: Path, controller: str) -> pl.DataFrame:
    frame = read_table(path, [Column(name, "", required=True) for name in _COLUMNS]).frame
    return frame.select(*(pl.col(name).cast(kind) for name, kind in _COLUMNS.items()), controller=pl.lit(controller))
