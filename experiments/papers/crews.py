"""Raises reamed by hand, by crews whose habits are all assumed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Bools, Floats
from mpcsim.control.steady import best_setpoints
from mpcsim.env import observation as seen
from mpcsim.env.fleet import Fleet
from mpcsim.plant import laws
from mpcsim.plant.ground import survey_profile
from mpcsim.plant.state import RUNNING
from mpcsim.scenario import Scenario

PERIOD_S = 30

_SHIFT_PERIODS = 8 * 3600 // PERIOD_S
_HABITS = ((0.7, 0.8), (1.2, 1.05))  # least and most speed and force, over the cheapest for the surveyed rock
_EASE_OFF_LOAD = 0.9  # of the torque or power limit
_UNLOADED_PERIODS = 4
_PLACES = 200


class Period(NamedTuple):
    """Thirty seconds of every raise."""

    observations: Floats
    samples: Floats
    steady: Bools
    """Neither stopped nor unloaded, now or in the minute before."""


class Crews:
    """One raise for each seed. Each shift's operator has a habit, eases off near the limits and answers bouncing."""

    def __init__(self, scenario: Scenario, seeds: Sequence[int], section_m: float | None = None) -> None:
        self.fleet = fleet = Fleet(scenario.changed({"control_period_s": PERIOD_S}), len(seeds), section_m)
        self.rngs = [np.random.default_rng(seed) for seed in seeds]
        for index, rng in enumerate(self.rngs):
            fleet.begin(index, rng)
        c = fleet.c
        depths_m = c.bottom_m - (np.arange(_PLACES) + 0.5) * c.length_m / _PLACES
        best = best_setpoints(c, survey_profile(c, fleet.layers, depths_m), depths_m, np.array([c.cutter_set]), 0.0)
        self._usual = np.column_stack([best.speed_rpm[0] / c.speed_limit_rpm, best.force_kn[0] / c.force_limit_kn])

    def __iter__(self) -> Iterator[Period]:
        c, states, count = self.fleet.c, self.fleet.states, len(self.rngs)
        easing, unloading, calm, period = np.ones(count), np.zeros(count, int), np.zeros(count, int), 0
        while (states["ending"] == RUNNING).any():
            if period % _SHIFT_PERIODS == 0:
                habits = np.array([rng.uniform(*_HABITS) for rng in self.rngs])
            places = np.minimum(states["reamed_m"] / c.length_m * _PLACES, _PLACES - 1).astype(int)
            shares = self._usual[places] * habits
            shares[:, 1] *= np.where(unloading > 0, 0.05, easing)
            began_s, was_bouncing = states["time_s"].copy(), states["bouncing"] > 0
            observations, samples, _ = self.fleet.step(2 * shares - 1)

            calm = np.where((states["time_s"] - began_s == PERIOD_S) & (unloading == 0), calm + 1, 0)
            noticed = was_bouncing & (states["bouncing"] > 0)
            unloading = np.where(unloading > 0, unloading - 1, _UNLOADED_PERIODS * noticed)
            torque, speed_rpm = observations[:, seen.TORQUE], observations[:, seen.SPEED] * c.speed_limit_rpm
            load = np.maximum(torque, laws.rotary_power_kw(torque * c.torque_limit_knm, speed_rpm) / c.power_limit_kw)
            easing = np.clip(easing * (1 + 0.2 * np.minimum(_EASE_OFF_LOAD - load, 0.1)), 0.3, 1.0)
            period += 1
            yield Period(observations, samples, calm > 2)
