"""One pass over a file's rows: convert what is usable, and count the rest."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from mpcsim.errors import InputError
from mpcsim.tables.grid import Grid, Wanted
from mpcsim.tables.header import Layout
from mpcsim.tables.mapping import Column, Mapping
from mpcsim.tables.numbers import decimal_mark, is_missing, tidy, to_numbers
from mpcsim.tables.source import Source
from mpcsim.tables.times import DateReader
from mpcsim.tables.units import key

_SERIAL_1970_S = 25_569 * 86_400  # Spreadsheets count days from the end of 1899.
_TOTALS = r"(?i)^\s*(grand |sub)?(totals?|sum|summe|average|avg|mean|min|max|minimum|maximum|合计|总计)\W*$"


@dataclass(frozen=True)
class Table:
    """The usable rows of a file, in the product's units.

    `frame` has "row", the row's number in the file, and each wanted column that was found; one that takes `many` is
    an array. A missing value is null. Dates are seconds since 1970, in UTC if the file gives an offset.
    `assumed` names the columns whose unit nobody stated, and `relative` those known only up to a factor.
    `unit_mapped` names those whose unit the map gives.
    """

    frame: pl.DataFrame
    headers: dict[str, list[str]]
    dropped: dict[str, int]
    notes: list[str]
    assumed: frozenset[str]
    relative: frozenset[str]
    unit_mapped: frozenset[str]


def code_page_note(grid: Grid) -> str:
    return f"The text was read as {grid.guessed_code_page}. If names look wrong, map encoding=NAME, such as cp1252."


class Reading:
    """One pass over a file's rows."""

    def __init__(self, where: str, layout: Layout, mapping: Mapping, strict: bool) -> None:
        self.where, self.layout, self.strict = where, layout, strict
        self.decimal = mapping.option("decimal")
        self.marks = mapping.options.get("missing", [])
        self.date_option = mapping.option("dates")
        self.dates: dict[Column, DateReader] = {}
        self.dropped: Counter[str] = Counter()
        self.gaps: Counter[str] = Counter()
        self.first_fault: str | None = None
        self.sources: dict[Column, list[Source]] = {}
        for source in layout.sources:
            self.sources.setdefault(source.column, []).append(source)

    def table(self) -> Table:
        layout, parts = self.layout, []
        row = layout.skip + 1
        wanted: Wanted = dict.fromkeys((0, *(source.index for source in layout.sources)))
        for batch in layout.grid.batches(layout.skip, len(layout.header), wanted):
            parts.append(self._convert(batch.with_row_index("row", row)))
            row += batch.height
            if not self.strict:
                wanted |= {s.index: self.decimal for s in layout.sources if s.column.unit not in (None, "s")}
        frame = self._with_dates(pl.concat(parts, how="diagonal")) if parts else pl.DataFrame()
        if frame.is_empty():
            raise InputError(self.first_fault or f"{self.where}: no data below the header. Export it again.")
        unitless = [s for s in layout.sources if s.column.unit and not s.unit and s.column not in self.dates]
        return Table(
            frame,
            {column.name: [source.header for source in sources] for column, sources in self.sources.items()},
            dict(self.dropped),
            self._notes(unitless),
            frozenset(source.column.name for source in unitless),
            frozenset(source.column.name for source in layout.sources if source.relative),
            frozenset(source.column.name for source in layout.sources if source.unit_mapped),
        )

    def _convert(self, batch: pl.DataFrame) -> pl.DataFrame:
        """The usable rows of a batch of cells. Dates stay with their readers until the end."""
        blank = pl.repeat(True, batch.height, eager=True)
        for cells in (batch[str(source.index)] for source in self.layout.sources):
            if blank.any():
                blank &= ~cells.cast(pl.String).str.contains(r"[^\s\x00\x1a]").fill_null(False)
        batch = batch.filter(~self._drop(batch, blank, "blank", None))
        for reason, way_out, rule in (
            ("totals row", "Delete it", pl.col("0").cast(pl.String).str.contains(_TOTALS)),
            ("more cells than the header", "Put quotes around cells that hold the separator", pl.col("excess") > 0),
            ("fewer cells than the header", "Fill it", (pl.col("excess") < self._least_excess()) & (not self.strict)),
        ):
            batch = batch.filter(~self._drop(batch, batch.select(rule).to_series(), reason, way_out))
        for column, sources in self.sources.items():
            if column.unit == "s" and column not in self.dates and self._holds_dates(batch, sources):
                self.dates[column] = DateReader(self.date_option)
        numeric = [s for s in self.layout.sources if s.column.unit is not None and s.column not in self.dates]
        self.decimal = self.decimal or decimal_mark(
            self.where, batch["row"], [batch[str(s.index)] for s in numeric], self.layout.grid.point_is_native
        )
        keep = pl.repeat(True, batch.height, eager=True)
        values: dict[str, pl.Series] = {"row": batch["row"]}
        for column, sources in self.sources.items():
            if column not in self.dates:
                read = []
                for source in sources:
                    value, keep = self._values(batch, source, keep)
                    read.append(value)
                values[column.name] = (
                    pl.select(pl.concat_arr(read)).to_series() if column.many and column.unit != "s" else read[0]
                )
        for column, reader in self.dates.items():
            texts = [batch[str(source.index)].cast(pl.String) for source in self.sources[column]]
            if (
                len(texts) > 1
            ):  # A date and a clock time. Spreadsheets pad the one with midnight and the other with a day.
                date, clock = sorted(texts, key=lambda text: text.str.contains(r"^(1899-\S+ )?\s*\d+:").sum())[:2]
                texts = [date.str.replace(" 00:00:00$", "") + " " + clock.str.replace(r"^1899-\S+ ", "")]
            reader.add(batch["row"].filter(keep), texts[0].filter(keep))
            values[column.name] = batch["row"].cast(pl.Float64)
        return pl.DataFrame(values).filter(keep)

    def _least_excess(self) -> int:
        """Rows may leave out trailing cells if most of the first rows do."""
        lengths = sorted(len(cells) for cells in self.layout.grid.head[self.layout.skip :] if any(cells))
        return min(0, lengths[(len(lengths) - 1) // 2] - len(self.layout.header)) if lengths else 0

    def _holds_dates(self, batch: pl.DataFrame, sources: list[Source]) -> bool:
        cells = batch[str(sources[0].index)].drop_nulls().head(1000)
        if self.date_option or len(sources) > 1 or cells.dtype.is_temporal():
            return True
        return 2 * cells.cast(pl.String).str.contains(
            r"\d:\d|\d[-/. ]\w+[-/.]\d|\d.*[A-Za-z]{3}.*\d|[a-z] \d|年"
        ).sum() > len(cells)

    def _values(self, batch: pl.DataFrame, source: Source, keep: pl.Series) -> tuple[pl.Series, pl.Series]:
        """One column's values, and which rows are still usable."""
        column, cells = source.column, batch[str(source.index)]
        if column.unit is None:
            values = tidy(cells).str.replace_all(r"\s+", " ").set(is_missing(cells, self.marks), None)
            # Too few words tell these code pages from the Western one, and a strict read has no notes.
            if self.strict and self.layout.grid.guessed_code_page not in (None, "cp1252"):
                way_out = (
                    code_page_note(self.layout.grid).partition(".")[0] + "; map encoding=NAME, or save it as UTF-8"
                )
                self._drop(batch, values.str.contains(r"[^\x00-\x7f]"), "the encoding is uncertain", way_out, source)
        else:
            values = to_numbers(cells, self.decimal, source.unit, column.unit, self.marks) * source.scale
            if key(source.unit) == "serial":
                values = (values - _SERIAL_1970_S).round(3)
            if np.isfinite(values.to_numpy()).all():
                return values, keep
        needed = column.required or column.unit == "s"
        if column.unit is not None and (needed or self.strict):
            unit = source.unit or column.unit
            way_out = f"Write a plain number{f' in {unit}' if unit else ''}, with a decimal {self.decimal or 'point'}"
            way_out += ", or map dates=FORMAT" if column.unit == "s" else ""
            keep &= ~self._drop(batch, values.is_nan() & keep, f"{column.plain_name} is not a number", way_out, source)
        if needed:
            keep &= ~self._drop(batch, values.is_null() & keep, f"{column.plain_name} is missing", "Fill it in", source)
        elif column.unit is not None:
            values = values.fill_nan(None) if values.is_nan().any() else values
            self.gaps[source.header] += values.filter(keep).null_count() if values.has_nulls() else 0
        return values, keep

    def _with_dates(self, frame: pl.DataFrame) -> pl.DataFrame:
        for column, reader in self.dates.items():
            seconds = reader.seconds(self.where)
            seconds = pl.concat([seconds.clear(frame.height - len(seconds)), seconds])  # Batches before the first date.
            header = self.sources[column][0].header
            way_out = f"Map dates=FORMAT, such as dates=%d.%m.%Y %H:%M, or ignore={header}"
            unread = self._drop(frame, seconds.is_null(), f"{column.plain_name} is not a date", way_out)
            frame = frame.with_columns(seconds.alias(column.name))
            frame = frame.filter(~unread) if unread.any() else frame
        return frame

    def _drop(
        self, batch: pl.DataFrame, bad: pl.Series, reason: str, way_out: str | None, source: Source | None = None
    ) -> pl.Series:
        """Count the `bad` rows or, when strict, refuse the first. Without a `way_out` they are no fault."""
        bad = bad.fill_null(False)
        if bad.any():
            self.dropped[reason] += int(bad.sum())
            at = int(bad.arg_true()[0])
            place = f"{self.where}, row {batch['row'][at]}"
            if source:
                cell = batch[str(source.index)][at]
                place += f", column {source.header!r}"
                reason += f" ({str(cell)[:40]!r})" if cell else ""
            if way_out and self.strict:
                raise InputError(f"{place}: {reason}. {way_out}.")
            if way_out and (not self.first_fault or bad.all()):
                self.first_fault = f"{place}: {reason}, and no other row is usable. {way_out}."
        return bad

    def _notes(self, unitless: list[Source]) -> list[str]:
        notes = list(self.layout.notes)
        if self.layout.grid.guessed_code_page:
            notes.append(code_page_note(self.layout.grid))
        for column, sources in self.sources.items():
            first, name = sources[0], column.plain_name
            label = repr(first.header) + (f" and {len(sources) - 1} more" if len(sources) > 1 else "")
            if any(source in unitless for source in sources):
                notes.append(
                    f"No unit is stated for {name} ({label}): {column.unit} assumed. Else map {name}=COLUMN:UNIT."
                )
            if column in self.dates and (example := self.dates[column].short_year):
                notes.append(f"In {example!r} the last number was read as the year. Else map dates=FORMAT.")
            if first.relative:
                notes.append(
                    f"{label} is a pressure, so {name} is in {first.unit} and only proportional to {column.unit}. "
                    f"To convert it, map {name}=COLUMN:{first.unit}*FACTOR, in {column.unit} per {first.unit}."
                )
        notes += [f"{name!r} has no value in {count:,} of the rows kept." for name, count in self.gaps.items() if count]
        return notes
