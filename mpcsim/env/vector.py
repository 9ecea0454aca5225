"""The natively vectorised form of `mpcsim/Reaming-v0`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.env.fleet import ENDING, REWARD, STALLED, TIME_S, Fleet
from mpcsim.env.observation import OBSERVATION_FIELDS
from mpcsim.env.rendering import check_render_mode, draw
from mpcsim.env.single import ReamingEnv
from mpcsim.errors import InputError
from mpcsim.plant.state import ENDINGS, RUNNING, TIME_LIMIT
from mpcsim.scenario import ScenarioLike, load_scenario


class ReamingVectorEnv(VectorEnv[Floats, Floats, Any]):
    """`num_envs` raises in one compiled call. Seed for seed it equals `SyncVectorEnv` over `ReamingEnv`."""

    metadata = ReamingEnv.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    observation_fields = OBSERVATION_FIELDS

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike = "layered",
        render_mode: str | None = None,
        section_m: float | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
    ) -> None:
        self.num_envs, self.scenario = num_envs, load_scenario(scenario)
        self.fleet = Fleet(self.scenario, num_envs, section_m)
        self.single_observation_space, self.single_action_space = Fleet.spaces()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.render_mode = check_render_mode(render_mode)
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = self.metadata | {"autoreset_mode": self.autoreset_mode}
        self._max_steps = max_episode_steps
        self._rngs: dict[int, np.random.Generator] = {}
        self._observations = np.zeros((num_envs, len(OBSERVATION_FIELDS)), np.float32)
        self._ended = np.zeros(num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        count = self.num_envs
        seeds = [None] * count if seed is None else seed if isinstance(seed, Sequence) else range(seed, seed + count)
        if len(seeds) != count:
            raise InputError(f"{len(seeds)} seeds were given for {count} environments. Give one each, or one in all.")
        chosen = np.array((options or {}).get("reset_mask", np.ones(count, bool)))
        for i in np.flatnonzero(chosen).tolist():
            if seeds[i] is not None or i not in self._rngs:
                self._rngs[i] = seeding.np_random(seeds[i])[0]
        self._observations = self._observations.copy()
        self._restart(chosen)
        samples = np.zeros(self.fleet.sample_shape, np.float32)
        return self._observations.copy(), _infos(samples, np.zeros((count, 4)), chosen)

    def _restart(self, chosen: Bools) -> None:
        for i in np.flatnonzero(chosen).tolist():
            self._observations[i] = self.fleet.begin(i, self._rngs[i])
        self._ended = self._ended & ~chosen

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        waiting = self._ended
        if len(self._rngs) < self.num_envs or (self.autoreset_mode is AutoresetMode.DISABLED and waiting.any()):
            raise ResetNeeded("A raise has ended or has not begun. Call reset().")
        self._observations, samples, outcomes = self.fleet.step(self.fleet.as_actions(actions))
        endings = outcomes[:, ENDING].astype(int)
        terminated, truncated = (endings > RUNNING) & (endings < TIME_LIMIT), endings == TIME_LIMIT
        if self._max_steps is not None:
            truncated |= (self.fleet.states["steps"] >= self._max_steps) & ~waiting
            self.fleet.states["ending"][truncated & ~terminated] = TIME_LIMIT
        self._ended = ended = terminated | truncated
        rewards = outcomes[:, REWARD].copy()

        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            finals = np.full(self.num_envs, None, dtype=object)
            for i in np.flatnonzero(ended):
                finals[i] = self._observations[i].copy()
            final_infos = _infos(samples * ended[:, None, None], outcomes * ended[:, None], ended)
            samples[ended], outcomes[ended] = 0.0, 0.0
            infos = _infos(samples, outcomes, np.ones_like(ended))
            infos |= {"final_obs": finals, "_final_obs": ended, "final_info": final_infos, "_final_info": ended.copy()}
            self._restart(ended)
        else:
            infos = _infos(samples, outcomes, np.ones_like(ended))
            self._restart(waiting)
        return self._observations.copy(), rewards, terminated, truncated, infos

    def change_cutters(self, which: int | Ints) -> None:
        """Order a cutter change in the raises that `which` indexes."""
        self.fleet.change_cutters(which)

    def render(self) -> Any:
        return tuple(draw(self.fleet, i) for i in range(self.num_envs)) if self.render_mode else None


def _infos(samples: Floats, outcomes: Floats, present: Bools) -> dict[str, Any]:
    infos: dict[str, Any] = {"samples": samples, "time_s": outcomes[:, TIME_S], "stalled": outcomes[:, STALLED] > 0}
    infos |= {f"_{key}": present.copy() for key in infos}
    ended = outcomes[:, ENDING] > RUNNING
    if ended.any():
        names = np.array([None, *ENDINGS[1:]], dtype=object)
        infos |= {"ending": names[outcomes[:, ENDING].astype(int)], "_ending": ended}
    return infos
