"""Any number of raises of one scenario, behind the one compiled step that every environment uses."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box

from mpcsim.arrays import Floats, Ints, Record
from mpcsim.env.observation import OBSERVATION_BOUND, OBSERVATION_FIELDS, observe, to_setpoint
from mpcsim.errors import InputError
from mpcsim.jit import compiled, finite
from mpcsim.plant.channels import CURRENTS
from mpcsim.plant.constants import as_record, constants, layer_table
from mpcsim.plant.cutters import break_cutter
from mpcsim.plant.state import CUTTER, RUNNING, STATE
from mpcsim.plant.step import advance, begin, total_cost
from mpcsim.scenario import Scenario

# The columns of a step's outcome.
REWARD, ENDING, TIME_S, STALLED = range(4)

MAX_RAISES = 100_000
_UNSTARTED = -1


@compiled
def _begin(
    constants: Record, layers: Record, states: Record, cutters: Record, i: int, wear: float, out: Floats
) -> None:
    begin(states[i], constants[0], layers, cutters[i], wear)
    observe(states[i], constants[0], layers, out)


@compiled
def _step(
    constants: Record,
    layers: Record,
    states: Record,
    cutters: Record,
    actions: Floats,
    observations: Floats,
    samples: Floats,
    outcomes: Floats,
) -> bool:
    """Step each running raise. With an action that is not finite, step none and return False."""
    c = constants[0]
    for i in range(len(states)):
        if states[i].ending == RUNNING and not (finite(actions[i, 0]) and finite(actions[i, 1])):
            return False
    for i in range(len(states)):
        s = states[i]
        if s.ending == RUNNING:
            s.speed_set_rpm = to_setpoint(actions[i, 0], c.speed_limit_rpm)
            s.force_set_kn = to_setpoint(actions[i, 1], c.force_limit_kn)
            reamed_m, cost = s.reamed_m, total_cost(s)
            advance(s, c, layers, cutters[i], samples[i])
            observe(s, c, layers, observations[i])
            outcomes[i, REWARD] = (c.value_per_m * (s.reamed_m - reamed_m) - total_cost(s) + cost) / c.rig_per_h
            outcomes[i, ENDING], outcomes[i, TIME_S], outcomes[i, STALLED] = s.ending, s.time_s, s.stalled
    return True


class Fleet:
    """The true state of `count` raises. Controllers and monitors never get one, except `oracle` and `ideal`."""

    def __init__(self, scenario: Scenario, count: int, section_m: float | None = None) -> None:
        if not 1 <= count <= MAX_RAISES:
            raise InputError(f"num_envs is {count}. It should be from 1 to {MAX_RAISES}.")
        if section_m is not None and not section_m > 0:
            raise InputError(f"section_m is {section_m}. It should be greater than 0.")
        self.scenario, self.section_m = scenario, section_m
        self.c = constants(scenario)
        self.layers = layer_table(scenario)
        self.states = np.zeros(count, STATE)
        self.states["ending"] = _UNSTARTED
        self.cutters = np.zeros((count, scenario.cutters), CUTTER)
        self.initial_wear = np.zeros(count)
        self.sample_shape = (count, scenario.control_period_s, CURRENTS + scenario.rig.motors)
        self._record = as_record(self.c)
        self._observation_shape = (count, len(OBSERVATION_FIELDS))

    @staticmethod
    def spaces() -> tuple[Any, Any]:
        """One raise's observation space and action space."""
        observations = Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (len(OBSERVATION_FIELDS),), np.float32)
        return observations, Box(-1.0, 1.0, (2,), np.float32)

    def begin(self, index: int, rng: np.random.Generator, wear: float | None = None) -> Floats:
        """Start a new raise in new ground, and return its first observation."""
        key, start_m, end_m, usual_wear = rng.integers(2**63), 0.0, self.c.length_m, self.c.initial_wear
        if self.section_m is not None:
            length_m = min(self.section_m, self.c.length_m)
            start_m = rng.uniform(0, self.c.length_m - length_m)
            end_m, usual_wear = start_m + length_m, rng.uniform(0, 0.8)
        wear = float(usual_wear if wear is None else wear)
        self.states[index] = 0
        state = self.states[index]
        state["key"], state["start_m"], state["end_m"] = key, start_m, end_m
        self.initial_wear[index] = wear
        observation = np.zeros(len(OBSERVATION_FIELDS), np.float32)
        _begin(self._record, self.layers, self.states, self.cutters, int(index), wear, observation)
        return observation

    def step(self, actions: Floats) -> tuple[Floats, Floats, Floats]:
        """Return new observations, samples and outcomes. Raises that have ended stand still, and read zero."""
        observations = np.zeros(self._observation_shape, np.float32)
        samples = np.zeros(self.sample_shape, np.float32)
        outcomes = np.zeros((len(observations), 4))
        if not _step(self._record, self.layers, self.states, self.cutters, actions, observations, samples, outcomes):
            raise InputError("The action holds NaN or infinity. Give two finite numbers in [-1, 1]: speed, force.")
        return observations, samples, outcomes

    def as_actions(self, given: object) -> Floats:
        """A copy of the caller's actions, in the one layout that the step is compiled for."""
        count = len(self.states)
        try:
            actions = np.array(given, dtype=float, order="C", ndmin=2)
        except (TypeError, ValueError):
            actions = np.empty(0)
        if actions.shape != (count, 2):
            raise InputError(f"The action should be two numbers in [-1, 1] for each of {count} raise(s): speed, force.")
        return actions

    def change_cutters(self, which: int | Ints) -> None:
        """Order a cutter change. The trip comes at the start of the next step, whose reward pays for it."""
        if np.any(self.states["ending"][which] == _UNSTARTED):
            raise ResetNeeded("Call reset() before changing cutters.")
        self.states["change_wanted"][which] = 1

    def break_cutter(self, index: int, cutter: int) -> None:
        """Break a cutter of one raise, counting from the axis: for training and testing monitors."""
        break_cutter(self.states, self._record, self.cutters, index, cutter)
