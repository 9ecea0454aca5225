"""One row of the survey."""

import difflib
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from mpcsim.scenario.rocks import PROPERTIES, ROCKS, rock_key
from mpcsim.settings import Settings

MAX_DEPTH_M = 20_000


class Layer(Settings):
    """Depths run down from the collar. Properties that are left out come from the preset of `like` or `rock`."""

    from_m: float = Field(ge=0, le=MAX_DEPTH_M)
    to_m: float = Field(ge=0, le=MAX_DEPTH_M)
    rock: str = Field(min_length=1, max_length=200)
    like: str | None = Field(None, min_length=1, max_length=200)
    ucs_mpa: float = Field(ge=1, le=600)
    bts_mpa: float = Field(ge=0.1, le=60)
    e_gpa: float = Field(ge=0.1, le=200)
    shore: float = Field(ge=1, le=140)
    rqd: float = Field(ge=0, le=100)
    cai: float = Field(ge=0, le=10)
    specific_energy_kwh_m3: float | None = Field(None, ge=0.1, le=200)
    speed_rpm: float | None = Field(None, ge=0.1, le=60)
    strength_ratio: float = Field(1, ge=0.05, le=20)
    from_preset: tuple[Literal["ucs_mpa", "bts_mpa", "e_gpa", "shore", "rqd", "cai"], ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        missing = [name for name in PROPERTIES if data.get(name) is None]
        if not missing or not isinstance(named := data.get("like") or data.get("rock"), str):
            return data
        rock = rock_key(named)
        if rock not in ROCKS:
            # Only a slip of the pen: norite is not granite.
            typo = "".join(f"Did you mean {name!r}? " for name in difflib.get_close_matches(rock, ROCKS, 1, 0.8))
            raise ValueError(
                f"rock {named!r} has no preset to take {', '.join(missing)} from. "
                f"{typo}Give those values, or under `like` the preset that it is most like: {', '.join(ROCKS)}."
            )
        return data | {name: ROCKS[rock][name] for name in missing} | {"from_preset": missing}

    @model_validator(mode="after")
    def _has_thickness(self) -> Self:
        if self.to_m - self.from_m < 0.009:
            raise ValueError(
                f"to_m ({self.to_m:g}) must be at least 1 cm more than from_m ({self.from_m:g}). "
                "Depths run down from the collar."
            )
        return self

    @property
    def preset(self) -> str:
        return rock_key(self.like or self.rock)

    @property
    def span(self) -> str:
        return f"{self.from_m:g}–{self.to_m:g} m"
