"""The supervisor on the vector environment: one for each raise."""

import copy
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper

from mpcsim.arrays import Bools, Floats
from mpcsim.env import ReamingVectorEnv
from mpcsim.errors import InputError
from mpcsim.plant.state import RUNNING
from mpcsim.supervisor.base import Supervisor
from mpcsim.supervisor.loading import make_supervisor
from mpcsim.supervisor.wrapper import start_raise


class SupervisedVector(VectorWrapper):
    """`Supervised` for `gym.make_vec`, in any autoreset mode. `info` gains `wear_price` and `supervising`."""

    def __init__(self, env: VectorEnv[Any, Any, Any], supervisor: str | Path | Supervisor = "learned") -> None:
        super().__init__(env)
        if not isinstance(env.unwrapped, ReamingVectorEnv):
            raise InputError("SupervisedVector wraps the vector form of mpcsim/Reaming-v0. Make it with gym.make_vec.")
        self.fleet = env.unwrapped.fleet
        model = supervisor if isinstance(supervisor, Supervisor) else make_supervisor(supervisor, self.fleet.scenario)
        self.supervisors = [copy.deepcopy(model, {id(model.scenario): model.scenario}) for _ in range(env.num_envs)]
        self._supervising = np.zeros(env.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observations, infos = self.env.reset(seed=seed, options=options)
        for i in np.flatnonzero(infos["_samples"]).tolist():
            self._start(i, observations[i])
        return observations, infos | self._advice(infos["_samples"])

    def _start(self, index: int, observation: Floats) -> None:
        start_raise(self.supervisors[index], self.fleet, index, observation)
        self._supervising[index] = False

    def step(self, actions: Floats) -> tuple[Floats, Floats, Bools, Bools, dict[str, Any]]:
        actions = self.fleet.as_actions(actions)
        for i, supervisor in enumerate(self.supervisors):
            self._supervising[i] = supervisor.response.active
            if supervisor.response.active:
                actions[i] = supervisor.filter(actions[i])
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        states = self.fleet.states
        rows = zip(states["steps"].tolist(), states["ending"].tolist(), infos["time_s"].tolist(), strict=True)
        for i, (steps, ending, time_s) in enumerate(rows):
            if steps == 0:  # reset by the environment itself
                self._start(i, observations[i])
            elif ending == RUNNING:
                if self.supervisors[i].observe(observations[i], infos["samples"][i], time_s):
                    self.fleet.change_cutters(i)
                if self.supervisors[i].response.active:
                    self._supervising[i] = True
        return observations, rewards, terminated, truncated, infos | self._advice(infos["_samples"])

    def _advice(self, present: Bools) -> dict[str, Any]:
        prices = np.array([supervisor.wear_price for supervisor in self.supervisors], float)
        advice = {"wear_price": prices, "supervising": self._supervising.copy()}
        return advice | {f"_{key}": present.copy() for key in advice}
