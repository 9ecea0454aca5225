"""A file as a grid of cells, before anything is known of their meaning."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import charset_normalizer
import fastexcel
import numpy as np
import polars as pl

from mpcsim.arrays import Ints
from mpcsim.errors import InputError, suggestion
from mpcsim.tables.mapping import Mapping
from mpcsim.tables.xlsx import hidden_cells

MAX_PARQUET_ROWS = 250_000_000  # Parquet packs too well for its size in bytes to be a limit.
HEAD_ROWS = 120
_BLOCK_CHARS = 1 << 23
_SAMPLE_BYTES = 1 << 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
# A table has few words to judge by, so each further candidate makes the guess worse for the common ones.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "gb18030"]

# The columns to read, by index. One with a decimal mark may come as floats, if a batch's cells are all plain numbers.
# The caller may fill in the marks between batches, once it knows them.
Wanted = dict[int, str | None]


@dataclass(frozen=True)
class Grid:
    """One way to see a file: a sheet of a workbook, or text split at one separator.

    `batches(skip, width, wanted)` yields the rows after the first `skip`, with the `wanted` columns named by their
    index, and "excess": above 0 for a row with cells beyond `width`, below 0 for one that is cut short.
    """

    head: list[list[str]]
    batches: Callable[[int, int, Wanted], Iterator[pl.DataFrame]]
    sheet: str | None = None
    guessed_code_page: str | None = None
    point_is_native: bool = True  # Whether 1.234 is a fraction unless the file shows otherwise.


def open_grids(path: Path, mapping: Mapping, strict: bool) -> list[Grid]:
    """Every way to see the file. The header decides between them."""
    if path.suffix.lower() in _WORKBOOKS:
        return _sheets(path, mapping.option("sheet"), strict)
    if path.suffix.lower() in (".parquet", ".pq"):
        cells = pl.scan_parquet(path, glob=False)
        if (rows := cells.select(pl.len()).collect().item()) > MAX_PARQUET_ROWS:
            raise InputError(f"{path} has {rows:,} rows, and the limit is {MAX_PARQUET_ROWS:,}. Split it.")
        return [Grid([cells.collect_schema().names()], partial(_parquet_batches, cells))]
    encoding = mapping.option("encoding") or _encoding(path)
    with path.open(encoding=encoding, errors="replace") as file:
        text = file.read(4 * _SAMPLE_BYTES).lstrip("\ufeff")
    guessed = None if mapping.option("encoding") or encoding.startswith("utf") else encoding
    grids = []
    for separator in ",;\t|":
        head = list(islice(_records(text, separator), HEAD_ROWS))
        batches = partial(_text_batches, path, encoding, separator)
        grids.append(Grid(head, batches, guessed_code_page=guessed, point_is_native=separator == ","))
    return grids


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    while len(sample) > _SAMPLE_BYTES // 2 and sample[-1] > 0x7F:
        sample = sample[:-2]  # A sample must not end inside a character.
    match = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS).best()
    if match is None:
        raise InputError(f"{path}: not text in a known encoding. Save it as CSV or xlsx, or map encoding=NAME.")
    return "utf_8" if match.encoding == "ascii" else match.encoding


def _records(text: str, separator: str) -> Iterator[list[str]]:
    """The rows of some text, up to a cell too long to be one."""
    try:
        yield from csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    except csv.Error:
        return


def _text_batches(
    path: Path, encoding: str, separator: str, skip: int, width: int, wanted: Wanted
) -> Iterator[pl.DataFrame]:
    """Read block by block, so that memory does not grow with the columns that nobody wants."""
    content = bytes(set(range(256)) - set(f'{separator}"\n'.encode()))
    with path.open(encoding=encoding, errors="replace") as file:
        if file.read(1) != "\ufeff":
            file.seek(0)
        row = len(list(islice(csv.reader(file, delimiter=separator, skipinitialspace=True), skip)))
        while block := file.read(_BLOCK_CHARS) + file.readline():
            data = (block if block.endswith("\n") else block + "\n").encode()
            skeleton = data.translate(None, content).replace(b'""', b"")
            counts = np.diff(np.flatnonzero(np.frombuffer(skeleton, np.uint8) == ord("\n")), prepend=-1)
            if b'"' in skeleton or b' "' in data[:4096] or counts.max() > 2 * width + 64:
                batch = _quoted_batch(str(path), row, block, file, separator, width, wanted)
            else:
                try:
                    batch = _plain_batch(data, counts, separator, width, wanted)
                except pl.exceptions.ComputeError:
                    batch = _plain_batch(data, counts, separator, width, dict.fromkeys(wanted))
            row += batch.height
            yield batch


def _plain_batch(data: bytes, counts: Ints, separator: str, width: int, wanted: Wanted) -> pl.DataFrame:
    """A block in which each line is a row, with `counts` cells."""
    schema = {str(index): pl.Float64 if wanted.get(index) else pl.String for index in range(max(width, counts.max()))}
    data = (separator.join(schema) + "\n").encode() + data
    # Polars' own decimal_comma would take the thousand 1.234 as a fraction. With the marks swapped, it refuses it.
    swap = str.maketrans(",.", ".,") if "comma" in wanted.values() else {}
    data = data.translate(bytes.maketrans(b",.", b".,")) if swap else data
    cells = pl.scan_csv(data, separator=separator.translate(swap), schema=schema)
    beyond = pl.any_horizontal(False, *(pl.col(name).str.contains(r"\S") for name in list(schema)[width:]))
    cells = cells.select(*map(str, wanted), excess=beyond.fill_null(False).cast(pl.Int64))
    cells = cells.with_columns(pl.col(pl.String).str.replace_many([",", "."], [".", ","])) if swap else cells
    return cells.collect().with_columns(pl.col("excess") + pl.Series(np.minimum(counts - width, 0)))


def _quoted_batch(
    where: str, row: int, block: str, rest: Iterator[str], separator: str, width: int, wanted: Wanted
) -> pl.DataFrame:
    """A block whose cells cannot be counted by its separators. Polars would also trip on its stray quotes."""
    lines = io.StringIO(block).readlines()
    source = (line for part in (lines, rest, ["\n"]) for line in part)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    rows: list[list[str | int]] = []
    while reader.line_num < len(lines):
        first = reader.line_num
        try:
            cells = next(reader)
        except csv.Error:
            cells = None
        # A cell that holds whole rows is an unclosed quote, not a comment of several lines.
        if cells is None or (reader.line_num > first + 1 and any(_swallows(c, separator, width) for c in cells)):
            raise InputError(f'{where}, row {row + len(rows) + 1}: a quote (") is never closed. Close or remove it.')
        excess = len(cells) - width
        if excess > 0 and not "".join(cells[width:]).strip():
            excess = 0
        cells += [""] * -excess
        rows.append([*[cells[index] for index in wanted], excess])
    schema = pl.Schema({**{str(index): pl.String() for index in wanted}, "excess": pl.Int32()})
    return pl.DataFrame(rows, schema=schema, orient="row")


def _swallows(cell: str, separator: str, width: int) -> bool:
    return cell.endswith("\n\n") or any(line.count(separator) >= width - 1 for line in cell.split("\n")[1:])


def _sheets(path: Path, chosen: str | None, strict: bool) -> list[Grid]:
    book = fastexcel.read_excel(path)
    if chosen and chosen not in book.sheet_names:
        raise InputError(f"{path} has no sheet {chosen!r}. {suggestion(chosen, book.sheet_names)}")
    grids = []
    for name in [chosen] if chosen else book.sheet_names:
        cells = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        if strict and path.suffix.lower() in (".xlsx", ".xlsm"):
            for row, column, text in hidden_cells(path, name):
                if row < cells.height and column < cells.width:
                    cells[row, column] = text
        head = [[cell or "" for cell in row] for row in cells.head(HEAD_ROWS).rows()]
        grids.append(Grid(head, partial(_sheet_batches, cells), sheet=name))
    return grids


def _sheet_batches(cells: pl.DataFrame, skip: int, width: int, wanted: Wanted) -> Iterator[pl.DataFrame]:
    yield cells.slice(skip).select(*(pl.nth(index).alias(str(index)) for index in wanted), excess=0)


def _parquet_batches(cells: pl.LazyFrame, skip: int, width: int, wanted: Wanted) -> Iterator[pl.DataFrame]:
    cells = cells.select(*(pl.nth(index).alias(str(index)) for index in wanted), excess=0)
    yield from cells.collect_batches(chunk_size=1 << 18)
