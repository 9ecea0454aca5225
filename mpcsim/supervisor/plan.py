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
from mpcsim.supervisor.paces import Paces
from mpcsim.supervisor.wear import Life

_PRICE_RATIOS = np.array([0.2, 0.4, 0.6, 0.8, 1.0, 1.4, 2.0, 2.8, 4.0, 6.0, 9.0])
_STRETCHES = 160
_MID_LIFE_BLUNTNESS = 0.33
_SUBSTEPS = 6  # between two rungs of the ladder

# A blunt set needs more force, so it wears faster, by this share of `blunting` over its life.
_HASTENING = 0.85
_LEAST_SPREAD = 0.004

# The middles of five equally likely ranges of a normal variable.
_FUTURES = np.array([-1.28, -0.52, 0.0, 0.52, 1.28])

# A cost, the price of wear meanwhile, and the node of the change.
_Choice = tuple[float, float, float]


class Outlook(NamedTuple):
    spread: float
    """Of the wear still to come, per unit."""
    reserve_sigmas: float
    """Kept in hand at a change."""
    failure_weight: float
    grace: float
    """The wear that a head may go on for once a cutter has failed. Past that, a failure costs a trip too."""


class Tables(NamedTuple):
    prices: Floats
    wear: Floats
    """(prices, nodes): wear from the bottom to each node, at the rate of a set in mid-life."""
    cost: Floats
    """The same for every cost but the cutters'."""
    renewed: Floats
    """The cost of finishing from each node on a new set."""
    outlook: Outlook


class Decision(NamedTuple):
    cost: float
    wear_price: float
    change_at_m: float
    """Metres reamed at the next change. Infinite if this set is to finish."""
    finish_chance: float
    """That this set would reach the top, if it were driven to try."""
    life_m: float
    """Until the first cutter is expected to fail, at the planned price."""
    saving: float
    """Of changing now, against running this set to its end. Negative while a later change is cheaper."""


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


@jitable
def _table_wear(c: Record, wear: float, gain: float) -> float:
    """How much of the tables' mid-life wear takes a set from `wear` to `wear + gain`."""
    hastening = max(_HASTENING * c.blunting, 1e-6)
    return float((1 + hastening / 2) / hastening * math.log1p(hastening * gain / (1 + hastening * wear)))


@jitable
def _gain(c: Record, wear: float, table_wear: float) -> float:
    """The inverse of `_table_wear`."""
    hastening = max(_HASTENING * c.blunting, 1e-6)
    return float((1 / hastening + wear) * math.expm1(min(table_wear * hastening / (1 + hastening / 2), 20.0)))


@jitable
def _spread(t: Tables, life: Life, gain: float) -> float:
    """Of the wear, once the set has gained this much more."""
    return max(math.hypot(life.spread, t.outlook.spread * min(gain, 1.0)), _LEAST_SPREAD)


@jitable
def _finish(c: Record, t: Tables, here: float, life: Life, pace: float) -> tuple[float, float, float]:
    """The cheapest way to the top on this set, risking a failure near it: its cost, its price, and its chance."""
    last, rungs = len(t.renewed) - 1, len(t.prices)
    wears, costs = np.empty(rungs), np.empty(rungs)
    for j in range(rungs):
        wears[j], costs[j] = t.wear[j, last] - _at(t.wear[j], here), t.cost[j, last] - _at(t.cost[j], here)
    best = (math.inf, c.cutter_set, 0.0)
    for step in range((rungs - 1) * _SUBSTEPS + 1):
        rung = step / _SUBSTEPS
        gain, price = _gain(c, life.wear, pace * _at(wears, rung)), _at(t.prices, rung)
        excess, spread = gain - life.left, _spread(t, life, gain)
        if price < c.cutter_set * (1 - 1e-9) or excess > (-spread if life.damaged else t.outlook.grace + spread):
            continue
        fails, cascades = _over(excess, spread), _over(excess - t.outlook.grace, spread)
        risk = t.outlook.failure_weight * (fails * c.per_cutter_failure + cascades * _trip_cost(c, t, last))
        cost = _at(costs, rung) + c.cutter_set * min(gain, 1 - life.wear) + risk
        if cost < best[0]:
            best = (cost, price, 1 - fails)
    return best


@jitable
def _change_cost(c: Record, t: Tables, here: float, life: Life, j: int, at: float) -> float:
    """Of going on at price `j` and changing `at` a node. What is left of this set is paid for, used or not."""
    onward = _at(t.cost[j], at) - _at(t.cost[j], here) + _at(t.renewed, at)
    return float(onward + c.cutter_set * (1 - life.wear) + _trip_cost(c, t, at))


@jitable
def _cheaper(first: _Choice, second: _Choice) -> _Choice:
    return second if second[0] < first[0] else first


