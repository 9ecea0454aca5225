"""The predictive safety filter: the MPC's surrogate and optimizer, used only to keep another's action in the limits."""

from collections.abc import Mapping
from typing import Any, Self, SupportsFloat

import gymnasium as gym
import numpy as np
from pydantic import Field, model_validator

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller, tracking
from mpcsim.control.curves import Curve
from mpcsim.control.loading import define_controller
from mpcsim.control.mpc import ElmMpc
from mpcsim.env.observation import FORCE_CAP, FORCE_SET, SPEED_SET
from mpcsim.errors import InputError
from mpcsim.optimizer import Optimizer, Status, Tuning
from mpcsim.rl.options import FilterOptions
from mpcsim.rl.safety_problem import LEAST_SHARE, WANTED, SafetyProblem, drive_response
from mpcsim.rl.wrapped import fleet_of, shipped_controller
from mpcsim.scenario import Scenario, load_scenario
from mpcsim.settings import Settings

_TUNING = Tuning(blocks=(1,), move_weights=(0.0, 0.0), damping=(0.05, 0.05))
_MOST_ITERATIONS = 40
_UNMOVED, _CONVERGED, _TRUST = 1e-7, 3e-3, 0.7  # changes of log speed and log force


class SafetyFilter(ElmMpc):
    """Each period, call `update` with what the rig reports, then `nearest_safe` with the wanted action."""

    def __init__(self, scenario: Scenario, options: FilterOptions) -> None:
        super().__init__(scenario, risk=options.risk, horizon=1, blocks=1, probe=0)
        self.optimizer = Optimizer(self.optimizer.problem, _TUNING)
        self._tops = np.array([self.c.speed_limit_rpm, self.c.force_limit_kn])
        self.reset()

    def _problem(self, curve: Curve) -> SafetyProblem:
        return SafetyProblem(curve, self.options, tuple(vars(self.c).items()))

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self.moved = False
        self._drives, self._time_s = np.zeros(2), 0.0

    def update(self, observation: Floats, info: Mapping[str, Any]) -> None:
        super().update(observation, info)
        c, drives, o = self.c, self._drives, observation.tolist()
        time_s = info.get("time_s", self._time_s + c.period_s)
        stopped, self._time_s = time_s - self._time_s > c.period_s + 0.5, time_s
        speed_rpm, force_kn = o[SPEED_SET] * c.speed_limit_rpm, min(o[FORCE_SET], o[FORCE_CAP]) * c.force_limit_kn
        if stopped:
            drives[:] = 0.0
        elif np.isfinite(speed_rpm + force_kn):
            drives[0] = drive_response(drives[0], speed_rpm, c.speed_lag_s, c.speed_ramp_rpm_s, c.period_s)[1]
            drives[1] = drive_response(drives[1], force_kn, c.force_lag_s, c.force_ramp_kn_s, c.period_s)[1]

    def nearest_safe(self, action: Floats) -> Floats:
        """`action` itself if it is safe. If not, the nearest that is, in the action's own units."""
        optimizer, shares = self.optimizer, np.clip((np.asarray(action, float) + 1) / 2, 0.0, 1.0)
        if shares.shape != (2,) or not np.isfinite(action).all():
            raise InputError("The action should be two finite numbers in [-1, 1]: speed, force.")
        optimizer.lower[:] = np.log(LEAST_SHARE * self._tops)
        # The rig's relief valve holds the pull, so more force than it gives is no different from that.
        wanted = np.minimum(np.log(np.maximum(shares, LEAST_SHARE) * self._tops), optimizer.upper)
        optimizer.stages[0, WANTED] = np.exp(wanted) / self._tops
        optimizer.state[:] = np.log(np.maximum(self._drives, LEAST_SHARE * self._tops))
        self._converge(wanted)
        self.moved = bool(np.abs(optimizer.plan[0] - wanted).max() > _UNMOVED)
        safe = np.empty(2, np.float32)
        tracking.command(self.tracker, optimizer.plan, optimizer.outputs, optimizer.state, optimizer.previous, safe)
        return safe if self.moved else action

    def _converge(self, start: Floats) -> None:
        """Iterate inside a trust region, which halves whenever a step turns back: a ramping drive hides the slope."""
        optimizer, last_step = self.optimizer, np.zeros(2)
        optimizer.plan[0], optimizer.max_move[:] = start, _TRUST
        for _ in range(_MOST_ITERATIONS):
            optimizer.previous[:] = optimizer.plan[0]
            self.status = optimizer.solve()
            step = optimizer.plan[0] - optimizer.previous
            if self.status is Status.SAFE_INPUT or np.abs(step).max() < _CONVERGED:
                return
            optimizer.max_move[step * last_step < -(_CONVERGED**2)] /= 2
            last_step = step
        self.status, optimizer.plan[0] = Status.SAFE_INPUT, optimizer.safe
        optimizer.fallbacks += 1

    def diagnostics(self) -> dict[str, Any]:
        return {"filtered": self.moved, "filter_limit": self.optimizer.binding()[0].removesuffix("_on_the_way")}


