"""The fields of an MPC controller's file."""

from typing import Literal, Self

from pydantic import Field, model_validator

from mpcsim.settings import Settings

MAX_NEURON_STAGES = 60_000


class MpcOptions(Settings):
    horizon: int = Field(20, ge=1, le=200)
    """Control periods looked ahead."""
    blocks: int | tuple[int, ...] = 4
    """How many times the plan may move, or the length of each block."""
    objective: Literal["cost", "advance", "specific-energy", "rate"] = "cost"
    """Least cost per metre, fastest advance, least specific energy, or tracking `target_rate_m_h`."""
    target_rate_m_h: float = Field(1.5, gt=0)
    time_weight: float = Field(1, gt=0, le=1e3)
    """Each weight scales an item of the cost."""
    energy_weight: float = Field(1, ge=0, le=1e3)
    wear_weight: float = Field(1, ge=0, le=1e3)
    move_weight: float = Field(1, ge=0, le=1e4)
    """On squared changes of log speed and log force, against the log of the cost."""
    limit_weight: float = Field(100, ge=1, le=1e5)
    """The price of exceeding a limit."""
    max_move: float = Field(0.25, ge=0.001, le=3)
    """Largest change of log speed or log force in one period."""
    risk: float = Field(0.05, ge=1e-6, le=0.5)
    """Accepted chance that a period's torque is over a limit that binds."""

    hidden: int = Field(24, ge=4, le=1000)
    """Neurons of the ELM."""
    activation: Literal["tanh", "sigmoid", "sine"] = "tanh"
    """The paper's tangent has poles, so the optimizer does not take it."""
    learning: bool = True
    """Learn the curve online."""
    correction: bool = True
    """Track the rock's offsets from the survey."""
    survey_ahead: bool = True
    """Use the survey along the horizon and at contacts, not just at the face."""
    probe: float = Field(0.08, ge=0, le=0.3)
    """Largest dip of force, made while the curve's slope is uncertain."""
    memory_m: float = Field(1000, gt=0)
    """Advance over which the learned curve relaxes to its prior."""

    solver: Literal["gauss-newton", "ipopt"] = "gauss-newton"
    """One real-time iteration a period, or the converged reference."""
    compile: bool = False
    """Compile the solver's function with a C compiler, and cache it."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if isinstance(self.blocks, int):
            if not 1 <= self.blocks <= 40:
                raise ValueError(f"blocks is {self.blocks}. It should be from 1 to 40.")
        elif sum(self.blocks) != self.horizon or min(self.blocks) < 1 or len(self.blocks) > 40:
            raise ValueError(
                f"blocks should be at most 40 positive lengths that add up to the horizon, {self.horizon}."
            )
        if self.horizon * self.hidden > MAX_NEURON_STAGES:
            raise ValueError(f"horizon times hidden is past the limit of {MAX_NEURON_STAGES:,}. Lower one of them.")
        return self
