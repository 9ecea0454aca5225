"""Each physical law, once. They take floats, arrays or CasADi symbols, and compiled code inlines them.

`c` holds the scenario's constants (see `constants.py`). A name ending in 0 is the local rock's operating point.
"""

import math

import numpy as np

from mpcsim.arrays import Record, Value
from mpcsim.jit import jitable

RAD_S_PER_RPM = math.pi / 30


@jitable
def penetration_mm(c: Record, force_kn: Value, force0_kn: Value, penetration0_mm: Value, wear: Value) -> Value:
    """Advance per revolution: a power of force (published form) that saturates at the insert height (assumed)."""
    drive = (force_kn / (force0_kn * (1 + c.blunting * wear))) ** c.exponent
    return penetration0_mm * drive / (1 + (drive - 1) * penetration0_mm / c.max_penetration_mm)


@jitable
def weakening(c: Record, speed_rpm: Value) -> Value:
    """The rise of torque towards a standstill (Stribeck's form)."""
    return 1 + c.weakening * np.exp(-speed_rpm / c.weakening_rpm)


@jitable
def torque_ratio(c: Record, force_ratio: Value, penetration_ratio: Value, weakening_ratio: Value) -> Value:
    """Torque over the operating point's. The rolling force of a disc grows with the root of its penetration."""
    return force_ratio * (c.rolling_share * np.sqrt(penetration_ratio) + 1 - c.rolling_share) * weakening_ratio


@jitable
def rate_m_h(penetration_mm: Value, speed_rpm: Value) -> Value:
    return 0.06 * penetration_mm * speed_rpm


@jitable
def specific_energy_kwh_m3(c: Record, torque_knm: Value, force_kn: Value, penetration_mm: Value) -> Value:
    """Eq. 21, solved for the energy."""
    return (2000 * math.pi * torque_knm / penetration_mm + force_kn) / (3600 * c.area_m2)


@jitable
def rotary_power_kw(torque_knm: Value, speed_rpm: Value) -> Value:
    return torque_knm * speed_rpm * RAD_S_PER_RPM


@jitable
def supply_power_kw(c: Record, rotary_kw: Value, pull_kn: Value, rate_m_h: Value) -> Value:
    return c.idle_power_kw + (rotary_kw + pull_kn * rate_m_h / 3600) / c.efficiency


@jitable
def string_length_m(c: Record, depth_m: Value) -> Value:
    return c.standoff_m + (1 - c.fixed_length) * depth_m


@jitable
def pull_kn(c: Record, force_kn: Value, depth_m: Value) -> Value:
    """Eq. 20, solved for the rig's pull."""
    return c.pull_factor * (force_kn + c.head_drag_kn + c.rod_weight_kn_m * (1 - c.fixed_length) * depth_m)


@jitable
def force_cap_kn(c: Record, depth_m: Value) -> Value:
    """The net force at which the pull reaches its limit."""
    return (c.pull_limit_kn - pull_kn(c, 0.0, depth_m)) / c.pull_factor


@jitable
def pressure_bar(c: Record, pull_kn: Value) -> Value:
    return pull_kn / (100 * c.cylinder_area_m2)


@jitable
def rod_stress_mpa(c: Record, pull_kn: Value, torque_knm: Value) -> Value:
    """Von Mises stress in the top rod, from tension and torsion."""
    return np.sqrt((pull_kn / c.rod_area_m2) ** 2 + 3 * (torque_knm / c.rod_section_m3) ** 2) / 1000


@jitable
def torsional_impedance_knm_rpm(c: Record, depth_m: Value) -> Value:
    """The root of the string's stiffness times the inertia that swings on it."""
    length_m = string_length_m(c, depth_m)
    inertia_t_m2 = c.head_inertia_t_m2 + c.rod_inertia_t_m * length_m / 3
    return np.sqrt(c.rod_rigidity_knm2 / length_m * inertia_t_m2) * RAD_S_PER_RPM


@jitable
def stick_slip_onset_rpm(c: Record, torque_knm: Value, impedance_knm_rpm: Value) -> Value:
    """Below this speed, torque falls with speed faster than damping rises, and steady rotation is unstable."""
    slope_knm_rpm = torque_knm * c.weakening / c.weakening_rpm
    return c.weakening_rpm * np.log(np.fmax(slope_knm_rpm / (2 * c.damping_ratio * impedance_knm_rpm), 1.0))


@jitable
def stick_slip_release_rpm(c: Record, torque_knm: Value, impedance_knm_rpm: Value) -> Value:
    """Once it has begun, the head sticks again on each swing up to this speed (the lightly damped limit)."""
    return c.weakening * torque_knm / (impedance_knm_rpm * np.sqrt(4 * math.pi * c.damping_ratio))


@jitable
def wear_per_m_rolled(c: Record, load_kn: Value, cai: Value) -> Value:
    """Abrasion (Archard's form) and bearing fatigue (the 10/3 power of roller bearings), on a cool cutter."""
    return (cai * (load_kn / 100) / c.abrasion_km + (load_kn / 250) ** (10 / 3) / c.fatigue_km) / 1000


@jitable
def wear_per_h(c: Record, per_m_rolled: Value, speed_rpm: Value, radius_m: Value) -> Value:
    """Wear of a cutter at `radius_m`. Fast rolling heats it."""
    rolling_m_s = speed_rpm * RAD_S_PER_RPM * radius_m
    return 3600 * rolling_m_s * per_m_rolled * (1 + (rolling_m_s / c.heating_m_s) ** 2)


@jitable
def rim_wear_per_h(c: Record, force_kn: Value, speed_rpm: Value, cai: Value) -> Value:
    """Wear of the outermost cutter of a sound head."""
    return wear_per_h(c, wear_per_m_rolled(c, force_kn / c.cutters, cai), speed_rpm, c.diameter_m / 2)


@jitable
def blockiness(rqd: Value) -> Value:
    """0 in intact rock, 1 at RQD 50."""
    return ((100 - rqd) / 50) ** 2


@jitable
def torque_roughness(c: Record, blockiness: Value) -> Value:
    return c.roughness * (1 + 2 * np.sqrt(blockiness))


@jitable
def bounces_per_m(c: Record, force_ratio: Value, blockiness: Value) -> Value:
    return c.bounces_per_m * blockiness * force_ratio


@jitable
def breaks_per_m(c: Record, force_kn: Value, blockiness: Value) -> Value:
    return c.breaks_per_m * blockiness * (force_kn / (c.cutters * c.cutter_limit_kn)) ** 3


@jitable
def trip_h(c: Record, reamed_m: Value) -> Value:
    """A cutter change lowers the reamer through all that has been reamed."""
    return c.trip_h + c.trip_h_per_m * reamed_m
