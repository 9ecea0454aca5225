"""A scenario flattened into the numbers that the laws and the compiled step read."""

import math
from functools import cache
from types import SimpleNamespace

import numpy as np

from mpcsim.arrays import Record
from mpcsim.plant import laws
from mpcsim.scenario import Scenario
from mpcsim.scenario.equations import reamed_area_m2

_TABLES = ("raise_", "rig", "head", "string", "cutting", "wear", "faults", "ground", "sensors", "prices", "truth")

ROCK_FIELDS = ("force0_kn", "torque0_knm", "penetration0_mm", "speed0_rpm", "cai", "blockiness")
ROCK = np.dtype([(name, float) for name in ROCK_FIELDS])
LAYER = np.dtype([("from_m", float), ("to_m", float), *ROCK.descr])


def constants(scenario: Scenario) -> SimpleNamespace:
    """Every setting by its bare name, with `truth` applied, and what follows from them."""
    settings = {
        name: float(value) for table in _TABLES for name, value in getattr(scenario, table) if value is not None
    }
    c = SimpleNamespace(**settings)
    c.cutters = float(scenario.cutters)
    c.period_s = float(scenario.control_period_s)
    c.top_m, c.bottom_m, c.length_m = scenario.top_m, scenario.bottom_m, scenario.length_m
    c.area_m2 = reamed_area_m2(c.diameter_m, c.pilot_m)
    c.head_drag_kn, c.rod_weight_kn_m = scenario.head_drag_kn, scenario.rod_weight_kn_m
    c.force_limit_kn = min(c.cutters * c.cutter_limit_kn, laws.force_cap_kn(c, c.top_m))
    c.rate_limit_m_h = laws.rate_m_h(scenario.cutting.max_penetration_mm, c.speed_limit_rpm)

    outer_m, inner_m = c.rod_outer_mm / 1000, c.rod_inner_mm / 1000
    polar_m4 = math.pi / 32 * (outer_m**4 - inner_m**4)
    c.rod_area_m2 = math.pi / 4 * (outer_m**2 - inner_m**2)
    c.rod_section_m3 = 2 * polar_m4 / outer_m
    c.rod_rigidity_knm2 = c.shear_modulus_gpa * 1e6 * polar_m4
    c.rod_inertia_t_m = c.rod_mass_kg_m / 1000 * polar_m4 / c.rod_area_m2
    c.head_inertia_t_m2 = c.head_mass_t * c.diameter_m**2 / 8

    c.speed_gain, c.force_gain, c.stall_gain = (
        -math.expm1(-1 / s) for s in (c.speed_lag_s, c.force_lag_s, c.stall_lag_s)
    )
    hours_per_m, wear_per_m = _at_operating_points(scenario, c)
    c.time_limit_s = 3600 * (scenario.time_limit_h or 1000 + 10 * hours_per_m * c.length_m)
    # Twice what the paper's setpoints cost, so that reaming pays at any sensible setpoint.
    set_and_trip = c.cutter_set + c.rig_per_h * laws.trip_h(c, c.length_m / 2)
    c.value_per_m = 2 * (c.rig_per_h * hours_per_m + set_and_trip * wear_per_m)
    return c


def _at_operating_points(scenario: Scenario, c: SimpleNamespace) -> tuple[float, float]:
    layers = layer_table(scenario).view(np.recarray)
    hours = (layers.to_m - layers.from_m) / laws.rate_m_h(layers.penetration0_mm, layers.speed0_rpm)
    wear = hours * laws.rim_wear_per_h(c, layers.force0_kn, layers.speed0_rpm, layers.cai)
    return hours.sum() / c.length_m + c.rod_change_min / 60 / c.rod_length_m, wear.sum() / c.length_m


def as_record(c: SimpleNamespace) -> Record:
    """The constants as a one-row structured array, for compiled code."""
    names = tuple(sorted(vars(c)))
    return np.array([tuple(getattr(c, name) for name in names)], dtype=_floats_named(names))


@cache
def _floats_named(names: tuple[str, ...]) -> Record:
    """At each call, Numba compares a dtype field by field unless it is the very object that it saw first."""
    return np.dtype([(name, float) for name in names])


def layer_table(scenario: Scenario) -> Record:
    """The surveyed layers from the top down, each with its operating point."""
    points = [scenario.operating_point(layer) for layer in scenario.geology]
    rows = [
        (r.from_m, r.to_m, p.force_kn, p.torque_knm, p.penetration_mm, p.speed_rpm, r.cai, laws.blockiness(r.rqd))
        for r, p in zip(scenario.geology, points, strict=True)
    ]
    return np.array(rows, dtype=LAYER)
