"""A rig's log, as arrays in the product's units."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.tables import Column, read_table

_DAY_S = 86_400
_COLUMNS = (
    Column("speed_rpm", "rpm", ("rpm", "rotation speed", "rotary speed", "rotational speed"), required=True),
    Column("force_kn", "kN", ("thrust", "thrust force", "pull", "wob", "weight on bit"), required=True),
    Column("torque_knm", "kN·m", required=True),
    Column("rate_m_h", "m/h", ("advance rate", "rop", "rate of penetration", "penetration rate"), required=True),
    Column("time_s", "s", ("timestamp", "date", "date time", "elapsed time", "local time", "time utc"), many=True),
    Column("stroke_m", "m"),
    Column("position_m", "m", ("depth", "hole depth", "mileage", "chainage")),
    Column("currents_a", "A", ("current", "motor current"), many=True),
)


@dataclass(frozen=True, eq=False)
class Log:
    """The usable rows of a log, oldest first, as float64 arrays.

    Speed, force, torque, rate and time are finite in every row. Stroke, position and currents may hold NaN.
    Rows in which the rig stands still are kept.

    Attributes:
        time_s: Seconds as logged, or since 1970 where the log has dates.
        position_m: Mileage or depth as logged, so it may fall.
        currents_a: Shape (rows, motors).
        dropped: The number of rows left out, by reason.
        notes: What was assumed or changed, in sentences for the user.
        assumed: The fields, such as "rate_m_h", whose unit neither the file nor the map states.
        relative: The fields known only up to a factor: a torque that was logged as a pressure.
        force_header: What the file calls the force.
    """

    speed_rpm: Floats
    force_kn: Floats
    torque_knm: Floats
    rate_m_h: Floats
    time_s: Floats | None = None
    stroke_m: Floats | None = None
    position_m: Floats | None = None
    currents_a: Floats | None = None
    dropped: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    assumed: frozenset[str] = frozenset()
    relative: frozenset[str] = frozenset()
    force_header: str = ""

    def __len__(self) -> int:
        return len(self.force_kn)


def read_log(path: Path | str, maps: Sequence[str | Path] = ()) -> Log:
    """Read a CSV, TSV, xlsx or Parquet log.

    `maps` are `name=COLUMN[:UNIT]` and `option=VALUE` texts, or TOML files of them, such as
    `["force=Hookload:klbf", "currents=Motor * current", "dates=day-first"]`.
    """
    table = read_table(Path(path), _COLUMNS, maps)
    frame, notes = table.frame.drop("row"), list(table.notes)
    if "time_s" in table.assumed:
        check_seconds(str(path), table.headers["time_s"][0], frame["time_s"].to_numpy())
    if "time_s" in frame.columns:
        frame = _oldest_first(frame, notes)
    arrays = {name: np.concatenate([part.to_numpy() for part in frame[name].get_chunks()]) for name in frame.columns}
    return Log(
        **arrays,
        dropped=table.dropped,
        notes=tuple(notes),
        assumed=table.assumed,
        relative=table.relative,
        force_header=table.headers["force_kn"][0],
    )


def _oldest_first(frame: pl.DataFrame, notes: list[str]) -> pl.DataFrame:
    """Turn round a log that runs backwards, and carry a time of day past midnight."""
    steps_s = np.diff(frame["time_s"].to_numpy())
    falls, rises = np.count_nonzero(steps_s < 0), np.count_nonzero(steps_s > 0)
    if falls > 2 * rises:
        frame, steps_s = frame.reverse(), -steps_s[::-1]
        notes.append("The log has its newest row first, and was turned round.")
    if frame["time_s"].is_between(0, _DAY_S).all() and (midnights := steps_s < -_DAY_S / 2).any():
        frame = frame.with_columns(frame["time_s"] + pl.Series(_DAY_S * np.cumsum(np.r_[False, midnights])))
        steps_s = steps_s + _DAY_S * midnights
        notes.append("The time has no date, so each fall of over 12 hours was read as the next day.")
    if (steps_s == 0).any() and (frame["time_s"] % _DAY_S == 0).all():
        notes.append("The dates have no time of day. If a second column holds it, map time=COLUMN for each of the two.")
    if backward := np.count_nonzero(steps_s < 0):
        notes.append(f"Time steps backwards at {backward:,} of the rows. They keep the file's order.")
    return frame


def check_seconds(where: str, header: str, times: Floats) -> None:
    """Refuse bare numbers that look like a date's digits, a spreadsheet's days, or milliseconds since 1970."""
    if 1.9e13 < times[0] < 2.2e13:
        raise InputError(f"{where}, column {header!r}: {times[0]:.14g} looks like a date. Map dates=%Y%m%d%H%M%S.")
    days = 30_000 < times[0] < 70_000 and np.ptp(times) < 2_000
    if days or times[0] > 1e11:
        guess, unit = ("a spreadsheet's days", "serial") if days else ("milliseconds", "ms")
        raise InputError(
            f"{where}, column {header!r}: {times[0]:.14g} may be {guess} or seconds. "
            f"Map time={header}:{unit} or time={header}:s."
        )
