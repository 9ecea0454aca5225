"""One reamed raise: its summary, trace and events."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from mpcsim.arrays import Record
from mpcsim.definitions import Definition
from mpcsim.plant.state import COST_ITEMS, ENDINGS, FINISHED, HEAD_WRECKED, NO_PROGRESS, ROD_BROKEN, RUNNING
from mpcsim.scenario import Scenario
from mpcsim.version import __version__


@dataclass(frozen=True)
class Run:
    """`trace` has a row for each control period, with the plant's true values. `events` has one for each event."""

    scenario: Scenario
    controller: Definition
    supervisor: Definition
    seed: int
    summary: dict[str, Any]
    trace: pl.DataFrame
    events: pl.DataFrame
    version: str = __version__


def summarise(s: Record, c: Record, interrupted: bool) -> dict[str, Any]:
    """The plant's books, from its last state."""
    costs = {item: float(s[item]) for item in COST_ITEMS}
    length_m, ending = float(s["reamed_m"] - s["start_m"]), int(s["ending"])
    return {
        "finished": ending == FINISHED,
        "ending": "interrupted" if interrupted and ending == RUNNING else ENDINGS[ending],
        "why": _why(s, c),
        "steps": int(s["steps"]),
        "length_m": length_m,
        "duration_h": float(s["time_s"]) / 3600,
        "cost_per_m": sum(costs.values()) / max(length_m, c.position_step_m),
        "energy_kwh": float(s["energy_kwh"]),
        "cutter_changes": int(s["cutter_changes"]),
        "cutter_failures": int(s["cutter_failures"]),
        "faults": int(s["bounces"]),
        "stalls": int(s["stalls"]),
        "limit_violations": int(s["limit_violations"]),
        "final_wear": float(s["wear"]),
        "cost": sum(costs.values()),
        **costs,
    }


def _why(s: Record, c: Record) -> str:
    """Why a raise was not finished."""
    where = f"at {c.bottom_m - s['reamed_m']:.1f} m"
    if s["ending"] == FINISHED:
        return ""
    if s["ending"] == ROD_BROKEN and s["block_stalls"] >= c.stalls_to_break:
        return f"A rod broke {where}, after {s['block_stalls']} stalls against a block that nobody unloaded."
    if s["ending"] == ROD_BROKEN:
        return f"A rod broke {where} under {s['peak_torque_knm']:.0f} kN·m. Lower the force, or use stronger rods."
    if s["ending"] == HEAD_WRECKED:
        return f"The head was wrecked {where}: {s['failed']} cutters had failed, and nobody changed them."
    if s["ending"] == NO_PROGRESS:
        cause = "the drive kept stalling" if s["stalled"] else "the force or the speed was too low to cut"
        return f"The raise gained under 0.1 m in a day {where}: {cause}."
    if s["ending"] == RUNNING:
        return f"Stopped {where}."
    return f"The time limit of {c.time_limit_s / 3600:.5g} h ran out {where}. Raise time_limit_h to go on."
