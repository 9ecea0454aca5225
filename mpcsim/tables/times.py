"""Dates and clock times to seconds."""

import polars as pl

from mpcsim.errors import InputError
from mpcsim.tables.numbers import tidy

_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"]
_NAMED = ["%d %B %Y", "%d-%B-%Y", "%d-%B-%y", "%d %B %y", "%B %d, %Y", "%B %d %Y"]
_DAY_FIRST = ["%d/%m/%Y", "%d-%m-%Y", "%d.%m.%Y", "%d/%m/%y", "%d-%m-%y", "%d.%m.%y"]
_MONTH_FIRST = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"]
_CLOCKS = ["%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f%#z"]
_DOTTED_CLOCK = "%H.%M.%S"  # only after a date: alone, 10.03.24 is one
_DECISIVE_ROWS = 10_000  # An order of day and month that fails on so many more rows than the other is given up.
_YEAR_1900_S = -2_208_988_800


class DateReader:
    """Reads a column batch by batch. Day-first and month-first are both kept until the whole column has spoken."""

    def __init__(self, option: str | None) -> None:
        orders = {"day-first": _DAY_FIRST, "month-first": _MONTH_FIRST}
        self._formats = {
            name: [
                f"{date} {clock}".strip()
                for date in (*_YEAR_FIRST, *dates, *_NAMED, "")
                for clock in (*_CLOCKS, _DOTTED_CLOCK, "")
                if date or clock != _DOTTED_CLOCK
            ]
            for name, dates in orders.items()
            if option in (None, name)
        } or {"given": [str(option)]}
        self._given = "given" in self._formats
        self._parts: dict[str, list[pl.Series]] = {name: [] for name in self._formats}
        self.short_year: str | None = None  # A date whose year has two digits, and so could stand first.
        self._example: tuple[int, str] | None = None

    def add(self, rows: pl.Series, cells: pl.Series) -> None:
        """Read one more batch."""
        cells = tidy(cells)
        if not self._given and cells.str.contains(r"[T,]|  |\.[mM]\.").any():
            cells = cells.str.replace(r"(\d)(?:T|,? +)(\d+:)", "$1 $2").str.replace(r"(:\d\d),(\d)", "$1.$2")
            cells = cells.str.replace(r" ?(UTC|GMT)$", "").str.replace(r"(?i)([ap])\.m\.$", "${1}m")
        seconds, used = None, [""]
        for name, formats in self._formats.items():
            if seconds is None or seconds.has_nulls() or not all(each.startswith("%Y") for each in used):
                seconds, used = _parse(cells, formats)
            self._parts[name].append(seconds)
            if not self._given and any("%m" in each and "%y" in each for each in used):
                self.short_year = cells.filter(seconds.is_not_null())[0]
        first, *others = (parts[-1] for parts in self._parts.values())
        if others and not self._example and len(differ := (first != others[0]).arg_true()):
            self._example = rows[differ[0]], cells[differ[0]]
        unread = {name: sum(part.null_count() for part in parts) for name, parts in self._parts.items()}
        for name in [name for name in unread if unread[name] > min(unread.values()) + _DECISIVE_ROWS]:
            del self._parts[name], self._formats[name]

    def seconds(self, where: str) -> pl.Series:
        """Seconds since 1970, or since midnight for a bare clock time; null for a cell that is neither."""
        best, *others = sorted((pl.concat(parts) for parts in self._parts.values()), key=pl.Series.null_count)
        if self._example and others and others[0].null_count() == best.null_count():
            raise InputError(
                f"{where}, row {self._example[0]}: {self._example[1]!r} may have the day or the month first, and no "
                "other date shows which. Map dates=day-first or dates=month-first."
            )
        return best


def _parse(cells: pl.Series, formats: list[str]) -> tuple[pl.Series, list[str]]:
    """Read with each format that fits a sample of the cells still unread. Returns the formats used, too."""
    seconds = pl.Series(dtype=pl.Float64).clear(len(cells))
    used = []
    for each in list(formats):
        unread = (seconds.is_null() & cells.is_not_null()).arg_true()
        if not len(unread):
            break
        if each and _seconds(cells.gather(unread.gather_every(len(unread) // 64 + 1)), each).count():
            seconds = seconds.scatter(unread, _seconds(cells.gather(unread), each))
            used.append(each)
            formats.insert(0, formats.pop(formats.index(each)))  # The next batch is likely to be the same.
    return seconds, used


def _seconds(cells: pl.Series, form: str) -> pl.Series:
    if form.startswith(("%H", "%I")) and "%d" not in form:
        cells, form = "1970-01-01 " + cells, f"%Y-%m-%d {form}"
    seconds = cells.str.to_datetime(form, time_unit="us", strict=False, cache=False).dt.epoch("us") / 1e6
    return seconds.set((seconds < _YEAR_1900_S - 2 * 86400).fill_null(False), None)  # %Y takes 24 as the year 24.
