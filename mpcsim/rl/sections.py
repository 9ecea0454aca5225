"""What a learner practises on: short sections of one scenario, supervised, with the shaped reward."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from mpcsim.arrays import Bools, Floats
from mpcsim.control import make_controller
from mpcsim.env import ReamingVectorEnv
from mpcsim.rl.options import TrainingOptions
from mpcsim.rl.policy import BASE_FIELDS, INPUT_FIELDS, policy_inputs
from mpcsim.rl.residual import corrected
from mpcsim.rl.reward import shaped_rewards, wrecked
from mpcsim.rl.supervised import SupervisedVector
from mpcsim.scenario import Scenario
from mpcsim.supervisor.base import Supervisor

# A section begins with a count of zero on cutters of any age, so a policy would misread a whole raise's count.
_UNSEEN = ("since_change",)


class Outcome(NamedTuple):
    inputs: Floats
    """For the next action. Where a section has ended, they are the next section's first."""
    last_inputs: Floats
    """The same, before any new section began."""
    rewards: Floats
    ended: Bools
    wrecked: Bools
    """Any other ending is only where the section was cut off, and the raise would go on."""


class Sections:
    """`count` sections at once, each replaced as it ends."""

    def __init__(
        self, scenario: Scenario, supervisor: Supervisor, count: int, options: TrainingOptions, residual_on: str | None
    ) -> None:
        self.scenario, self.count, self._options = scenario, count, options
        plant = ReamingVectorEnv(
            count, scenario, None, options.section_m, AutoresetMode.DISABLED, options.section_steps
        )
        self.env = SupervisedVector(plant, supervisor)
        self._bases = [make_controller(residual_on, scenario) for _ in range(count)] if residual_on else []
        self._base_actions, self._prices = np.zeros((count, 2), np.float32), np.zeros(count)
        self.fields = tuple(name for name in INPUT_FIELDS if name not in _UNSEEN + (() if residual_on else BASE_FIELDS))
        self._columns = [INPUT_FIELDS.index(name) for name in self.fields]

    def reset(self, seed: int | None, chosen: Bools | None = None) -> Floats:
        chosen = np.ones(self.count, bool) if chosen is None else chosen
        observations, infos = self.env.reset(seed=seed, options={"reset_mask": chosen})
        for i in np.flatnonzero(chosen).tolist() if self._bases else ():
            self._bases[i].reset()
        return self._inputs(observations, infos)

    def step(self, actions: Floats) -> Outcome:
        fleet, options = self.env.fleet, self._options
        if self._bases:
            actions = corrected(self._base_actions, actions, options.residual_scale)
        before = fleet.states.view(np.uint8).copy().view(fleet.states.dtype)  # a copy field by field is slow
        observations, _, terminated, truncated, infos = self.env.step(actions)
        rewards = shaped_rewards(fleet.c, before, fleet.states, self._prices, options)
        last_inputs, ended, lost = self._inputs(observations, infos), terminated | truncated, wrecked(fleet.states)
        return Outcome(self.reset(None, ended) if ended.any() else last_inputs, last_inputs, rewards, ended, lost)

    def _inputs(self, observations: Floats, infos: dict[str, Any]) -> Floats:
        self._prices = infos["wear_price"]
        for i in np.flatnonzero(infos["_samples"]).tolist() if self._bases else ():
            info = {key: infos[key][i] for key in ("samples", "time_s", "stalled", "wear_price", "supervising")}
            self._base_actions[i] = self._bases[i].act(observations[i], info)
        return policy_inputs(self.scenario, observations, infos, self._base_actions)[:, self._columns]
