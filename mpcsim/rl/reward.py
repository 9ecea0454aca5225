"""The reward that `mpcsim train` learns from. It reads the plant's books; the policy does not."""

import numpy as np

from mpcsim.arrays import Bools, Floats, Record
from mpcsim.control import economics
from mpcsim.plant import laws
from mpcsim.plant.state import FINISHED, TIME_LIMIT
from mpcsim.rl.options import TrainingOptions


def wrecked(states: Record) -> Bools:
    return (states["ending"] > FINISHED) & (states["ending"] < TIME_LIMIT)  # type: ignore[no-any-return]


def shaped_rewards(c: Record, before: Record, after: Record, wear_prices: Floats, options: TrainingOptions) -> Floats:
    """About minus the logarithm of each period's cost per metre, less its stall as a share of that cost.

    The rock lies where it lies, so a raise is cheapest when each metre is. The lumps that a setpoint does not time are
    smoothed: rod changes drop out, trips come in through the supervisor's price for wear, and broken cutters at their
    expected cost.
    """
    hours, advance_m = after["running_s"] / 3600, after["reamed_m"] - before["reamed_m"]
    duty = economics.Duty(
        after["speed_rpm"], after["force_kn"], None, after["torque_knm"], c.bottom_m - after["reamed_m"]
    )
    rotary_kw = laws.rotary_power_kw(duty.torque_knm, duty.speed_rpm)
    power_kw = laws.supply_power_kw(c, rotary_kw, laws.pull_kn(c, duty.force_kn, duty.depth_m), after["rate_m_h"])
    worn = after["wear"] - before["wear"] * (after["cutter_changes"] == before["cutter_changes"])
    cost = (c.rig_per_h + c.energy_per_kwh * power_kw) * hours + wear_prices * worn
    cost += advance_m * economics.breakage_cost_per_m(c, duty, before["blockiness"])

    whole_period_cost = cost * c.period_s / after["running_s"]
    penalty = (after["cost_stalls"] - before["cost_stalls"]) / whole_period_cost
    penalty += options.violation_penalty * (after["violated"] > 0)
    penalty = np.where(wrecked(after), options.most_penalty, np.minimum(penalty, options.most_penalty))
    # The 1 bounds the reward of a period that gains nothing, as after a stop.
    return np.asarray(np.log1p(c.value_per_m * advance_m / cost) - penalty)
