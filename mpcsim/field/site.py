"""A log set against a scenario: where its rows lie, and whether that rig could have made it."""

import math
import re
from typing import Any

import numpy as np

from mpcsim.arrays import Floats, Ints
from mpcsim.errors import InputError
from mpcsim.field.log import Log
from mpcsim.field.track import Duty, Track
from mpcsim.plant import laws
from mpcsim.plant.channels import FORCE
from mpcsim.plant.constants import constants
from mpcsim.scenario import Scenario

_SLACK_M = 1.0
_HIGH = 0.99  # the quantile that stands for the most that a rig gave, spikes aside
_OVERLOAD = 1.1
_GROSS_OR_NET = "Give --pull if the force includes the weight of string and head, and --no-pull if it does not."


def surveyed_depths_m(track: Track, scenario: Scenario) -> Floats | None:
    """Each row's depth, if the log lies in the scenario's raise. A position that rises is the length reamed."""
    if track.position_m is None or track.advance_m is None:
        return None
    (first_m, sign), length_m = track.position_m, track.advance_m[-1]
    first_m = scenario.bottom_m - first_m if sign > 0 else first_m
    if first_m > scenario.bottom_m + _SLACK_M or first_m - length_m < scenario.top_m - _SLACK_M:
        return None
    return np.asarray(np.clip(first_m - track.advance_m, scenario.top_m, scenario.bottom_m))


def layer_indices(scenario: Scenario, depths_m: Floats) -> Ints:
    return np.searchsorted([layer.to_m for layer in scenario.geology[:-1]], depths_m)


def thickest_layer(scenario: Scenario) -> int:
    return int(np.argmax([layer.to_m - layer.from_m for layer in scenario.geology]))


def weight_kn(scenario: Scenario, depths_m: Floats | float) -> Floats:
    """What string and head add to the pull."""
    c = constants(scenario)
    return np.asarray(laws.pull_kn(c, -c.friction_kn, depths_m))


def check_offset(scenario: Scenario, friction_kn: float, duty: Duty, depths_m: Floats) -> None:
    """Refuse a fitted friction that may be the string's weight, where counting that twice would matter."""
    hanging_kn = float(weight_kn(scenario, depths_m).mean())
    if 0.1 * np.median(duty.force_kn) < hanging_kn < 1.2 * (friction_kn - scenario.rig.friction_kn):
        raise InputError(
            f"The logged force has an offset of {friction_kn:,.0f} kN, and string and head weigh {hanging_kn:,.0f} kN. "
            + _GROSS_OR_NET
        )


def take_off_weights(track: Track, log: Log, scenario: Scenario, pull: bool | None) -> None:
    """Turn a logged `pull` into force (Eq. 20), in place. Friction stays in."""
    named_so = re.search(r"(?i)^(?!.*\bnet).*(pull|hook|gross)", log.force_header)
    if pull is None and named_so and weight_kn(scenario, scenario.bottom_m):
        raise InputError(f"The force is logged as {log.force_header!r}, which may be gross or net. {_GROSS_OR_NET}")
    if not pull:
        return
    c, depths_m = constants(scenario), surveyed_depths_m(track, scenario)
    if depths_m is None and c.rod_weight_kn_m and not c.fixed_length:
        raise InputError(
            f"The string's weight needs the depth, which should fall within {c.bottom_m:g}–{c.top_m:g} m. "
            "Map position=COLUMN, and give the raise's scenario or geology."
        )
    take_off(track, weight_kn(scenario, 0.0 if depths_m is None else depths_m))
    track.samples[:, FORCE] /= c.pull_factor


def take_off(track: Track, force_kn: Floats | float) -> None:
    """Lower the logged force, in place. Rows that are left with none no longer count as cutting."""
    track.samples[:, FORCE] = np.maximum(track.samples[:, FORCE] - force_kn, 0.0)
    track.thrusting[track.samples[:, FORCE] <= 0] = False
    if not track.thrusting.any():
        raise InputError("No force is left once weight and friction are taken off. Check the scenario and the units.")


def outgrown(scenario: Scenario, duty: Duty, depths_m: Floats | float) -> dict[str, Any]:
    """New values for the settings that the logged duty is well past: that rig cannot have made this log."""
    c = constants(scenario)
    speed_rpm, force_kn, torque_knm = (float(np.quantile(values, _HIGH)) for values in duty[:3])
    power_kw = float(np.quantile(laws.rotary_power_kw(duty.torque_knm, duty.speed_rpm), _HIGH))
    pull_kn = float(np.quantile(laws.pull_kn(c, duty.force_kn - c.friction_kn, depths_m), _HIGH))
    logged = {
        "torque_limit_knm": torque_knm,
        "power_limit_kw": power_kw,
        "pull_limit_kn": pull_kn,
        "speed_limit_rpm": min(speed_rpm, 60),
    }
    changes: dict[str, Any] = {
        f"rig.{name}": math.ceil(value) for name, value in logged.items() if value > _OVERLOAD * getattr(c, name)
    }
    if force_kn - c.friction_kn > _OVERLOAD * c.cutters * c.cutter_limit_kn:
        changes["head.cutters"] = min(math.ceil(force_kn / c.cutter_limit_kn), 200)
    # Nothing stops a rig from passing the allowed stress, short of a broken rod.
    if (stress := laws.rod_stress_mpa(c, pull_kn, torque_knm) / c.stress_limit_mpa) > c.break_ratio:
        changes["string.rod_outer_mm"] = math.ceil(c.rod_outer_mm * math.sqrt(stress))
    return changes
