"""A log as the plant's channels: when the head was cutting, and how far it had come."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.ndimage import median_filter

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.errors import InputError
from mpcsim.field.log import Log
from mpcsim.plant import laws
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, STROKE, TORQUE
from mpcsim.supervisor.signals import thrust_mask

# Rows further apart than this are separate observations, not samples of one stretch of cutting.
DENSE_STEP_S = 60.0
_GLITCH_ROWS = 9  # a reading of position that is wrong for under half of these is ignored


class Duty(NamedTuple):
    """Arrays of one shape."""

    speed_rpm: Floats
    force_kn: Floats
    torque_knm: Floats
    rate_m_h: Floats

    @property
    def penetration_mm(self) -> Floats:
        return np.asarray(self.rate_m_h / laws.rate_m_h(1.0, self.speed_rpm))

    def at(self, index: Ints | Bools | slice) -> "Duty":
        return Duty(*(values[index] for values in self))


@dataclass(frozen=True, eq=False)
class Track:
    """One row for each of the log's.

    Attributes:
        samples: In the order of `mpcsim.plant.channels`, without dead motors.
        clock_s: The logged time, made to rise at every row.
        step_s: The usual time between rows. None, like the clock, if the log has no time.
        advance_m: Since the first row; it never falls. None if the log has neither position nor time.
        position_m: The logged position at the first row, and +1 or -1 for the way it runs.
    """

    samples: Floats
    thrusting: Bools
    clock_s: Floats | None
    step_s: float | None
    advance_m: Floats | None
    position_m: tuple[float, float] | None
    notes: tuple[str, ...]

    @classmethod
    def of(cls, log: Log) -> Self:
        notes: list[str] = []
        samples = _channels(log, notes)
        clock_s, step_s = _clock(log.time_s, notes)
        thrusting = thrust_mask(samples, DENSE_STEP_S * np.arange(len(log)) if clock_s is None else clock_s)
        if not thrusting.any():
            raise InputError("The log has no row with speed, force, torque and rate all above 0. Check the map.")
        advance_m, position_m = _from_position(log.position_m, thrusting, notes)
        if advance_m is None and step_s is not None:
            advance_m = np.maximum.accumulate(np.cumsum(samples[:, RATE] * thrusting) * step_s / 3600)
        if log.stroke_m is not None and np.isfinite(log.stroke_m).any():
            samples[:, STROKE] = _filled(log.stroke_m, np.isfinite(log.stroke_m))
        elif advance_m is not None:
            samples[:, STROKE] = advance_m
        return cls(samples, thrusting, clock_s, step_s, advance_m, position_m, tuple(notes))

    @property
    def dense(self) -> bool:
        return self.step_s is not None and self.step_s <= DENSE_STEP_S

    def rows_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.step_s)) if self.step_s else 1

    def follows(self, rows: Ints, later_rows: Ints) -> Bools:
        """Whether at most one row's time is missing between each pair."""
        assert self.clock_s is not None
        assert self.step_s is not None
        return self.clock_s[later_rows] - self.clock_s[rows] < 2.5 * self.step_s

    def blocks(self, size: int) -> Ints:
        """(blocks, size): cutting rows, in order. In a dense log no block spans a stop."""
        rows = np.flatnonzero(self.thrusting)
        place = np.arange(len(rows))
        if self.dense:
            place = place - np.maximum.accumulate(place * np.r_[True, ~self.follows(rows[:-1], rows[1:])])
        return np.asarray(rows[np.flatnonzero(place % size == size - 1)[:, None] + np.arange(1 - size, 1)])

    def means(self, blocks: Ints) -> Duty:
        """The means over the last axis of `blocks`."""
        return Duty(*(self.samples[blocks, channel].mean(axis=-1) for channel in (SPEED, FORCE, TORQUE, RATE)))


def _channels(log: Log, notes: list[str]) -> Floats:
    currents_a = np.zeros((len(log), 0)) if log.currents_a is None else log.currents_a
    live = [motor for motor, amps in enumerate(currents_a.T) if (np.abs(amps) > 0).any()]
    if dead := [str(motor + 1) for motor in range(currents_a.shape[1]) if motor not in live]:
        notes.append(f"Motor {', '.join(dead)} never draws current, and is left out.")
    samples = np.zeros((len(log), CURRENTS + max(len(live), 1)))
    samples[:, SPEED], samples[:, FORCE] = np.abs(log.speed_rpm), np.abs(log.force_kn)
    samples[:, TORQUE], samples[:, RATE] = np.abs(log.torque_knm), log.rate_m_h
    if samples[:, RATE] @ ((samples[:, SPEED] > 0) & (samples[:, TORQUE] > 0)) < 0:
        samples[:, RATE] *= -1
        notes.append("The rate is negative while the head turns, so its sign was reversed.")
    for column, motor in enumerate(live, CURRENTS):
        samples[:, column] = _filled(currents_a[:, motor], np.isfinite(currents_a[:, motor]))
    return samples


def _filled(values: Floats, known: Bools) -> Floats:
    return values if known.all() else np.interp(np.arange(len(values)), np.flatnonzero(known), values[known])


def _clock(time_s: Floats | None, notes: list[str]) -> tuple[Floats | None, float | None]:
    steps_s = np.diff([] if time_s is None else time_s)
    if time_s is None or not (steps_s > 0).any():
        return None, None
    step_s = float(np.median(steps_s[steps_s > 0]))
    if (steps_s > 0).all():
        return time_s, step_s
    notes.append(f"{np.count_nonzero(steps_s <= 0):,} rows are not later than the row before, and were spaced evenly.")
    step_s /= float(np.median(np.diff(np.flatnonzero(np.r_[True, steps_s != 0, True]))))  # rows that share a stamp
    even_s = step_s * np.arange(len(time_s))
    unwound_s = time_s[0] + np.r_[0.0, np.cumsum(np.maximum(steps_s, 0))]
    return np.maximum.accumulate(unwound_s - even_s) + even_s, step_s


def _from_position(
    position_m: Floats | None, thrusting: Bools, notes: list[str]
) -> tuple[Floats | None, tuple[float, float] | None]:
    if position_m is None or not (known := thrusting & np.isfinite(position_m)).any():
        return None, None
    steady_m = median_filter(position_m[known], _GLITCH_ROWS, mode="nearest")
    first_m, last_m = np.median(steady_m[:3]), np.median(steady_m[-3:])
    if first_m == last_m:
        return None, None
    sign = float(np.sign(last_m - first_m))
    if backward := np.count_nonzero(sign * np.diff(position_m) < 0):
        notes.append(f"The position steps backwards {backward:,} times. Advance is counted from its furthest reach.")
    advance_m = np.zeros(len(position_m))
    advance_m[known] = np.clip(sign * (steady_m - first_m), 0, abs(last_m - first_m))
    return np.maximum.accumulate(advance_m), (float(first_m), sign)
