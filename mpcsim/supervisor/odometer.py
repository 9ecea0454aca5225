"""The rival to the cutter plan: change by distance, or when a cutter has plainly failed."""

from typing import Any

import numpy as np
from pydantic import Field

from mpcsim.arrays import Floats
from mpcsim.control.steady import best_setpoints
from mpcsim.plant.channels import TORQUE
from mpcsim.plant.constants import constants, layer_table
from mpcsim.scenario import Scenario
from mpcsim.supervisor.base import Call
from mpcsim.supervisor.planning import MonitorOptions, Watchful
from mpcsim.supervisor.wear import load_ripple


class OdometerOptions(MonitorOptions):
    interval_m: float | None = Field(None, gt=0)
    """Metres on one set. By default, 80% of the life that the survey suggests."""
    finish_m: float = Field(5, ge=0)
    """No change with less than this to go."""
    ripple_limit: float = Field(0.1, gt=0, le=1)
    """Also change when the load swings by this share once a revolution, twice running: a cutter has failed."""
    price_ratio: float = Field(1, ge=0, le=20)
    """The controller's price for wear, over the price of a set."""


class Odometer(Watchful):
    """Calls faults as `learned` does, so that the two differ only in when they change cutters."""

    Options = OdometerOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario)
        self.options = OdometerOptions.parse(options, "odometer")
        self._load_monitors(self.options)
        self.interval_m = self.options.interval_m or 0.8 * surveyed_life_m(scenario)

    def reset(self, observation: Floats, initial_wear: float) -> None:
        super().reset(observation, initial_wear)
        self.wear_price *= self.options.price_ratio
        self._due_m, self._ripple = self.interval_m * (1 - initial_wear), 0.0

    def _review_cutters(self, samples: Floats, steady: bool) -> Call | None:
        rig, window, before = self.scenario.rig, samples[samples[:, TORQUE] > 0], self._ripple
        if steady and len(window) > len(samples) / 2:
            self._ripple = load_ripple(window, 1.0, rig.rated_current_a * rig.idle_current_share)
        else:
            before = 0.0
        if self.scenario.length_m - self.reamed_m < self.options.finish_m:
            return None
        calls = (
            Call(self.since_change_m, self._due_m, "the set has run its distance"),
            Call(min(before, self._ripple), self.options.ripple_limit, "the head is out of balance"),
        )
        call = next((call for call in calls if call.score > call.threshold), None)
        if call is not None:
            self._due_m, self._ripple = self.interval_m, 0.0
        return call


def surveyed_life_m(scenario: Scenario) -> float:
    """Metres from one set, at the best setpoints for the survey."""
    c, layers = constants(scenario), layer_table(scenario)
    best = best_setpoints(c, layers, layers["to_m"], np.array([c.cutter_set]), 0.33)
    return float(1 / np.average(best.wear_per_m[0], weights=layers["to_m"] - layers["from_m"]))
