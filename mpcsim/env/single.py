"""`mpcsim/Reaming-v0`."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from mpcsim.arrays import Floats
from mpcsim.env.fleet import Fleet
from mpcsim.env.observation import OBSERVATION_FIELDS
from mpcsim.env.rendering import check_render_mode, draw
from mpcsim.plant.state import ENDINGS, TIME_LIMIT
from mpcsim.scenario import ScenarioLike, load_scenario


class ReamingEnv(gym.Env[Floats, Floats]):
    """Ream a raise from the bottom up, one control period a step.

    Actions
        Speed and net force in [-1, 1], from zero to the rig's limit. `Panel` converts from rpm and kN.
    Observations
        `observation_fields`: sensor means, setpoints, position, and the survey here and ahead, as shares of the rig's
        limits. `info` holds the period's 1 Hz `samples`, `time_s`, `stalled`, and at the last step the `ending`.
    Reward
        The value of the metres gained less the cost, in hours of rig time.
    Start
        Unloaded at the bottom. With `section_m`, on a random section of that length, with random wear.
    End
        Terminated at the top, or by a broken rod, a wrecked head or a day without progress.
        Truncated at the time limit.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    observation_fields = OBSERVATION_FIELDS

    def __init__(
        self, scenario: ScenarioLike = "layered", render_mode: str | None = None, section_m: float | None = None
    ) -> None:
        self.scenario = load_scenario(scenario)
        self.fleet = Fleet(self.scenario, 1, section_m)
        self.observation_space, self.action_space = Fleet.spaces()
        self.render_mode = check_render_mode(render_mode)
        self._running = False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._running = True
        samples = np.zeros(self.fleet.sample_shape[1:], np.float32)
        return self.fleet.begin(0, self.np_random), {"samples": samples, "time_s": 0.0, "stalled": False}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded("This raise has ended or has not begun. Call reset().")
        observations, samples, outcomes = self.fleet.step(self.fleet.as_actions(action))
        reward, ending, time_s, stalled = outcomes.tolist()[0]
        info = {"samples": samples[0], "time_s": time_s, "stalled": stalled > 0}
        if ending:
            self._running = False
            info["ending"] = ENDINGS[int(ending)]
        return observations[0], reward, 0 < ending < TIME_LIMIT, ending == TIME_LIMIT, info

    def change_cutters(self) -> None:
        """Order a cutter change. The trip comes at the start of the next step, whose reward pays for it."""
        self.fleet.change_cutters(0)

    def render(self) -> Any:
        return draw(self.fleet, 0) if self.render_mode else None
