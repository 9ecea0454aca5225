"""A user's table of cutter changes and faults, and where they fall in a log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.errors import InputError
from mpcsim.field.log import Log, check_seconds
from mpcsim.field.track import Track
from mpcsim.tables import Column, read_table

_COLUMNS = (
    Column("event", None, ("kind", "type"), required=True),
    Column("time_s", "s", ("timestamp", "date", "date time"), many=True),
    Column("position_m", "m", ("depth", "mileage", "chainage")),
)
_KINDS = {
    "change": "(cutters?)?(change|replacement)|cutters?(changed|replaced)",
    "fault": "(bit)?(fault|bounce|bouncing)",
}
_DAY_S = 86_400


@dataclass(frozen=True, eq=False)
class Events:
    """For each event: whether it is a cutter change or else a fault, and its time or position as in the log."""

    is_change: Bools
    time_s: Floats | None = None
    position_m: Floats | None = None
    notes: tuple[str, ...] = ()


def read_events(path: Path | str, maps: Sequence[str | Path] = ()) -> Events:
    """Read a table with an `event` column (`cutter change` or `fault`), and `time` or `position`."""
    table = read_table(Path(path), _COLUMNS, maps, strict=True)
    frame, kinds = table.frame, []
    if "time_s" in table.assumed:
        check_seconds(str(path), table.headers["time_s"][0], frame["time_s"].to_numpy())
    for row, text in frame.select("row", "event").rows():
        word = re.sub(r"[\W_]", "", text.casefold())
        kinds.append(next((kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word)), None))
        if kinds[-1] is None:
            raise InputError(f"{path}, row {row}: the event is {text[:40]!r}. Write 'cutter change' or 'fault'.")
    places = {name: frame[name].to_numpy() for name in ("time_s", "position_m") if name in frame.columns}
    places = {name: values for name, values in places.items() if np.isfinite(values).all()}
    if not places:
        raise InputError(f"{path}: no column gives every event a time or a position. Add one, or map time=COLUMN.")
    notes = tuple(f"{Path(path).name}: {note}" for note in table.notes)
    return Events(np.array(kinds) == "change", places.get("time_s"), places.get("position_m"), notes)


def event_rows(events: Events, log: Log, track: Track, notes: list[str]) -> tuple[Ints, Ints]:
    """The first row of the log after each cutter change, and after the onset of each fault."""
    assert log.time_s is not None
    dates_only = events.time_s is not None and not (events.time_s % _DAY_S).any()
    if events.time_s is not None and not (dates_only and events.position_m is not None and track.position_m):
        along, at, slack = np.maximum.accumulate(log.time_s), events.time_s, 7.0 * _DAY_S
        if dates_only and not events.is_change.all():
            raise InputError("A fault has a date only. Give its time to the second, or leave it out.")
        if (untimed := events.is_change & (at % _DAY_S == 0)).any():
            notes.append("Each change with no time of day was put in its day's longest stop.")
            at = at.copy()
            at[untimed] = [_longest_stop_s(along[track.thrusting], day_s) for day_s in at[untimed]]
    elif events.position_m is not None and track.position_m and track.advance_m is not None:
        along, at, slack = track.advance_m, track.position_m[1] * (events.position_m - track.position_m[0]), 0.5
    else:
        raise InputError("The events have positions only, and the log has none. Map position=COLUMN, or give times.")
    # A change may follow the log's last row: its cutters are in the log all the same.
    inside = (at > along[0]) & (at <= along[-1] + slack * events.is_change)
    if not inside.any():
        raise InputError("No event falls within the log. Give their times, or positions, as the log has them.")
    if not inside.all():
        notes.append(f"{np.count_nonzero(~inside):,} of the events fall outside the log, and are left out.")
    rows = np.searchsorted(along, at, side="right")
    return np.unique(rows[inside & events.is_change]), np.unique(rows[inside & ~events.is_change])


def _longest_stop_s(cutting_s: Floats, day_s: float) -> float:
    edges_s = np.r_[day_s, cutting_s[(cutting_s > day_s) & (cutting_s < day_s + _DAY_S)], day_s + _DAY_S]
    return float(edges_s[np.argmax(np.diff(edges_s))])
