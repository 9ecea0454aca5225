"""The supervisor as a Gymnasium wrapper, so that MPC, the baselines and RL policies all work under the same one."""

from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym

from mpcsim.arrays import Floats
from mpcsim.env import ReamingEnv
from mpcsim.env.fleet import Fleet
from mpcsim.errors import InputError
from mpcsim.supervisor.base import Supervisor
from mpcsim.supervisor.loading import make_supervisor
from mpcsim.supervisor.planning import Ideal


def start_raise(supervisor: Supervisor, fleet: Fleet, index: int, observation: Floats) -> None:
    """Put a supervisor on a raise that has just begun. Only `ideal` is shown the plant."""
    if isinstance(supervisor, Ideal):
        supervisor.reveal(fleet, index)
    supervisor.reset(observation, float(fleet.initial_wear[index]))


class Supervised(gym.Wrapper[Floats, Floats, Floats, Floats], gym.utils.RecordConstructorArgs):
    """Overrides the action during a fault, and orders cutter changes.

    `info` gains `wear_price`, what a whole set's life is worth to the plan, and `supervising`, which is True while the
    action is overridden. The events are in `supervisor.events`.
    """

    def __init__(self, env: gym.Env[Floats, Floats], supervisor: str | Path | Supervisor = "learned") -> None:
        gym.utils.RecordConstructorArgs.__init__(self, supervisor=supervisor, _disable_deepcopy=True)
        super().__init__(env)
        if not isinstance(env.unwrapped, ReamingEnv):
            raise InputError("Supervised wraps a single mpcsim/Reaming-v0. Make one with gym.make.")
        self._fleet, scenario = env.unwrapped.fleet, env.unwrapped.scenario
        self.supervisor = supervisor if isinstance(supervisor, Supervisor) else make_supervisor(supervisor, scenario)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        start_raise(self.supervisor, self._fleet, 0, observation)
        return observation, info | {"wear_price": float(self.supervisor.wear_price), "supervising": False}

    def step(self, action: Floats) -> tuple[Floats, SupportsFloat, bool, bool, dict[str, Any]]:
        supervisor = self.supervisor
        overridden = supervisor.response.active
        if overridden:
            action = supervisor.filter(self._fleet.as_actions(action)[0])
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not (terminated or truncated) and supervisor.observe(observation, info["samples"], info["time_s"]):
            self._fleet.change_cutters(0)
        info["wear_price"], info["supervising"] = float(supervisor.wear_price), overridden or supervisor.response.active
        return observation, reward, terminated, truncated, info
