"""Thrust phases (Eq. 19–20 of the cutter paper) and the trailing windows cut from them.

Samples are (rows, channels), in the order of `mpcsim.plant.channels`. Without `time_s` they are one second apart.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.errors import InputError
from mpcsim.jit import compiled, finite
from mpcsim.plant.channels import CHANNELS, CURRENTS, FORCE, RATE, SPEED, TORQUE

WINDOW_S = 300.0
MAX_GAP_S = 45.0  # Bridges a logger dropout, but not a rod change or a regrip.

_RATE_SPAN_S = 10.0
_PERIOD_STEPS = 100
_BATCH_VALUES = 2**17  # Small enough for a batch and its wavelet coefficients to stay in the cache.


class Thresholds(NamedTuple):
    """What Eq. 20 counts as zero (assumed). Raise these for sensors that do not rest at zero."""

    speed_rpm: float = 0.05
    force_kn: float = 1.0
    torque_knm: float = 0.1
    rate_m_h: float = 0.001


SMALL = Thresholds()


def as_channels(values: Floats, name: str, *axes: str) -> Floats:
    """`values` as float64, with the named axes and then the channels."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim != len(axes) + 1 or array.shape[-1] <= CURRENTS:
        raise InputError(
            f"{name}: the shape is {array.shape}. Give ({', '.join(axes)}, channels), with the channels "
            f"{', '.join(CHANNELS)} and at least one current_a (torque can stand in)."
        )
    return array


def channel_name(index: int) -> str:
    return CHANNELS[index] if index < CURRENTS else f"current_a of motor {index - CURRENTS + 1}"


def thrust_mask(samples: Floats, time_s: Floats | None = None, thresholds: Thresholds = SMALL) -> Bools:
    """True for each row in which the head turns, is loaded and advances. A row with a missing value is False.

    The rate is judged by its mean over the last ten seconds under load. Judged sample by sample, noise would cut
    phases to pieces, and dropping the low samples would raise the mean of the rest.
    """
    samples = as_channels(samples, "samples", "rows")
    return _thrusting(samples, _checked_time(time_s, len(samples)), *map(float, thresholds))


def thrust_phases(mask: Bools, time_s: Floats | None = None, max_gap_s: float = MAX_GAP_S) -> Ints:
    """(phases, 2): the first row of each phase, and one past its last.

    A phase ends when the next thrust row is more than `max_gap_s` away, or 1.5 steps in a slower log.
    """
    time_s = _checked_time(time_s, len(mask))
    rows = np.flatnonzero(mask)
    starts, stops = _runs(time_s[rows], _period_s(time_s), max_gap_s)
    return np.column_stack([rows[starts], rows[stops - 1] + 1])


def window_batches(
    samples: Floats,
    time_s: Floats | None = None,
    *,
    window_s: float = WINDOW_S,
    step_s: float = WINDOW_S,
    thresholds: Thresholds = SMALL,
    max_gap_s: float = MAX_GAP_S,
) -> Iterator[tuple[Floats, Ints]]:
    """Windows (n, length, channels) of thrust rows, and the row at which each ends, about a megabyte at a time.

    A window lies inside one phase. The first ends `window_s` of thrust into the phase, the others every `step_s`.
    There is always a batch, if only an empty one.
    """
    samples = as_channels(samples, "samples", "rows")
    time_s = _checked_time(time_s, len(samples))
    if not (0 < window_s < np.inf and 0 < step_s < np.inf):
        raise InputError(f"window_s is {window_s} and step_s is {step_s}. Give each a positive number of seconds.")
    period_s = _period_s(time_s)
    length, step = round(window_s / period_s), max(1, round(step_s / period_s))
    if length < 2:
        raise InputError(
            f"time_s: rows are {period_s:g} s apart, too few for a window of {window_s:g} s. "
            f"Set window_s to {2 * period_s:g} or more."
        )
    rows = np.flatnonzero(thrust_mask(samples, time_s, thresholds))
    if not len(rows) and len(samples):
        _refuse_empty_channel(samples)
    starts, stops = _runs(time_s[rows], period_s, max_gap_s)
    ends = np.concatenate([rows[:0], *(np.arange(a + length - 1, b, step) for a, b in zip(starts, stops, strict=True))])
    size = max(1, _BATCH_VALUES // (length * samples.shape[1]))
    for first in range(0, max(1, len(ends)), size):
        picked = rows[ends[first : first + size, None] + np.arange(1 - length, 1)]
        yield samples[picked], picked[:, -1].copy()


def _checked_time(time_s: Floats | None, rows: int) -> Floats:
    if time_s is None:
        return np.arange(rows, dtype=np.float64)
    if np.asarray(time_s).dtype.kind in "mM":
        raise InputError("time_s: these are dates or durations. Give plain numbers of seconds.")
    time_s = np.asarray(time_s, dtype=np.float64)
    if time_s.shape != (rows,):
        raise InputError(f"time_s: the shape is {time_s.shape}. Give one time for each of the {rows} rows.")
    good = np.isfinite(time_s)
    good[1:] &= time_s[1:] > time_s[:-1]
    if not good.all():
        raise InputError(
            f"time_s, row {good.argmin()}: the time is missing, or not after the one before. "
            "Sort the log by time, and drop repeated and undated rows."
        )
    return time_s


def _period_s(time_s: Floats) -> float:
    """The logger's step, read from the opening rows so that later ones cannot change earlier windows."""
    steps = np.diff(time_s)
    if not len(steps):
        return 1.0
    period_s = float(np.median(steps[:_PERIOD_STEPS]))
    odd = (steps > 1.5 * period_s) | (steps < period_s / 1.5)
    share = odd[: len(odd) - len(odd) % _PERIOD_STEPS].reshape(-1, _PERIOD_STEPS).mean(axis=1)
    if (changed := np.flatnonzero(share > 0.9)).size:
        raise InputError(
            f"time_s, near row {changed[0] * _PERIOD_STEPS}: rows are no longer {period_s:g} s apart. "
            "Resample the log to one rate, or pass each part on its own."
        )
    return period_s


def _runs(thrust_time_s: Floats, period_s: float, max_gap_s: float) -> tuple[Ints, Ints]:
    """Where each phase starts and stops, counted in thrust rows."""
    steps = np.diff(thrust_time_s, prepend=-np.inf, append=np.inf)
    edges = np.flatnonzero(steps > max(max_gap_s, 1.5 * period_s))
    return edges[:-1], edges[1:]


def _refuse_empty_channel(samples: Floats) -> None:
    empty = ~np.isfinite(samples).any(axis=0)
    if empty.any() and not empty.all():
        raise InputError(
            f"samples: {channel_name(int(empty.argmax()))} is missing in every row. "
            "Fill it in, with 0 for a dead motor."
        )


@compiled
def _thrusting(
    samples: Floats, time_s: Floats, speed_rpm: float, force_kn: float, torque_knm: float, rate_m_h: float
) -> Bools:
    mask = np.zeros(len(samples), dtype=np.bool_)
    first, total = 0, 0.0
    for row in range(len(samples)):
        loaded = (
            abs(samples[row, SPEED]) > speed_rpm
            and abs(samples[row, FORCE]) > force_kn
            and abs(samples[row, TORQUE]) > torque_knm
        )
        if not (loaded and finite(samples[row].sum())):
            first, total = row + 1, 0.0
            continue
        total += samples[row, RATE]
        while time_s[row] - time_s[first] >= _RATE_SPAN_S:
            total -= samples[first, RATE]
            first += 1
        mask[row] = total > rate_m_h * (row + 1 - first)
    return mask
