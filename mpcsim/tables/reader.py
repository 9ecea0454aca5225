"""The one reader of users' tables."""

from collections.abc import Sequence
from pathlib import Path

import fastexcel
import polars as pl

from mpcsim.errors import InputError
from mpcsim.tables.grid import open_grids
from mpcsim.tables.header import find_layout
from mpcsim.tables.mapping import Column, parse_maps
from mpcsim.tables.rows import Reading, Table, code_page_note

MAX_BYTES = 40 * 10**9


def read_table(
    path: Path,
    columns: Sequence[Column],
    maps: Sequence[str | Path] = (),
    *,
    strict: bool = False,
    max_bytes: int = MAX_BYTES,
) -> Table:
    """Read the wanted columns of a CSV, TSV, xlsx or Parquet file.

    A row that lacks a required value is dropped and counted. When `strict`, it is an error, as is any bad cell.
    """
    mapping = parse_maps(maps, columns)
    try:
        if (size := path.stat().st_size) > max_bytes:
            raise InputError(f"{path} is {size / 1e6:,.0f} MB, and the limit is {max_bytes / 1e6:,.0f} MB. Split it.")
        if size == 0:
            raise InputError(f"{path} is empty. Export it again.")
        grids = open_grids(path, mapping, strict)
        try:
            layout = find_layout(str(path), grids, columns, mapping, strict)
        except InputError as error:
            if grids and grids[0].guessed_code_page:
                raise InputError(f"{error} {code_page_note(grids[0])}") from None
            raise
        return Reading(str(path), layout, mapping, strict).table()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}. Check the path.") from None
    except (KeyError, IndexError):
        raise
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{path}: {error}. Map encoding=NAME, with a name such as utf-8 or cp1252.") from None
    except (pl.exceptions.PolarsError, fastexcel.FastExcelError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{path} cannot be read ({cause}). Check its extension, or export it again.") from None