class SafetyFiltered(gym.Wrapper[Floats, Floats, Floats, Floats], gym.utils.RecordConstructorArgs):
    """Moves each action as little as it takes to keep the limits. Wrap it around `Supervised`.

    `info` gains `filtered`, which is True if the action was moved, `filter_limit`, and the `safe_action` passed on.
    """

    def __init__(self, env: gym.Env[Floats, Floats], **options: Any) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, **options)
        super().__init__(env)
        settings = FilterOptions.parse(options, "SafetyFiltered")
        self._fleet = fleet_of(env, "SafetyFiltered")
        self.safety_filter = SafetyFilter(self._fleet.scenario.surveyed(), settings)
        self.filter_settings = settings.to_dict()

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.safety_filter.reset()
        self.safety_filter.update(observation, info)
        return observation, info

    def step(self, action: Floats) -> tuple[Floats, SupportsFloat, bool, bool, dict[str, Any]]:
        action = self.safety_filter.nearest_safe(self._fleet.as_actions(action)[0])
        observation, reward, terminated, truncated, info = self.env.step(action)
        info = info | self.safety_filter.diagnostics() | {"safe_action": np.array(action, np.float32)}
        self.safety_filter.update(observation, info)
        return observation, reward, terminated, truncated, info


class Guarded(Controller):
    """Any controller, behind the filter."""

    def __init__(self, scenario: Scenario, inner: Controller, options: FilterOptions) -> None:
        super().__init__(scenario)
        self.inner, self.safety_filter = inner, SafetyFilter(scenario, options)

    def reset(self, seed: int | None = None) -> None:
        self.inner.reset(seed=seed)
        self.safety_filter.reset()

    @property
    def solver_fallbacks(self) -> int:  # type: ignore[override]
        return self.safety_filter.solver_fallbacks + getattr(self.inner, "solver_fallbacks", 0)

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        self.safety_filter.update(observation, info)
        return self.safety_filter.nearest_safe(self.inner.act(observation, info))

    def diagnostics(self) -> dict[str, Any]:
        return dict(getattr(self.inner, "diagnostics", dict)()) | self.safety_filter.diagnostics()


class FilteredOptions(Settings):
    controller: str
    """A shipped controller's name, or the name of a class in `source_file`."""
    source_file: str | None = None
    """Your own Python file."""
    settings: dict[str, Any] = Field(default_factory=dict)
    """That controller's own."""
    filter: FilterOptions = Field(default_factory=FilterOptions)

    @property
    def inner(self) -> str:
        return f"{self.source_file}:{self.controller}" if self.source_file else shipped_controller(self.controller)

    @model_validator(mode="after")
    def _names_a_controller(self) -> Self:
        """So that a study hears of a mistake before its first run. Settings are the same for any scenario."""
        define_controller(self.inner, load_scenario("granite"), self.settings)
        return self


class Filtered(Guarded):
    """The kind `filtered`: a shipped controller or a user's class, behind the filter."""

    Options = FilteredOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        self.options = o = FilteredOptions.parse(options, "filtered")
        super().__init__(scenario, make_controller(o.inner, scenario, **o.settings), o.filter)
