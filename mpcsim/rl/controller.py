"""A trained policy as a controller like any other."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller
from mpcsim.errors import InputError
from mpcsim.rl.options import FilterOptions
from mpcsim.rl.policy import Policy, policy_inputs, read_policy
from mpcsim.rl.residual import corrected
from mpcsim.rl.wrapped import shipped_controller
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings


class PolicyOptions(Settings):
    policy_file: str
    """From `mpcsim train` or `mpcsim.save_policy`."""
    train_seed: int = Field(0, ge=0)
    """Which of the file's policies to use."""
    curve_file: str | None = None
    """The learning curve, for reports: steps, train_seed, cost_per_m."""
    safety_filter: bool = False
    """Pass each action through the predictive safety filter."""
    filter: FilterOptions = Field(default_factory=FilterOptions)

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        """So that a study hears of a bad file before its first run."""
        read_policy(Path(self.policy_file), self.train_seed)
        if self.curve_file is not None and not Path(self.curve_file).is_file():
            raise ValueError(f"{self.curve_file}: no such file. Keep it beside its TOML file, or remove curve_file.")
        return self


class Actor(Controller):
    """Acts by a policy that is in memory."""

    def __init__(self, scenario: Scenario, policy: Policy) -> None:
        super().__init__(scenario)
        self.policy, base = policy, policy.layout.residual_on
        self.base = make_controller(shipped_controller(base), scenario) if base else None

    def reset(self, seed: int | None = None) -> None:
        if self.base is not None:
            self.base.reset(seed=seed)

    @property
    def solver_fallbacks(self) -> int:  # type: ignore[override]
        return self.base.solver_fallbacks if self.base else 0

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        if getattr(observation, "shape", None) != self.panel.observation_shape:
            raise InputError("The observation has the wrong shape. Pass one of mpcsim/Reaming-v0's.")
        if self.base is None:
            return self.policy.predict(policy_inputs(self.scenario, observation, info))
        base_action = self.base.act(observation, info)
        correction = self.policy.predict(policy_inputs(self.scenario, observation, info, base_action))
        return corrected(base_action, correction, self.policy.layout.residual_scale)


class StoredPolicy(Controller):
    """The kinds `ppo`, `sac` and `policy`."""

    Options = PolicyOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario)
        self.options = o = PolicyOptions.parse(options, "policy")
        self.inner: Controller = Actor(scenario, read_policy(Path(o.policy_file), o.train_seed))
        if o.safety_filter:
            from mpcsim.rl.safety import Guarded  # CasADi is slow to load

            self.inner = Guarded(scenario, self.inner, o.filter)

    def reset(self, seed: int | None = None) -> None:
        self.inner.reset(seed)

    @property
    def solver_fallbacks(self) -> int:  # type: ignore[override]
        return self.inner.solver_fallbacks

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        return self.inner.act(observation, info)

    def diagnostics(self) -> dict[str, Any]:
        return self.inner.diagnostics()
