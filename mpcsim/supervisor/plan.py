"""The cutter plan: whether this set finishes the raise, where to change it, and what its life is worth meanwhile.

A controller that is charged more for wear eases off. For a ladder of such prices, the plan knows the cost and the wear
of each stretch of the raise. Dynamic programming gives the cost of finishing from any depth on a new set.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control.steady import best_setpoints
from mpcsim.jit import compiled, jitable
from mpcsim.plant import laws
from mpcsim.plant.constants import as_record
from mpcsim.supervisor.wear import Life

_PRICE_RATIOS = np.array([0.2, 0.4, 0.6, 0.8, 1.0, 1.4, 2.0, 2.8, 4.0, 6.0, 9.0])
_STRETCHES = 160
_MID_LIFE_BLUNTNESS = 0.33
_SUBSTEPS = 6  # between two rungs of the ladder

# A blunt set needs more force, so it wears faster, by this share of `blunting` over its life.
_HASTENING = 0.85
# After the outermost cutter fails, its overloaded neighbour lasts about this much more.
_GRACE = 0.03
_LEAST_SPREAD = 0.004


class Tables(NamedTuple):
    prices: Floats
    wear: Floats
    """(prices, nodes): wear from the bottom to each node, at the rate of a set in mid-life."""
    cost: Floats
    """The same for every cost but the cutters'."""
    renewed: Floats
    """The cost of finishing from each node on a new set."""
    outlook: Floats
    """The spread of wear still to come, per unit; the sigmas kept in hand at a change; the weight on a failure."""


class Decision(NamedTuple):
    cost: float
    wear_price: float
    change_at_m: float
    """Metres reamed at the next change. Infinite if this set is to finish."""
    finish_chance: float
    """That this set would reach the top: at the planned price, or at a new set's if a change is planned."""
    life_m: float
    """Until the first cutter is expected to fail, at the planned price."""
    saving: float
    """Of changing now, against the best other choice."""


@jitable
def _at(values: Floats, position: float) -> float:
    node = min(int(position), len(values) - 2)
    return float(values[node] + (position - node) * (values[node + 1] - values[node]))


@jitable
def _reach(wear: Floats, total: float) -> float:
    """Where the running total of wear reaches `total`, in nodes. Past the top, the last stretch goes on."""
    node = min(max(int(np.searchsorted(wear, total)) - 1, 0), len(wear) - 2)
    return float(node + (total - wear[node]) / (wear[node + 1] - wear[node]))


@jitable
def _over(excess: float, spread: float) -> float:
    return 0.5 * math.erfc(-excess / (spread * math.sqrt(2)))


@jitable
def _trip_cost(c: Record, t: Tables, position: float) -> float:
    return float(c.rig_per_h * laws.trip_h(c, position * c.length_m / (len(t.renewed) - 1)))


