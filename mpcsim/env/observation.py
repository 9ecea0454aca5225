"""The observation's fields, and conversion between the scaled vectors and the rig's units."""

from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.jit import jitable
from mpcsim.plant import laws
from mpcsim.plant.constants import constants
from mpcsim.plant.ground import layer_index
from mpcsim.plant.sensors import encoded_m
from mpcsim.scenario import Scenario

_SURVEY_FIELDS = ("force0", "torque0", "speed0", "rate0", "cai", "blockiness")
OBSERVATION_FIELDS = (
    "speed",
    "force",
    "torque",
    "rate",
    "torque_spread",
    "signal",
    "speed_set",
    "force_set",
    "force_cap",
    "progress",
    "since_change",
    "stroke",
    *(f"{name}_here" for name in _SURVEY_FIELDS),
    *(f"{name}_ahead" for name in _SURVEY_FIELDS),
)
SPEED, FORCE, TORQUE, RATE, TORQUE_SPREAD, SIGNAL, SPEED_SET, FORCE_SET, FORCE_CAP = range(9)
PROGRESS, SINCE_CHANGE, STROKE, SURVEY = range(9, 13)

LOOK_AHEAD_M = 2.0
OBSERVATION_BOUND = 10.0


@jitable
def observe(s: Record, c: Record, layers: Record, out: Floats) -> None:
    """Fill `out` from the sensors and the survey alone."""
    reamed_m = min(encoded_m(c, s.reamed_m), c.length_m)
    depth_m = c.bottom_m - reamed_m
    out[SPEED], out[FORCE] = s.speed_read_rpm / c.speed_limit_rpm, s.force_read_kn / c.force_limit_kn
    out[TORQUE], out[RATE] = s.torque_read_knm / c.torque_limit_knm, s.rate_read_m_h / c.rate_limit_m_h
    out[TORQUE_SPREAD], out[SIGNAL] = s.torque_spread_knm / c.torque_limit_knm, s.live_s / c.period_s
    out[SPEED_SET], out[FORCE_SET] = s.speed_set_rpm / c.speed_limit_rpm, s.force_set_kn / c.force_limit_kn
    out[FORCE_CAP] = min(laws.force_cap_kn(c, depth_m) / c.force_limit_kn, 1.0)
    out[PROGRESS], out[SINCE_CHANGE] = reamed_m / c.length_m, encoded_m(c, s.reamed_m - s.changed_at_m) / c.length_m
    out[STROKE] = encoded_m(c, s.stroke_m) / c.rod_length_m
    for ahead in range(2):
        layer, at = layers[layer_index(layers, depth_m - ahead * LOOK_AHEAD_M)], SURVEY + ahead * len(_SURVEY_FIELDS)
        out[at], out[at + 1] = layer.force0_kn / c.force_limit_kn, layer.torque0_knm / c.torque_limit_knm
        out[at + 2] = layer.speed0_rpm / c.speed_limit_rpm
        out[at + 3] = laws.rate_m_h(layer.penetration0_mm, layer.speed0_rpm) / c.rate_limit_m_h
        out[at + 4], out[at + 5] = layer.cai / 6, layer.blockiness / 4
    for i in range(len(out)):
        out[i] = min(max(out[i], -OBSERVATION_BOUND), OBSERVATION_BOUND)


class Reading(NamedTuple):
    """An observation in the rig's units. Means cover the period's live samples, whose share is `signal`."""

    speed_rpm: float
    force_kn: float
    torque_knm: float
    rate_m_h: float
    signal: float
    force_cap_kn: float
    depth_m: float
    survey_speed_rpm: float
    survey_force_kn: float
    since_change_m: float


class Panel:
    """A rig's control panel: reads observations, and writes actions, in rpm and kN."""

    observation_shape = (len(OBSERVATION_FIELDS),)

    def __init__(self, scenario: Scenario) -> None:
        self._c = constants(scenario.surveyed())
        self.speed_limit_rpm: float = self._c.speed_limit_rpm
        self.force_limit_kn: float = self._c.force_limit_kn

    def read(self, observation: Floats) -> Reading:
        c, o = self._c, observation.tolist()
        return Reading(
            o[SPEED] * c.speed_limit_rpm,
            o[FORCE] * c.force_limit_kn,
            o[TORQUE] * c.torque_limit_knm,
            o[RATE] * c.rate_limit_m_h,
            o[SIGNAL],
            o[FORCE_CAP] * c.force_limit_kn,
            c.bottom_m - o[PROGRESS] * c.length_m,
            o[SURVEY + 2] * c.speed_limit_rpm,
            o[SURVEY] * c.force_limit_kn,
            o[SINCE_CHANGE] * c.length_m,
        )

    def action(self, speed_rpm: float, force_kn: float) -> Floats:
        """The action that asks for this speed and net force, or for the nearest that the rig has."""
        speed, force = to_action(speed_rpm, self.speed_limit_rpm), to_action(force_kn, self.force_limit_kn)
        return np.array((speed, force), dtype=np.float32)


@jitable
def to_action(setpoint: float, limit: float) -> float:
    return min(max(2 * setpoint / limit - 1, -1.0), 1.0)


@jitable
def to_setpoint(action: float, limit: float) -> float:
    return (min(max(action, -1.0), 1.0) + 1) / 2 * limit
