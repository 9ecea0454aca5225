"""What the plant remembers about one raise, and the ways in which a raise ends."""

import numpy as np

from mpcsim.plant.constants import ROCK_FIELDS

COST_ITEMS = (
    "cost_time",
    "cost_energy",
    "cost_cutters_used",
    "cost_cutters_discarded",
    "cost_trips",
    "cost_stalls",
    "cost_damage",
)
COUNTS = ("steps", "cutter_changes", "cutter_failures", "bounces", "stalls", "rod_changes", "limit_violations")
LIMITS = ("torque", "power", "rod_stress", "cutter_load", "stick_slip")

RUNNING, FINISHED, ROD_BROKEN, HEAD_WRECKED, NO_PROGRESS, TIME_LIMIT = range(6)
ENDINGS = ("running", "finished", "broken rod", "wrecked head", "no progress", "time limit")

_POSITION = ("start_m", "end_m", "reamed_m", "stroke_m", "changed_at_m", "time_s", "progress_m", "progress_s")
_DRIVES = ("speed_set_rpm", "force_set_kn", "speed_now_rpm", "force_now_kn", "drive_load", "turns", "rough")
_HEAD = ("wear", "bluntness", "imbalance", "peak_share")
_BLOCK = ("jam", "jam_limit", "loose_revs", "bounce_since_s")
# True means over the last period's running seconds.
PERIOD = ("speed_rpm", "force_kn", "torque_knm", "rate_m_h", "peak_torque_knm", "running_s", "stick_slip_s")
_SENSORS = ("speed_read_rpm", "force_read_kn", "torque_read_knm", "rate_read_m_h", "torque_spread_knm", "live_s")
_FLAGS = ("key", "tick", "cell", "ending", "change_wanted", "bouncing", "block_stalls", "stick_slip", "failed")
_OUTAGES = ("outage_until", "outage_channel", "next_glitch", "glitches")

STATE = np.dtype(
    [(name, float) for name in (*_POSITION, *_DRIVES, *_HEAD, *_BLOCK, *PERIOD, *_SENSORS, *ROCK_FIELDS)]
    + [(name, float) for name in (*COST_ITEMS, "energy_kwh", "stuck_value")]
    + [(name, np.int64) for name in (*COUNTS, *_FLAGS, *_OUTAGES, "violated", "stalled")]
)

CUTTER = np.dtype([(name, float) for name in ("radius_m", "wear", "frailty", "share")] + [("failed", np.int64)])
