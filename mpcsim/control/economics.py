"""What a steady setpoint costs and which limits it meets, for arrays and CasADi symbols alike."""

from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Record, Value
from mpcsim.plant import laws

# Stick-slip outlasts its cause, so keep this far above its onset.
_STICK_SLIP_CLEARANCE = 1.15

# The share of a cutter set and a trip that one broken cutter brings forward, on average (assumed).
_BREAK_SHARE = 0.4


class Duty(NamedTuple):
    """Steady reaming at one place."""

    speed_rpm: Value
    force_kn: Value
    penetration_mm: Value
    torque_knm: Value
    depth_m: Value

    @property
    def rate_m_h(self) -> Value:
        return laws.rate_m_h(self.penetration_mm, self.speed_rpm)


def steady_duty(c: Record, rock: Record, speed_rpm: Value, force_kn: Value, depth_m: Value, wear: Value) -> Duty:
    """What the cutting law gives in `rock`."""
    cut_mm = laws.penetration_mm(c, force_kn, rock.force0_kn, rock.penetration0_mm, wear)
    weakening = laws.weakening(c, speed_rpm) / laws.weakening(c, rock.speed0_rpm)
    ratio = laws.torque_ratio(c, force_kn / rock.force0_kn, cut_mm / rock.penetration0_mm, weakening)
    return Duty(speed_rpm, force_kn, cut_mm, rock.torque0_knm * ratio, depth_m)


def energy_kwh_per_m(c: Record, duty: Duty) -> Value:
    rotary_kw, pull_kn = (
        laws.rotary_power_kw(duty.torque_knm, duty.speed_rpm),
        laws.pull_kn(c, duty.force_kn, duty.depth_m),
    )
    return laws.supply_power_kw(c, rotary_kw, pull_kn, duty.rate_m_h) / duty.rate_m_h


def wear_per_m(c: Record, duty: Duty, cai: Value) -> Value:
    return laws.rim_wear_per_h(c, duty.force_kn, duty.speed_rpm, cai) / duty.rate_m_h


def breakage_cost_per_m(c: Record, duty: Duty, blockiness: Value) -> Value:
    each = c.per_cutter_failure + _BREAK_SHARE * (c.cutter_set + c.rig_per_h * laws.trip_h(c, c.length_m / 2))
    return each * laws.breaks_per_m(c, duty.force_kn, blockiness)


def limit_ratios(c: Record, duty: Duty) -> dict[str, Value]:
    """Each soft limit as a ratio that must stay under 1. Pull, cutter load and top speed bound the setpoint itself."""
    pull_kn, impedance = laws.pull_kn(c, duty.force_kn, duty.depth_m), laws.torsional_impedance_knm_rpm(c, duty.depth_m)
    onset_rpm = np.fmax(laws.stick_slip_onset_rpm(c, duty.torque_knm, impedance), 0.01)
    return {
        "torque": duty.torque_knm / c.torque_limit_knm,
        "power": laws.rotary_power_kw(duty.torque_knm, duty.speed_rpm) / c.power_limit_kw,
        "rod_stress": laws.rod_stress_mpa(c, pull_kn, duty.torque_knm) / c.stress_limit_mpa,
        "stick_slip": _STICK_SLIP_CLEARANCE * onset_rpm / duty.speed_rpm,
    }
