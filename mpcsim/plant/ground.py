"""The rock at a depth: the survey, its errors, and the variation inside each layer."""

import copy
import math
from types import SimpleNamespace

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.jit import compiled, jitable
from mpcsim.plant import draws
from mpcsim.plant.constants import ROCK, as_record

# Share of the variance inside a layer that varies four times as fast as the rest.
_FINE_SHARE = 0.2


@jitable
def layer_index(layers: Record, depth_m: float) -> int:
    low, high = 0, len(layers) - 1
    while low < high:
        middle = (low + high) // 2
        if depth_m > layers[middle].to_m:
            low = middle + 1
        else:
            high = middle
    return low


@jitable
def _contact(c: Record, layers: Record, key: int, depth_m: float) -> tuple[int, int, float]:
    """The layers above and below the nearest contact, and the lower one's share of the face."""
    here = layer_index(layers, depth_m)
    upper = here - 1 if 2 * depth_m < layers[here].from_m + layers[here].to_m else here
    if upper < 0 or upper == len(layers) - 1:
        return here, here, 0.0
    above, below = layers[upper], layers[upper + 1]
    # A contact stays within the nearer half of both layers, so that they keep their order.
    room_m = 0.5 * min(above.to_m - above.from_m, below.to_m - below.from_m)
    width_m = min(c.contact_width_m, room_m)
    reach_m = room_m - width_m / 2
    shift_m = c.contact_error_m * draws.normal(draws.bits(key, draws.CONTACT_ERROR, upper), 0)
    contact_m = above.to_m + min(max(shift_m, -reach_m), reach_m)
    return upper, upper + 1, min(max((depth_m - contact_m) / width_m + 0.5, 0.0), 1.0)


@jitable
def _mix(first: np.uint64, first_weight: float, second: np.uint64, second_weight: float) -> tuple[float, float, float]:
    return (
        first_weight * draws.normal(first, 0) + second_weight * draws.normal(second, 0),
        first_weight * draws.normal(first, 1) + second_weight * draws.normal(second, 1),
        first_weight * draws.normal(first, 2) + second_weight * draws.normal(second, 2),
    )


@jitable
def _field(key: int, stream: int, position: float, spread: float) -> tuple[float, float, float]:
    """Three random fields that pass between independent knots with constant variance."""
    knot = int(position)
    share = position - knot
    scale = spread / math.sqrt(share**2 + (1 - share) ** 2)
    return _mix(draws.bits(key, stream, knot), scale * (1 - share), draws.bits(key, stream, knot + 1), scale * share)


@jitable
def set_rock(rock: Record, c: Record, layers: Record, key: int, depth_m: float) -> None:
    """Write the true rock at `depth_m` into `rock`.

    Variation acts on the operating point, so it cannot cross a pole of Eq. 22–23. Strength scales force and torque
    together, exactly as blunt cutters do.
    """
    upper, lower, share = _contact(c, layers, key, depth_m)
    above, below = layers[upper], layers[lower]
    survey = _mix(
        draws.bits(key, draws.LAYER_ERROR, upper),
        c.survey_error * (1 - share),
        draws.bits(key, draws.LAYER_ERROR, lower),
        c.survey_error * share,
    )
    position = max(depth_m, 0.0) / c.correlation_m
    coarse = _field(key, draws.COARSE_ROCK, position, c.variation * math.sqrt(1 - _FINE_SHARE))
    fine = _field(key, draws.FINE_ROCK, 4 * position, c.variation * math.sqrt(_FINE_SHARE))
    log_strength = survey[0] + coarse[0] + fine[0]
    log_cai = c.cai_correlation * log_strength + math.sqrt(1 - c.cai_correlation**2) * (survey[2] + coarse[2] + fine[2])

    strength = c.strength_ratio * math.exp(log_strength)
    rock.force0_kn = strength * (above.force0_kn + share * (below.force0_kn - above.force0_kn))
    rock.torque0_knm = strength * (above.torque0_knm + share * (below.torque0_knm - above.torque0_knm))
    rock.speed0_rpm = above.speed0_rpm + share * (below.speed0_rpm - above.speed0_rpm)
    rock.cai = c.abrasivity_ratio * math.exp(log_cai) * (above.cai + share * (below.cai - above.cai))
    rock.blockiness = above.blockiness + share * (below.blockiness - above.blockiness)
    # Toughness scales the odds of the penetration, which keeps it under the insert height.
    surveyed_mm = above.penetration0_mm + share * (below.penetration0_mm - above.penetration0_mm)
    odds = surveyed_mm / (c.max_penetration_mm - surveyed_mm) * math.exp(-survey[1] - coarse[1] - fine[1])
    rock.penetration0_mm = c.max_penetration_mm * odds / (1 + odds)


@compiled
def _fill_profile(rocks: Record, constants: Record, layers: Record, key: int, depths_m: Floats) -> None:
    for i in range(len(depths_m)):
        set_rock(rocks[i], constants[0], layers, key, depths_m[i])


def true_profile(c: SimpleNamespace, layers: Record, key: int, depths_m: Floats) -> Record:
    """The rock of the raise `key` at each depth."""
    rocks = np.zeros(len(depths_m), ROCK)
    _fill_profile(rocks, as_record(c), layers, key, np.ascontiguousarray(depths_m, dtype=float))
    return rocks.view(np.recarray)


def survey_profile(c: SimpleNamespace, layers: Record, depths_m: Floats) -> Record:
    """The rock that the survey leads one to expect, with each contact spread over the depths where it may be."""
    exact = copy.copy(c)
    exact.contact_width_m = c.contact_width_m + 2 * c.contact_error_m
    exact.variation = exact.survey_error = exact.contact_error_m = 0.0
    exact.strength_ratio = exact.abrasivity_ratio = 1.0
    return true_profile(exact, layers, 0, depths_m)
