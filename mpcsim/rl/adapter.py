"""Sections of any number of scenarios, as one Stable-Baselines3 `VecEnv`."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from mpcsim.arrays import Floats
from mpcsim.env.fleet import Fleet
from mpcsim.env.observation import OBSERVATION_BOUND
from mpcsim.rl.sections import Outcome, Sections
from mpcsim.seeds import TRAINING_SEEDS

_SEEDS_PER_RUN = 2**16  # more than there can be sections at once
_FIRST_SEED = TRAINING_SEEDS[len(TRAINING_SEEDS) // 2]  # the monitors train on the first few


class SectionsVecEnv(VecEnv):
    """Resets in the same step, as Stable-Baselines3 expects. Whatever its seed, the ground is from `TRAINING_SEEDS`."""

    render_mode = None

    def __init__(self, groups: Sequence[Sections]) -> None:
        self.groups, self.observation_fields = groups, groups[0].fields
        self._starts = np.cumsum([0, *(group.count for group in groups)]).tolist()
        observations = gym.spaces.Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, (len(groups[0].fields),), np.float32)
        super().__init__(self._starts[-1], observations, Fleet.spaces()[1])

    def reset(self) -> Floats:
        first = _FIRST_SEED + _SEEDS_PER_RUN * ((self._seeds[0] or 0) % 2**16)
        return np.concatenate([group.reset(first + at) for group, at in zip(self.groups, self._starts, strict=False)])

    def step_async(self, actions: Floats) -> None:
        self._actions = np.split(actions, self._starts[1:-1])

    def step_wait(self) -> VecEnvStepReturn:
        parts = [group.step(actions) for group, actions in zip(self.groups, self._actions, strict=True)]
        outcome = Outcome(*map(np.concatenate, zip(*parts, strict=True)))
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for i in np.flatnonzero(outcome.ended).tolist():
            infos[i] = {"terminal_observation": outcome.last_inputs[i], "TimeLimit.truncated": not outcome.wrecked[i]}
        return outcome.inputs, outcome.rewards.astype(np.float32), outcome.ended, infos

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise NotImplementedError("The sections share one compiled step, and have no attributes of their own.")

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("The sections share one compiled step, and have no methods of their own.")

    def env_is_wrapped(self, wrapper_class: type[gym.Wrapper[Any, Any, Any, Any]], indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
