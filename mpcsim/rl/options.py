"""The settings of a training run, whose defaults came from experiments/rl/search.py, and of the safety filter."""

from typing import Annotated, Literal

from pydantic import Field

from mpcsim.settings import Settings


class TrainingOptions(Settings):
    steps: int = Field(200_000, ge=1, le=10**10)
    """Control periods to learn from, for each training seed."""
    envs: int = Field(96, ge=1, le=4096)
    """Sections reamed side by side, shared evenly among the scenarios."""
    section_m: float = Field(3, gt=0)
    """Length of a section. Each has its own depth, ground and wear."""
    section_steps: int = Field(120, ge=2)
    """A section is left after this many periods, if it has not ended."""
    violation_penalty: float = Field(0.5, ge=0, le=100)
    """Taken from the reward of a period that breaks a limit, in periods' costs."""
    most_penalty: float = Field(100, gt=0, le=1e5)
    """The most that a stall or a wreck takes from a reward. A stall costs about 40 periods, and a wreck thousands."""
    initial_spread: float = Field(0.2, gt=0, le=2)
    """Of the exploring noise, in units of the action."""
    residual_scale: float = Field(0.15, gt=0, le=1)
    """The largest relative correction of a residual policy."""
    hidden: tuple[Annotated[int, Field(ge=1, le=2048)], ...] = Field((64, 64), min_length=1, max_length=8)
    """Widths of the hidden layers."""
    activation: Literal["tanh", "relu"] = "tanh"
    learning_rate: float = Field(4e-3, gt=0, le=1)
    """At the start. It falls linearly to zero."""
    gamma: float = Field(0.3, ge=0, lt=1)
    """The discount. An action's effects last a few periods, once wear has a price."""
    batch_size: int = Field(512, ge=2, le=10**6)
    curve_points: int = Field(4, ge=1, le=1000)
    """Times that the policy is tried on the first scenario, for the learning curve."""
    trial_raises: int = Field(1, ge=1, le=1000)
    """Whole raises, on tuning seeds, in each such trial."""


class PpoOptions(TrainingOptions):
    rollout_steps: int = Field(32, ge=2, le=10**5)
    """Periods of each section between updates."""
    epochs: int = Field(6, ge=1, le=100)
    gae_lambda: float = Field(0.8, ge=0, le=1)


class SacOptions(TrainingOptions):
    most_penalty: float = Field(2, gt=0, le=1e5)
    """Far less than for PPO: true stalls swamp the critic, and the policy learns to idle."""
    activation: Literal["tanh", "relu"] = "relu"
    batch_size: int = Field(256, ge=2, le=10**6)
    updates: int = Field(4, ge=1, le=1000)
    """Gradient steps after each period of all the sections."""
    entropy_weight: float = Field(0.04, gt=0, le=10)
    """At the start. It is then tuned towards `target_entropy`."""
    target_entropy: float = Field(-1.5, ge=-20, le=1)
    tau: float = Field(0.02, gt=0, le=1)
    """The share by which the target critics follow, each update."""


ALGORITHMS: dict[str, type[TrainingOptions]] = {"ppo": PpoOptions, "sac": SacOptions}


class FilterOptions(Settings):
    risk: float = Field(0.02, ge=1e-6, le=0.5)
    """Accepted chance that a period's torque is over a limit that the filter holds."""