@compiled
def _decide(constants: Record, t: Tables, here: float, life: Life, pace: float, gap: float) -> Decision:
    """Choose among finishing, and changing at least `gap` nodes on. `pace` is actual wear over the tables'."""
    c = constants[0]
    last, hastening = len(t.renewed) - 1, max(_HASTENING * c.blunting, 1e-6)
    scale = (1 + hastening / 2) / hastening / pace
    spread = max(math.hypot(life.spread, t.outlook[0] * life.left), _LEAST_SPREAD)
    usable = max(life.left - t.outlook[1] * spread, 0.0)
    budget = scale * math.log1p(hastening * usable / (1 + hastening * life.wear))

    # Finish on this set, and risk a failure near the top.
    best, price, chance, chance_at_par = math.inf, c.cutter_set, 0.0, 0.0
    wears = np.array([t.wear[j, last] - _at(t.wear[j], here) for j in range(len(t.prices))])
    costs = np.array([t.cost[j, last] - _at(t.cost[j], here) for j in range(len(t.prices))])
    for step in range((len(t.prices) - 1) * _SUBSTEPS + 1):
        rung = step / _SUBSTEPS
        if _at(t.prices, rung) < c.cutter_set * (1 - 1e-9):
            continue
        used = (1 / hastening + life.wear) * math.expm1(min(_at(wears, rung) / scale, 20.0))
        doubt = max(math.hypot(life.spread, t.outlook[0] * min(used, 1.0)), _LEAST_SPREAD)
        fails, cascades = _over(used - life.left, doubt), _over(used - life.left - _GRACE, doubt)
        if best == math.inf:
            chance_at_par = 1 - fails
        if used - life.left > _GRACE + doubt:
            best = min(best, 1e300)  # hopeless: a cascade would come long before the top
            continue
        risk = t.outlook[2] * (fails * c.per_cutter_failure + cascades * _trip_cost(c, t, last))
        cost = _at(costs, rung) + c.cutter_set * min(used, 1 - life.wear) + risk
        if cost < best:
            best, price, chance = cost, _at(t.prices, rung), 1 - fails

    # Change at a node, or where the life runs out. What is left of this set is paid for either way.
    change_at, sunk = math.inf, c.cutter_set * (1 - life.wear)
    for j in range(len(t.prices)):
        end = min(max(_reach(t.wear[j], _at(t.wear[j], here) + budget), here + gap), last)
        for node in range(math.ceil(here + max(gap, 1.0)), int(end) + 2 if end > here + gap else int(here) + 3):
            at = min(node, end)
            cost = _at(t.cost[j], at) - _at(t.cost[j], here) + sunk + _trip_cost(c, t, at) + _at(t.renewed, at)
            if cost < best and at < last:
                best, price, change_at, chance = cost, t.prices[j], at, chance_at_par

    rung = min(np.searchsorted(t.prices, price), len(t.prices) - 1)
    whole = scale * math.log1p(hastening * life.left / (1 + hastening * life.wear))
    life_nodes, node_m = _reach(t.wear[rung], _at(t.wear[rung], here) + whole) - here, c.length_m / last
    now = sunk + _trip_cost(c, t, here) + _at(t.renewed, here)
    return Decision(best, price, change_at * node_m, chance, life_nodes * node_m, best - now)


class CutterPlan:
    """`rock_at` gives the rock at depths: the survey's, or for `ideal` the true one."""

    def __init__(self, c: SimpleNamespace, rock_at: Callable[[Floats], Record], outlook: tuple[float, ...]) -> None:
        self._c, self._record, self._node_m = c, as_record(c), c.length_m / _STRETCHES
        prices = _PRICE_RATIOS * max(c.cutter_set, 0.2 * c.rig_per_h * laws.trip_h(c, c.length_m), 1e-9)
        depths_m = c.bottom_m - self._node_m * (np.arange(_STRETCHES) + 0.5)
        best = best_setpoints(c, rock_at(depths_m), depths_m, prices, _MID_LIFE_BLUNTNESS)
        wear, cost = (np.pad(per_m * self._node_m, ((0, 0), (1, 0))).cumsum(axis=1) for per_m in best[2:])
        self._tables = Tables(prices, wear, cost, np.zeros(_STRETCHES + 1), np.array(outlook, dtype=float))
        for node in reversed(range(_STRETCHES)):
            new_set = _decide(self._record, self._tables, float(node), Life(0.0, 1.0, 0.0), 1.0, 1.0)
            self._tables.renewed[node] = new_set.cost
        self.reset()

    def reset(self) -> None:
        # Wear so far, as met and as planned. Both start from a share of a life, which steadies their ratio.
        self._met = self._planned = 0.05 + 3 * self._tables.outlook[0]
        self._last: tuple[float, float, float] | None = None

    def decide(self, reamed_m: float, life: Life) -> Decision:
        here, tables = min(reamed_m / self._node_m, _STRETCHES), self._tables
        if self._last is not None and life.wear >= self._last[1]:
            (before, wear, price), hastening = self._last, _HASTENING * self._c.blunting
            row = tables.wear[min(int(tables.prices.searchsorted(price)), len(tables.prices) - 1)]
            node = min(int(here), _STRETCHES - 1)
            self._planned += (here - before) * (row[node + 1] - row[node])
            self._met += (life.wear - wear) * (1 + hastening / 2) / (1 + hastening * wear)
        decision = _decide(self._record, tables, float(here), life, float(self._met / self._planned), 0.0)
        self._last = here, life.wear, decision.wear_price
        return decision