@compiled
def _decide(constants: Record, t: Tables, here: float, life: Life, pace: float, gap: float) -> Decision:
    """Finish, or change at least `gap` nodes on. `pace` is the wear to come over the tables'."""
    c, last = constants[0], len(t.renewed) - 1
    cost, price, chance = _finish(c, t, here, life, pace)
    # Even a set with nothing in hand is given a little, so that the prices can be told apart.
    usable = max(life.left - t.outlook.reserve_sigmas * _spread(t, life, life.left), 1e-4)
    budget, late, early = _table_wear(c, life.wear, usable) / pace, (cost, price, math.inf), (math.inf, price, math.inf)
    for j in range(len(t.prices)):
        end = max(_reach(t.wear[j], _at(t.wear[j], here) + budget), here + gap)
        if end < last or cost == math.inf:
            end = min(end, last)
            late = _cheaper(late, (_change_cost(c, t, here, life, j, end), t.prices[j], end))
        for node in range(int(here) + 1, min(int(end) + 1, last)):
            early = _cheaper(early, (_change_cost(c, t, here, life, j, node), t.prices[j], float(node)))
    cost, price, change_at = _cheaper(late, early)

    wear = t.wear[min(int(np.searchsorted(t.prices, price)), len(t.prices) - 1)]
    life_nodes = _reach(wear, _at(wear, here) + _table_wear(c, life.wear, life.left) / pace) - here
    now, node_m = _change_cost(c, t, here, life, 0, here), c.length_m / last
    saving = (late[0] if now <= early[0] else cost) - now
    return Decision(cost, price, change_at * node_m, chance, life_nodes * node_m, saving)


@compiled
def _decide_in_doubt(constants: Record, t: Tables, here: float, life: Life, doubt: float) -> Decision:
    """The rock ahead may wear the set faster or slower by the share `doubt`, and the plan will adapt as it finds out.

    So the set's life is worth the mean of its prices in those futures: easing off pays only in some of them.
    """
    likeliest, price, chance = _decide(constants, t, here, life, 1.0, 0.0), 0.0, 0.0
    if doubt == 0:
        return likeliest
    for future in _FUTURES:
        other = _decide(constants, t, here, life, math.exp(future * doubt), 0.0) if future else likeliest
        price += other.wear_price / len(_FUTURES)
        chance += other.finish_chance / len(_FUTURES)
    return Decision(likeliest.cost, price, likeliest.change_at_m, chance, likeliest.life_m, likeliest.saving)


class CutterPlan:
    """`rock_at` gives the rock at depths: the survey's, with its `layers`, or for `ideal` the true one."""

    def __init__(
        self,
        c: SimpleNamespace,
        rock_at: Callable[[Floats], Record],
        outlook: Outlook,
        layers: Record | None = None,
    ) -> None:
        self._c, self._record, self._node_m = c, as_record(c), c.length_m / _STRETCHES
        prices = _PRICE_RATIOS * max(c.cutter_set, 0.2 * c.rig_per_h * laws.trip_h(c, c.length_m), 1e-9)
        depths_m = c.bottom_m - self._node_m * (np.arange(_STRETCHES) + 0.5)
        best = best_setpoints(c, rock_at(depths_m), depths_m, prices, _MID_LIFE_BLUNTNESS)
        wear, cost = (np.pad(per_m * self._node_m, ((0, 0), (1, 0))).cumsum(axis=1) for per_m in best[2:])
        self._tables = Tables(prices, wear, cost, np.zeros(_STRETCHES + 1), outlook)
        for node in reversed(range(_STRETCHES)):
            new_set = _decide(self._record, self._tables, float(node), Life(0.0, 1.0, 0.0), 1.0, 1.0)
            self._tables.renewed[node] = new_set.cost
        self._survey = depths_m, layers
        self.reset()

    def reset(self) -> None:
        self._paces = Paces(self._c, *self._survey)
        self._last: tuple[float, float, float] | None = None

    def decide(self, reamed_m: float, life: Life) -> Decision:
        here, tables = min(reamed_m / self._node_m, _STRETCHES), self._tables
        if self._last is not None and life.wear >= self._last[1] and here > self._last[0]:
            before, wear, price = self._last
            row = tables.wear[min(int(tables.prices.searchsorted(price)), len(tables.prices) - 1)]
            met, planned = _table_wear(self._c, wear, life.wear - wear), _at(row, here) - _at(row, before)
            self._paces.record(int(before), met, planned, (here - before) * self._node_m)
        paced, doubt = self._paces.applied(tables.wear, int(here))
        decision = _decide_in_doubt(self._record, tables._replace(wear=paced), float(here), life, doubt)
        self._last = here, life.wear, decision.wear_price
        return decision
