"""A whole scenario, with the checks that span its tables."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from mpcsim.errors import InputError
from mpcsim.scenario import sections
from mpcsim.scenario.equations import OperatingPoint, operating_point, usual_cutters
from mpcsim.scenario.layer import Layer
from mpcsim.scenario.rocks import PROPERTIES, ROCKS
from mpcsim.settings import Settings, overridden

GRAVITY_M_S2 = 9.81
MAX_LENGTH_M = 5000
MAX_LAYERS = 5000

# Under this share of the operating point's force, a head only rubs.
_LEAST_FORCE_SHARE = 0.3


class LayerError(ValueError):
    """A problem with one layer. A loader that knows the layer's row can name it."""

    def __init__(self, layer: Layer, problem: str) -> None:
        super().__init__(f"layer {layer.span}: {problem}")
        self.layer, self.problem = layer, problem


class Scenario(Settings):
    """A raise, its rig, its surveyed ground and its prices. It is reamed from the last layer up to the first."""

    format: Literal[1] = 1
    name: str = Field("scenario", min_length=1, max_length=200)
    description: str = ""
    control_period_s: int = Field(30, ge=5, le=300)
    """Time between two actions."""
    time_limit_h: float | None = Field(None, gt=0, le=1e6)
    """By default 1,000 h plus ten times what the operating points would take."""
    raise_: sections.Raise = Field(default_factory=sections.Raise, alias="raise")
    rig: sections.Rig = Field(default_factory=sections.Rig)
    head: sections.Head = Field(default_factory=sections.Head)
    string: sections.String = Field(default_factory=sections.String)
    cutting: sections.Cutting = Field(default_factory=sections.Cutting)
    wear: sections.Wear = Field(default_factory=sections.Wear)
    faults: sections.Faults = Field(default_factory=sections.Faults)
    ground: sections.Ground = Field(default_factory=sections.Ground)
    sensors: sections.Sensors = Field(default_factory=sections.Sensors)
    prices: sections.Prices = Field(default_factory=sections.Prices)
    truth: sections.Truth = Field(default_factory=sections.Truth)
    geology: tuple[Layer, ...] = Field(min_length=1, max_length=MAX_LAYERS)

    @field_validator("geology")
    @classmethod
    def _top_down(cls, layers: tuple[Layer, ...]) -> tuple[Layer, ...]:
        return tuple(sorted(layers, key=lambda layer: layer.from_m))

    @model_validator(mode="after")
    def _can_be_reamed(self) -> Self:
        for upper, lower in pairwise(self.geology):
            if lower.from_m == upper.from_m:
                raise LayerError(lower, f"the layer at {upper.span} begins there too. Give one borehole to a table.")
            if abs(lower.from_m - upper.to_m) > 1e-6:
                fault = "leaves a gap below" if lower.from_m > upper.to_m else "overlaps"
                raise LayerError(lower, f"it {fault} the layer at {upper.span}. Set its from_m to {upper.to_m:g}.")
        if self.length_m > MAX_LENGTH_M:
            raise ValueError(f"geology is {self.length_m:g} m long, past the limit of {MAX_LENGTH_M} m. Split it.")
        for layer in self.geology:
            self._check_layer(layer)
        return self

    def _check_layer(self, layer: Layer) -> None:
        try:
            point = self.operating_point(layer)
        except InputError as error:
            raise LayerError(layer, str(error)) from None
        insert_mm = min(self.cutting.max_penetration_mm, self.truth.max_penetration_mm or math.inf)
        if point.penetration_mm > 0.9 * insert_mm:
            raise LayerError(
                layer,
                f"Eq. 21 gives {point.penetration_mm:.1f} mm a revolution, too near the inserts' {insert_mm:g} mm. "
                "Raise cutting.max_penetration_mm or specific_energy_kwh_m3, or lower head.cutters.",
            )
        least_kn = _LEAST_FORCE_SHARE * point.force_kn
        dead_kn = self.head_drag_kn + self.rod_weight_kn_m * (0 if self.string.fixed_length else layer.to_m)
        if self.rig.pull_factor * (dead_kn + least_kn) > self.rig.pull_limit_kn:
            raise ValueError(
                f"rig.pull_limit_kn ({self.rig.pull_limit_kn:g}) cannot lift the string and head ({dead_kn:.0f} kN at "
                f"{layer.to_m:g} m) and cut. Raise it above {self.rig.pull_factor * (dead_kn + least_kn):.0f}."
            )

    @property
    def top_m(self) -> float:
        return self.geology[0].from_m

    @property
    def bottom_m(self) -> float:
        return self.geology[-1].to_m

    @property
    def length_m(self) -> float:
        return self.bottom_m - self.top_m

    @property
    def cutters(self) -> int:
        return self.head.cutters or usual_cutters(self.raise_.diameter_m)

    @property
    def rod_weight_kn_m(self) -> float:
        return self._weight_kn(self.string.rod_mass_kg_m / 1000)

    @property
    def head_drag_kn(self) -> float:
        """What the rig pulls at any depth: the head, the string above the collar, and friction."""
        above_collar_kn = self.rod_weight_kn_m * self.string.standoff_m
        return self._weight_kn(self.head.head_mass_t) + above_collar_kn + self.rig.friction_kn

    def _weight_kn(self, mass_t: float) -> float:
        return mass_t * GRAVITY_M_S2 * math.sin(math.radians(self.raise_.dip_deg))

    def operating_point(self, layer: Layer) -> OperatingPoint:
        """Eq. 18–23 for this head in a surveyed layer."""
        return operating_point(
            **{name: getattr(layer, name) for name in PROPERTIES if name != "cai"},
            diameter_m=self.raise_.diameter_m,
            pilot_m=self.raise_.pilot_m,
            cutters=self.cutters,
            specific_energy_kwh_m3=layer.specific_energy_kwh_m3,
            speed_rpm=layer.speed_rpm,
            force_scale=self.cutting.force_scale * layer.strength_ratio,
            torque_scale=self.cutting.torque_scale * layer.strength_ratio,
        )

    def changed(self, overrides: Mapping[str, Any]) -> Self:
        """A validated copy with dotted keys set, as in `{"rig.torque_limit_knm": 200}`."""
        return self.parse(overridden(self.declared(), overrides), self.name)

    def declared(self) -> dict[str, Any]:
        """The settings, less what the rock presets filled in, so that a layer given another rock takes that one's."""
        data = self.to_dict()
        for row, layer in zip(data["geology"], self.geology, strict=True):
            preset = ROCKS.get(layer.preset, {})
            for name in row.pop("from_preset"):
                if row[name] == preset.get(name):
                    del row[name]
        return data

    def surveyed(self) -> Self:
        """The scenario as the engineer knows it, without its `truth` table."""
        return self.model_copy(update={"truth": sections.Truth()})

    def filled_in(self) -> list[str]:
        """One line for each set of properties that came from the rock presets."""
        rocks: dict[tuple[str, ...], list[str]] = {}
        for layer in self.geology:
            if layer.from_preset:
                rocks.setdefault(layer.from_preset, []).append(layer.preset)
        return [
            f"{', '.join(names)} of {len(layers)} layer{'s' * (len(layers) > 1)} came from the presets "
            f"for {', '.join(dict.fromkeys(layers))}."
            for names, layers in rocks.items()
        ]
