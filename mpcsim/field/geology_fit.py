"""A calibrated scenario's layers: where the log lies, and the rock of each part of it."""

import math
from itertools import pairwise
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Ints
from mpcsim.field import rock_fit, site
from mpcsim.field.law_fit import Estimate
from mpcsim.field.rock_fit import Site
from mpcsim.field.track import Duty, Track
from mpcsim.plant.constants import layer_table
from mpcsim.scenario import Scenario

LAYER_M = 10.0
_LONGEST_M = 1000.0  # more ground than this is shrunk to the scenario's length
_MOST_LAYERS, _LEAST_LAYER_ROWS = 100, 3
_CELL_M = 0.25


class Placing(NamedTuple):
    """For each row of a track: its advance, its depth in the calibrated scenario, and its surveyed layer."""

    advance_m: Floats
    depths_m: Floats
    layers: Ints
    surveyed: bool


class Ground(NamedTuple):
    layers: list[dict[str, Any]]
    variation: Estimate
    mean_error: float
    """The relative error of the mean strength, as a guide to other ground of this survey."""


def place(track: Track, scenario: Scenario, length_m: float | None, notes: list[str]) -> Placing:
    """At its own depths if the log runs up the scenario's raise. Otherwise the log becomes a raise of its own."""
    advance_m = track.advance_m
    if advance_m is None:
        advance_m = np.linspace(0, length_m or scenario.length_m, len(track.samples))
        notes.append("The log has neither position nor time, so its rows are spread evenly along the raise.")
    depths_m = None if length_m else site.surveyed_depths_m(track, scenario)
    if depths_m is not None:
        return Placing(advance_m, depths_m, site.layer_indices(scenario, depths_m), True)
    index, logged_m = site.thickest_layer(scenario), max(float(advance_m[-1]), 0.1)
    raise_m = round(length_m or (logged_m if logged_m <= _LONGEST_M else scenario.length_m), 2)
    notes.append(
        f"The log is not placed in the survey, so it is taken to end at its top, {scenario.top_m:g} m, and to have the "
        f"RQD and abrasivity of its {scenario.geology[index].rock}. A position places it: a depth, or a length reamed."
    )
    if abs(logged_m - raise_m) > 0.01:
        notes.append(f"The log's {logged_m:,.0f} m of ground were scaled to {raise_m:,g} m.")
    depths_m = scenario.top_m + raise_m * (1 - advance_m / logged_m)
    return Placing(advance_m, depths_m, np.full(len(advance_m), index), False)


def fit_ground(
    base: Scenario, c: SimpleNamespace, factors: Site, duty: Duty, rows: Ints, placing: Placing, bluntness: float
) -> Ground:
    """`duty` has net force, at `rows` of the track. Layers that the log does not reach keep the survey's rock."""
    table, edges_m = layer_table(base).view(np.recarray), _contacts_m(base, placing)
    layers, strengths, group = [], [], np.searchsorted(edges_m[1:-1], placing.depths_m[rows])
    for number, (from_m, to_m) in enumerate(pairwise(edges_m)):
        index = int(site.layer_indices(base, np.array(to_m)) if placing.surveyed else placing.layers[0])
        layer, survey, here = base.geology[index], table[index], duty.at(group == number)
        strength, penetration0_mm, speed_rpm = 1.0, survey.penetration0_mm, survey.speed0_rpm
        if len(here.force_kn) >= _LEAST_LAYER_ROWS:
            strength, penetration0_mm = rock_fit.fitted_rock(c, survey, factors, here, bluntness)
            speed_rpm = float(np.median(here.speed_rpm))
            strengths.append(strength)
        fields = {
            "strength_ratio": strength * layer.strength_ratio,
            "specific_energy_kwh_m3": rock_fit.energy_kwh_m3(c, survey, factors, strength, penetration0_mm),
            "speed_rpm": min(max(speed_rpm, 0.1), 60),
        }
        fields = {name: rock_fit.rounded(value) for name, value in fields.items()}
        layers.append(layer.to_dict() | fields | {"from_m": from_m, "to_m": to_m})

    advance_m, surveyed_mm = placing.advance_m[rows], table.penetration0_mm[placing.layers[rows]]
    log_strength = np.log(rock_fit.implied_force0_kn(c, duty, surveyed_mm, bluntness))
    variation = _variation(c, log_strength, advance_m, group if placing.surveyed else advance_m // LAYER_M)
    rocks = len(np.unique(placing.layers[rows])) if placing.surveyed else max(len(strengths), 1)
    return Ground(layers, variation, max(float(np.std(np.log(strengths or [1]))), c.survey_error) / math.sqrt(rocks))


def _contacts_m(base: Scenario, placing: Placing) -> list[float]:
    """The survey's contacts, and more that cut the logged range into layers of about `LAYER_M`."""
    surveyed_m = [base.top_m, *(layer.to_m for layer in base.geology)] if placing.surveyed else [base.top_m]

    def snapped_m(depth_m: float) -> float:
        nearest_m = min(surveyed_m, key=lambda edge_m: abs(edge_m - depth_m))
        return nearest_m if placing.surveyed and abs(nearest_m - depth_m) < 0.5 else round(depth_m, 2)

    top_m = snapped_m(placing.depths_m.item(-1)) if placing.surveyed else base.top_m
    bottom_m = snapped_m(placing.depths_m.item(0))
    edges_m, thickness_m = sorted({*surveyed_m, top_m, bottom_m}), max(LAYER_M, (bottom_m - top_m) / _MOST_LAYERS)
    for upper_m, lower_m in pairwise(edges_m.copy()):
        if top_m <= upper_m < bottom_m:
            edges_m += (
                np.linspace(upper_m, lower_m, round((lower_m - upper_m) / thickness_m) + 1)[1:-1].round(2).tolist()
            )
    return sorted(edges_m)


def _variation(c: SimpleNamespace, log_strength: Floats, advance_m: Floats, groups: Floats | Ints) -> Estimate:
    """The spread of strength inside the groups, over cells that are long enough for noise to average out."""
    _, first, cell = np.unique(advance_m // _CELL_M, return_index=True, return_inverse=True)
    cells = np.bincount(cell, log_strength) / np.bincount(cell)
    group = np.unique(groups[first], return_inverse=True)[1]
    sizes = np.bincount(group)[group]
    departures = (cells - np.bincount(group, cells)[group] / sizes)[sizes > 2] / np.sqrt(1 - 1 / sizes[sizes > 2])
    draws = min(np.ptp(advance_m) / c.correlation_m, len(departures))
    if draws < 5 or len(departures) < 20:
        return Estimate(c.variation, None, "the log covers too little ground")
    # Toughness varies as much as strength does, and shows in the implied strength through the exponent.
    spread = 1.4826 * float(np.median(np.abs(departures))) / math.hypot(1, 1 / c.exponent)
    return Estimate(min(spread, 0.4), spread * math.hypot(1 / math.sqrt(draws), 0.15))
