"""The trace and the events of a run. Recording is the only place outside the plant that reads its truth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from mpcsim.arrays import Record
from mpcsim.plant import laws
from mpcsim.plant.constants import ROCK_FIELDS
from mpcsim.plant.state import LIMITS, STATE
from mpcsim.supervisor.base import Event

EVENT_SCHEMA = {name: pl.String if kind is str else pl.Float64 for name, kind in Event.__annotations__.items()}

_TRUE = ("speed_set_rpm", "force_set_kn", "speed_rpm", "force_kn", "torque_knm", "peak_torque_knm", "rate_m_h", "wear")
_MEASURED = {
    "measured_speed_rpm": "speed_read_rpm",
    "measured_force_kn": "force_read_kn",
    "measured_torque_knm": "torque_read_knm",
    "measured_rate_m_h": "rate_read_m_h",
}
_PLANT_EVENTS = {
    "bounces": ("bit bouncing", "a block has wedged under the head"),
    "stalls": ("stall", "the drive tripped on overload"),
    "cutter_failures": ("cutter failure", "a cutter broke or wore out"),
}
_BATCH_ROWS = 2048


class Recorder:
    """Keeps the plant's state and any diagnostics, period by period, packing them into columns as it goes."""

    def __init__(self, c: Record) -> None:
        self._c = c
        self._states: list[bytes] = []
        self._extras: list[Mapping[str, Any]] = []
        self._frames: list[pl.DataFrame] = []

    def add(self, states: Record, extras: Mapping[str, Any]) -> None:
        self._extras.append(extras)
        self._states.append(states.tobytes())
        if len(self._states) == _BATCH_ROWS:
            self._pack()

    def _pack(self) -> None:
        c, s = self._c, np.frombuffer(b"".join(self._states), STATE)
        depth_m, extras = c.bottom_m - s["reamed_m"], self._extras[: len(s)]
        pull_kn = laws.pull_kn(c, s["force_kn"], depth_m)
        names = np.array([" ".join(name for bit, name in enumerate(LIMITS) if mask >> bit & 1) for mask in range(32)])
        columns = {
            "step": s["steps"],
            "time_h": s["time_s"] / 3600,
            "depth_m": depth_m,
            **{name: s[name] for name in _TRUE},
            "pull_kn": pull_kn,
            "pressure_bar": laws.pressure_bar(c, pull_kn),
            "running_s": s["running_s"],
            **{name: s[field] for name, field in _MEASURED.items()},
            **{f"rock_{name}": s[name] for name in ROCK_FIELDS},
            "bouncing": s["bouncing"] > 0,
            "violated": names[s["violated"]],
            **{name: s[name] for name in (*_PLANT_EVENTS, "cutter_changes", "bounce_since_s")},
        }
        frame = pl.DataFrame({name: np.ascontiguousarray(values) for name, values in columns.items()})
        keys = dict.fromkeys(key for row in extras for key in row if key not in columns)
        frame = frame.with_columns(_column(key, [row.get(key) for row in extras]) for key in keys)
        self._frames, self._states, self._extras = [*self._frames, frame], [], []

    def tables(self, called: list[Event]) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The trace, and the plant's events merged with the supervisor's."""
        if self._states or not self._frames:
            self._pack()
        trace, events = pl.concat(self._frames, how="diagonal_relaxed"), list(called)
        for count, (event, reason) in _PLANT_EVENTS.items():
            new = np.diff(trace[count].to_numpy(), prepend=0)
            times_h = trace["bounce_since_s"] / 3600 if count == "bounces" else trace["time_h"]
            for row in np.repeat(np.arange(len(new)), new).tolist():
                events.append(Event(times_h[row], trace["depth_m"][row], event, "plant", None, None, reason))
        table = pl.DataFrame([tuple(event) for event in events], schema=EVENT_SCHEMA, orient="row")
        return trace.drop("bounce_since_s"), table.sort("time_h", maintain_order=True)


def _column(name: str, values: list[Any]) -> pl.Series:
    if isinstance(values[0], np.ndarray | tuple | list) and len({np.shape(value) for value in values[::97]}) == 1:
        return pl.Series(name, np.array(values, dtype=np.float32))
    return pl.Series(name, values, strict=False)
