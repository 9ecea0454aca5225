"""Bit bouncing and broken cutters. Both wait at fixed places in the ground, for a load high enough to set them off."""

import math

from mpcsim.arrays import Record
from mpcsim.jit import jitable
from mpcsim.plant import cutters as head
from mpcsim.plant import draws, laws

CELL_M = 0.05


@jitable
def enter_cell(s: Record, c: Record, cutters: Record, time_s: float) -> None:
    """Meet whatever the next cell of ground holds."""
    s.cell += 1
    force_ratio = s.force_now_kn / s.force0_kn
    chance = CELL_M * laws.bounces_per_m(c, force_ratio, s.blockiness)
    loaded = force_ratio > c.release_share
    if loaded and not s.bouncing and draws.uniform(draws.bits(s.key, draws.BOUNCE, s.cell), 0) < chance:
        s.bouncing, s.bounce_since_s = 1, time_s
        s.bounces += 1
        size = draws.normal(draws.bits(s.key, draws.BLOCK, s.cell), 0)
        s.jam_limit = c.block_strength * math.exp(c.block_scatter * size)
    drawn = draws.bits(s.key, draws.BREAK, s.cell)
    if draws.uniform(drawn, 0) < CELL_M * laws.breaks_per_m(c, s.force_now_kn, s.blockiness):
        # Outer cutters roll further, and so meet more blocks.
        head.fail(s, c, cutters, int(len(cutters) * math.sqrt(draws.uniform(drawn, 1))))


@jitable
def clear_block(s: Record) -> None:
    s.bouncing = s.block_stalls = 0
    s.jam = s.loose_revs = 0.0


@jitable
def ride_block(s: Record, c: Record, revs: float) -> float:
    """Turn against a wedged block, until it is crushed or works loose. Returns the factor on the bit's force."""
    if s.force_now_kn < c.release_share * s.force0_kn:
        s.loose_revs += revs
    else:
        s.loose_revs = 0.0
        s.jam += c.jam_per_rev * revs
    if s.loose_revs > c.release_revs or s.jam > s.jam_limit:
        clear_block(s)
        return 1.0
    built_up = min(s.jam / c.jam_per_rev, 1.0)  # over the first revolution
    return float(1 + built_up * c.bounce_amplitude * math.sin(6 * math.pi * s.turns))
