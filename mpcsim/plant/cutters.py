"""The cutters of one head: fitting a set, wear, failure, and how they share the load."""

import math

from mpcsim.arrays import Record
from mpcsim.jit import compiled, jitable
from mpcsim.plant import draws, laws

# Successive cutters sit a golden angle apart, which balances a sound head.
_SPACING_RAD = math.pi * (3 - math.sqrt(5))


@jitable
def fit_set(s: Record, c: Record, cutters: Record, wear: float) -> None:
    """Mount a set whose outermost cutter has `wear`."""
    count = len(cutters)
    for i in range(count):
        cutter = cutters[i]
        cutter.radius_m = (c.pilot_m + (c.diameter_m - c.pilot_m) * (i + 1) / count) / 2
        cutter.wear = wear * 2 * cutter.radius_m / c.diameter_m
        drawn = draws.bits(s.key, draws.CUTTER_LIFE, s.cutter_changes * count + i)
        cutter.frailty = math.exp(c.cutter_scatter * draws.normal(drawn, 0))
        cutter.share = 1 / count
        cutter.failed = 0
    s.failed, s.imbalance, s.peak_share = 0, 0.0, 1 / count
    s.changed_at_m = s.reamed_m
    _sum_up(s, c, cutters)


@jitable
def _sum_up(s: Record, c: Record, cutters: Record) -> None:
    """The worst cutter decides the set's life. All of them, by the area that each sweeps, decide how it cuts."""
    worst = blunt = swept = 0.0
    for i in range(len(cutters)):
        cutter = cutters[i]
        worst = max(worst, cutter.wear)
        blunt += cutter.radius_m * (c.failed_bluntness if cutter.failed else cutter.wear)
        swept += cutter.radius_m
    s.wear, s.bluntness = worst, blunt / swept


@jitable
def fail(s: Record, c: Record, cutters: Record, index: int) -> None:
    """Lose a cutter. Its nearest sound neighbours take its load, and the head runs out of balance."""
    count = len(cutters)
    if cutters[index].failed or s.failed == count - 1:
        return
    inner, outer = index - 1, index + 1
    while inner >= 0 and cutters[inner].failed:
        inner -= 1
    while outer < count and cutters[outer].failed:
        outer += 1
    cutters[inner if inner >= 0 else outer].share += cutters[index].share / 2
    cutters[outer if outer < count else inner].share += cutters[index].share / 2
    cutters[index].share, cutters[index].failed = 0.0, 1
    s.failed += 1
    s.cutter_failures += 1
    s.cost_damage += c.per_cutter_failure

    x = y = swept = 0.0
    for i in range(count):
        moved = (cutters[i].share - 1 / count) * cutters[i].radius_m
        x += moved * math.cos(i * _SPACING_RAD)
        y += moved * math.sin(i * _SPACING_RAD)
        swept += cutters[i].radius_m / count
        s.peak_share = max(s.peak_share, cutters[i].share)
    s.imbalance = min(math.hypot(x, y) / swept, 0.9)


@jitable
def wear_down(s: Record, c: Record, cutters: Record) -> None:
    """Add the last period's wear, and charge for the share of the set's life that it used."""
    hours = (s.running_s + (c.stick_slip_wear - 1) * s.stick_slip_s) / 3600
    before, share, per_m_rolled = s.wear, -1.0, 0.0
    for i in range(len(cutters)):
        cutter = cutters[i]
        if cutter.failed:
            continue
        if cutter.share != share:
            share = cutter.share
            per_m_rolled = laws.wear_per_m_rolled(c, share * s.force_kn, s.cai)
        gained = hours * cutter.frailty * laws.wear_per_h(c, per_m_rolled, s.speed_rpm, cutter.radius_m)
        cutter.wear = min(cutter.wear + gained, 1.0)
        if cutter.wear == 1.0:
            fail(s, c, cutters, i)
    _sum_up(s, c, cutters)
    s.cost_cutters_used += c.cutter_set * (s.wear - before)


@compiled
def break_cutter(states: Record, constants: Record, cutters: Record, index: int, cutter: int) -> None:
    """`fail`, for Python to call on one of several raises."""
    fail(states[index], constants[0], cutters[index], cutter)
    _sum_up(states[index], constants[0], cutters[index])
