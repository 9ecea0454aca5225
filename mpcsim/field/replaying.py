"""Run the online surrogate over a log, and score it on the second half."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.field.bank import predict_rows
from mpcsim.field.log import Log
from mpcsim.field.track import Duty, Track
from mpcsim.learning import ELMRegressor
from mpcsim.plant import laws

PERIOD_S = 30.0
OUTPUTS = {"torque": "torque_knm", "rate": "rate_m_h"}
_LEAST_ROWS = 20


@dataclass(frozen=True)
class Replay:
    """`table` has a row for each prediction. `summary` is what `mpcsim replay --json` prints."""

    table: pl.DataFrame
    summary: dict[str, Any]


def replay(log: Log, period_s: float = PERIOD_S, progress: Callable[[float], object] | None = None) -> Replay:
    """Predict each cutting row's torque and rate from its force and speed, and only then learn from it.

    Rows that come faster than `period_s` are averaged over it, as the controller's readings are.
    """
    if not 0 <= period_s < math.inf:
        raise InputError(f"The period is {period_s} s. Give a number of seconds, or 0 to take every row as it is.")
    track = Track.of(log)
    blocks = track.blocks(track.rows_in(period_s))
    blocks = blocks[track.means(blocks).rate_m_h > 0]
    if len(blocks) < _LEAST_ROWS:
        raise InputError(f"The log has {len(blocks)} rows, or periods, of cutting. Give at least {_LEAST_ROWS}.")
    duty, half = track.means(blocks), len(blocks) // 2
    inputs, outputs = np.c_[duty.speed_rpm, duty.force_kn], np.c_[duty.penetration_mm, duty.torque_knm]
    cut_mm, torque_knm = predict_rows(inputs, outputs, progress).T
    predicted = {"torque_knm": torque_knm, "rate_m_h": laws.rate_m_h(cut_mm, duty.speed_rpm)}

    summary: dict[str, Any] = {"rows": len(log), "predicted_rows": len(blocks), "scored_rows": len(blocks) - half}
    for name, column in OUTPUTS.items():
        logged = getattr(duty, column)
        summary[name] = {}
        for prefix, guess in (("", predicted[column][half:]), ("persistence_", logged[half - 1 : -1])):
            rmse = math.sqrt(np.mean((guess - logged[half:]) ** 2))
            summary[name] |= {f"{prefix}r2": _r2(logged[half:], guess), f"{prefix}rmse": rmse}
    notes = list(track.notes)
    if idle := len(log) - int(track.thrusting.sum()):
        notes.append(f"In {idle:,} rows the head was not cutting.")
    if blocks.shape[1] > 1:
        notes.append(f"The rows were averaged in groups of {blocks.shape[1]}.")
    summary |= {"soft_sensors": _soft_sensors(duty, half), "dropped": log.dropped, "notes": notes}
    columns = {"row": blocks[:, -1] + 1, **duty._asdict(), **{f"predicted_{name}": p for name, p in predicted.items()}}
    return Replay(pl.DataFrame(columns).fill_nan(None).with_columns(scored=pl.int_range(pl.len()) >= half), summary)


def _soft_sensors(duty: Duty, half: int) -> dict[str, dict[str, float | None]]:
    """The raise paper's four ELMs: each channel from the other three, fitted to the first half."""
    table, scores = np.column_stack(duty), {}
    for column, name in enumerate(Duty._fields):
        others, target = np.delete(table, column, axis=1), table[:, column]
        model = ELMRegressor(neurons=50, random_state=0).fit(others[:half], target[:half])
        scores[name.split("_")[0]] = {"r2": _r2(target[half:], model.predict(others[half:]))}
    return scores


def _r2(logged: Floats, predicted: Floats) -> float | None:
    """None for a channel that stands still."""
    variance = float(np.var(logged))
    return 1 - float(np.mean((logged - predicted) ** 2)) / variance if variance > 1e-20 * logged[0] ** 2 else None
