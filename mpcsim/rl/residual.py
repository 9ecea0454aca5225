"""A learned correction on top of another controller."""

from pathlib import Path
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller
from mpcsim.env.observation import OBSERVATION_BOUND, OBSERVATION_FIELDS
from mpcsim.errors import InputError
from mpcsim.rl.policy import BASE_FIELDS
from mpcsim.rl.wrapped import fleet_of


def corrected(base_action: Floats, correction: Floats, scale: float) -> Floats:
    """Change each setpoint by up to the share `scale` of itself. No correction leaves it exactly as it is."""
    action = base_action + (base_action + 1) * np.float32(scale) * np.clip(correction, -1, 1, dtype=np.float32)
    return np.asarray(np.clip(action, -1, 1), np.float32)


class Residual(gym.Wrapper[Floats, Floats, Floats, Floats], gym.utils.RecordConstructorArgs):
    """The action becomes a correction, of up to the share `scale`, to the speed and force that `controller` picks.

    The observation gains the controller's action. Wrap it around `Supervised`, so that the MPC gets its price for wear.
    """

    observation_fields = (*OBSERVATION_FIELDS, *BASE_FIELDS)

    def __init__(self, env: gym.Env[Floats, Floats], controller: str | Path = "elm-mpc", scale: float = 0.15) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, controller=controller, scale=scale)
        super().__init__(env)
        if not 0 < scale <= 1:
            raise InputError(f"scale is {scale}. It should be above 0, and at most 1.")
        self._fleet = fleet_of(env, "Residual")
        self.residual_on, self.residual_scale = str(controller), scale
        self.controller: Controller = make_controller(controller, self._fleet.scenario)
        shape = (len(self.observation_fields),)
        self.observation_space = gym.spaces.Box(-OBSERVATION_BOUND, OBSERVATION_BOUND, shape, np.float32)
        self._base_action = np.zeros(2, np.float32)

    def _with_base_action(self, observation: Floats, info: dict[str, Any]) -> Floats:
        self._base_action = np.asarray(self.controller.act(observation, info), np.float32)
        return np.concatenate([observation, self._base_action])

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.controller.reset(seed=seed)
        return self._with_base_action(observation, info), info

    def step(self, action: Floats) -> tuple[Floats, SupportsFloat, bool, bool, dict[str, Any]]:
        applied = corrected(self._base_action, self._fleet.as_actions(action)[0], self.residual_scale)
        observation, reward, terminated, truncated, info = self.env.step(applied)
        return self._with_base_action(observation, info), reward, terminated, truncated, info
