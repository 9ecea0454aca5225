"""The cheapest steady setpoints in a known rock, by search over a grid."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import economics
from mpcsim.plant import laws
from mpcsim.plant.constants import ROCK_FIELDS

_SPEED_SHARES = np.geomspace(0.1, 1, 40)
_FORCE_SHARES = np.geomspace(0.1, 1, 80)
_USABLE_SHARE = 0.97  # of each limit: a controller keeps about this margin
_CHUNK = 32


class Setpoints(NamedTuple):
    """Arrays of (prices, places). `cost_per_m` leaves out wear."""

    speed_rpm: Floats
    force_kn: Floats
    wear_per_m: Floats
    cost_per_m: Floats


def best_setpoints(
    c: SimpleNamespace, rocks: Record, depths_m: Floats, wear_prices: Floats, bluntness: float
) -> Setpoints:
    """For each price of a cutter set's life, the cheapest setpoints at each depth that keep the limits."""
    chunks = [slice(start, start + _CHUNK) for start in range(0, len(depths_m), _CHUNK)]
    return Setpoints(*np.concatenate([_search(c, rocks[at], depths_m[at], wear_prices, bluntness) for at in chunks], 2))


def _search(c: SimpleNamespace, rocks: Record, depths_m: Floats, wear_prices: Floats, bluntness: float) -> Floats:
    rock = SimpleNamespace(**{name: rocks[name][:, None, None] for name in ROCK_FIELDS})
    depth_m = depths_m[:, None, None]
    force_kn = _FORCE_SHARES * np.minimum(c.force_limit_kn, laws.force_cap_kn(c, depth_m))
    duty = economics.steady_duty(c, rock, c.speed_limit_rpm * _SPEED_SHARES[:, None], force_kn, depth_m, bluntness)
    wear = economics.wear_per_m(c, duty, rock.cai)
    cost = c.rig_per_h / duty.rate_m_h + c.energy_per_kwh * economics.energy_kwh_per_m(c, duty)
    cost += economics.breakage_cost_per_m(c, duty, rock.blockiness)
    load = np.max(list(economics.limit_ratios(c, duty).values()), axis=0)
    # Where nothing keeps the limits, what breaks them least is all that is left.
    allowed = load <= np.maximum(_USABLE_SHARE, load.min(axis=(1, 2), keepdims=True))

    table = np.stack(np.broadcast_arrays(duty.speed_rpm, force_kn, wear, cost)).reshape(4, len(depths_m), -1)
    barred = np.where(allowed, cost, np.inf).reshape(len(depths_m), -1)
    best = np.array([np.argmin(barred + price * table[2], axis=1) for price in wear_prices])
    return table[:, np.arange(len(depths_m)), best]
