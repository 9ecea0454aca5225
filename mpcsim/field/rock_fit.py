"""The cutting law turned round: the rock that a logged duty implies."""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.field.track import Duty
from mpcsim.plant import laws

_DEEPEST_SHARE = 0.8  # of the insert height, for an operating point


class Site(NamedTuple):
    """The factors that carry the survey's operating points to the logged ones."""

    force: float
    torque: float


def implied_force0_kn(c: SimpleNamespace, duty: Duty, penetration0_mm: Floats | float, bluntness: float) -> Floats:
    """The operating point's force at which `laws.penetration_mm` gives the logged penetration."""
    cut_mm = np.minimum(duty.penetration_mm, 0.97 * c.max_penetration_mm)
    drive = cut_mm / (c.max_penetration_mm - cut_mm) * (c.max_penetration_mm / penetration0_mm - 1)
    return np.asarray(duty.force_kn / drive ** (1 / c.exponent) / (1 + c.blunting * bluntness))


def torque_knm(c: SimpleNamespace, rock: Record, duty: Duty, cut_mm: Floats) -> Floats:
    """The law's torque at this penetration. The rock's strength cancels out of it."""
    weakening = laws.weakening(c, duty.speed_rpm) / laws.weakening(c, rock.speed0_rpm)
    ratio = laws.torque_ratio(c, duty.force_kn / rock.force0_kn, cut_mm / rock.penetration0_mm, weakening)
    return np.asarray(rock.torque0_knm * ratio)


def site_factors(c: SimpleNamespace, survey: Record, duty: Duty, bluntness: float) -> Site:
    """`survey` has the surveyed rock at each row of `duty`, whose force is net."""
    force = float(np.median(implied_force0_kn(c, duty, survey.penetration0_mm, bluntness) / survey.force0_kn))
    return Site(force, force * float(np.median(duty.torque_knm / torque_knm(c, survey, duty, duty.penetration_mm))))


def fitted_rock(c: SimpleNamespace, survey: Record, site: Site, duty: Duty, bluntness: float) -> tuple[float, float]:
    """One layer's strength over the site's, and its operating point's penetration, from its rows."""
    grid_mm = c.max_penetration_mm * np.geomspace(0.002, _DEEPEST_SHARE, 1000)
    rock, middle = SimpleNamespace(**dict(zip(survey.dtype.names, survey.tolist(), strict=True))), _medians(duty)
    excess = np.median(duty.torque_knm / torque_knm(c, rock, duty, duty.penetration_mm)) * site.force / site.torque
    wanted_knm = excess * torque_knm(c, rock, middle, middle.penetration_mm)
    surveyed_mm, rock.penetration0_mm = rock.penetration0_mm, grid_mm
    # Where torque hardly depends on penetration, the second term keeps the survey's.
    misfit = np.log(torque_knm(c, rock, middle, middle.penetration_mm) / wanted_knm) ** 2
    penetration0_mm = float(grid_mm[np.argmin(misfit + 1e-3 * np.log(grid_mm / surveyed_mm) ** 2)])
    force0_kn = float(np.median(implied_force0_kn(c, duty, penetration0_mm, bluntness)))
    return force0_kn / (site.force * rock.force0_kn), penetration0_mm


def energy_kwh_m3(c: SimpleNamespace, survey: Record, site: Site, strength: float, penetration0_mm: float) -> float:
    """The specific energy that gives a layer this operating point, by Eq. 21."""
    force_kn, torque = strength * site.force * survey.force0_kn, strength * site.torque * survey.torque0_knm
    return float(laws.specific_energy_kwh_m3(c, torque, force_kn, penetration0_mm))


def rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _medians(duty: Duty) -> Duty:
    return Duty(*(np.median(values, keepdims=True) for values in duty))
