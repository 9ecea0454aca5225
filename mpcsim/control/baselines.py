"""The rivals that need no model."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from mpcsim.arrays import Floats
from mpcsim.control.base import Controller
from mpcsim.control.steady import best_setpoints
from mpcsim.errors import InputError
from mpcsim.plant import laws
from mpcsim.plant.constants import constants, layer_table
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings

_START_SHARE = 0.8


class Empirical(Controller):
    """The speed of Eq. 22 and the force of Eq. 19, for the surveyed layer."""

    Options = Settings

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        reading = self.panel.read(observation)
        return self.panel.action(reading.survey_speed_rpm, reading.survey_force_kn)


class ConstantOptions(Settings):
    speed_rpm: float | None = Field(None, ge=0)
    """By default, the mean of the best speeds for the surveyed layers."""
    force_kn: float | None = Field(None, ge=0)
    """By default, a little under the least of the best forces. The rig's relief valve may give less."""


class Constant(Controller):
    """One speed and one force for the whole raise."""

    Options: ClassVar[type[ConstantOptions]] = ConstantOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario)
        self.options = self.Options.parse(options, type(self).__name__)
        self.speed_rpm, self.force_kn = self.options.speed_rpm or 0.0, self.options.force_kn or 0.0
        if None in (self.options.speed_rpm, self.options.force_kn):
            c, layers = constants(scenario), layer_table(scenario)
            best = best_setpoints(c, layers, layers["to_m"], np.array([c.cutter_set]), 0.0)
            if self.options.speed_rpm is None:
                self.speed_rpm = float(np.average(best.speed_rpm[0], weights=layers["to_m"] - layers["from_m"]))
            if self.options.force_kn is None:
                self.force_kn = 0.95 * float(best.force_kn.min())
        if self.speed_rpm > self.panel.speed_limit_rpm * (1 + 1e-9):
            raise InputError(
                f"speed_rpm is {self.speed_rpm:g}, and the rig's top speed is {self.panel.speed_limit_rpm:g}. "
                "Lower it, or raise rig.speed_limit_rpm."
            )
        self._action = self.panel.action(self.speed_rpm, self.force_kn)

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        return self._action.copy()


class PiOptions(ConstantOptions):
    torque_share: float = Field(0.9, gt=0, le=1)
    """The torque to hold, as a share of what the rig can give at this speed."""
    proportional_gain: float = Field(0.1, ge=0, le=2)
    """Relative change of force for a relative torque error."""
    integral_gain: float = Field(0.3, ge=0, le=2)
    """The same, each period."""


class Pi(Constant):
    """A constant speed, and the force that holds a torque, up to `force_kn`."""

    Options = PiOptions
    options: PiOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario, **options)
        if self.options.force_kn is None:
            self.force_kn *= 1.15  # the loop guards the torque, so the ceiling can be higher
        rig = scenario.rig
        at_full_power_knm = rig.power_limit_kw / max(laws.rotary_power_kw(1.0, self.speed_rpm), 1e-9)
        self._target_knm = self.options.torque_share * min(rig.torque_limit_knm, at_full_power_knm)
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._integral_kn = self._command_kn = _START_SHARE * self.force_kn
        self._since_change_m = 0.0

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        reading, options = self.panel.read(observation), self.options
        if reading.since_change_m < self._since_change_m:  # new cutters bite deeper
            self._integral_kn = self._command_kn = _START_SHARE * self._command_kn
        self._since_change_m = reading.since_change_m
        error = min(max(1 - reading.torque_knm / self._target_knm, -0.5), 0.5)
        # Anti-windup: hold while the force is not the one asked for, and clamp to what the rig can give.
        following = reading.force_kn > 0.93 * self._command_kn or error < 0
        if following and reading.signal > 0 and not info.get("supervising") and math.isfinite(error):
            ceiling_kn = min(self.force_kn, reading.force_cap_kn)
            self._integral_kn = min(self._integral_kn * (1 + options.integral_gain * error), ceiling_kn)
            self._command_kn = min(self._integral_kn * (1 + options.proportional_gain * error), ceiling_kn)
        return self.panel.action(self.speed_rpm, self._command_kn)
