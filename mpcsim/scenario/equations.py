"""The operating point of a rock: Eq. 18–23 of the raise-boring paper, scaled to the head's size."""

import math
from typing import NamedTuple

from mpcsim.errors import InputError

# Eq. 18, 19 and 22 hold no diameter. They are assumed to describe this head.
REFERENCE_DIAMETER_M = 2.6
REFERENCE_CUTTERS = 14

MAX_SPECIFIC_ENERGY_KWH_M3 = 20.0
MIN_SPEED_RPM = 0.5
KPA_PER_KWH_M3 = 3600.0


class OperatingPoint(NamedTuple):
    """Where the paper runs a reamer in one rock. The force is net, on the rock."""

    torque_knm: float
    force_kn: float
    speed_rpm: float
    specific_energy_kwh_m3: float
    penetration_mm: float

    @property
    def rate_m_h(self) -> float:
        return self.penetration_mm * self.speed_rpm * 0.06


def nominal_torque_knm(ucs_mpa: float, shore: float) -> float:
    """Reaming torque (Eq. 18)."""
    return 0.26 * ucs_mpa - 0.44 * shore + 52.50


def nominal_force_kn(torque_knm: float) -> float:
    """Net force on the rock (Eq. 19)."""
    return 11.533 * torque_knm + 356.2


def nominal_speed_rpm(rqd: float, e_gpa: float) -> float:
    """The speed that operators chose (Eq. 22)."""
    return 0.01 * rqd - 0.04 * e_gpa + 3.79


def nominal_specific_energy_kwh_m3(bts_mpa: float, e_gpa: float) -> float:
    """Specific energy (Eq. 23; the unit is inferred)."""
    denominator = 0.36 - 0.01 * bts_mpa - 0.0016 * e_gpa
    return 1.0 / denominator if denominator else math.inf


def reamed_area_m2(diameter_m: float, pilot_m: float) -> float:
    return math.pi / 4 * (diameter_m**2 - pilot_m**2)


def usual_cutters(diameter_m: float) -> int:
    """The cutter count that keeps the reference head's spacing."""
    return max(4, round(REFERENCE_CUTTERS * diameter_m / REFERENCE_DIAMETER_M))


def operating_point(
    *,
    ucs_mpa: float,
    bts_mpa: float,
    e_gpa: float,
    shore: float,
    rqd: float,
    diameter_m: float = REFERENCE_DIAMETER_M,
    pilot_m: float = 0.311,
    cutters: int | None = None,
    specific_energy_kwh_m3: float | None = None,
    speed_rpm: float | None = None,
    force_scale: float = 1.0,
    torque_scale: float = 1.0,
) -> OperatingPoint:
    """Eq. 18–23 for one rock and head.

    A measured `specific_energy_kwh_m3` or `speed_rpm` replaces Eq. 23 or Eq. 22. Outside the range of those equations
    one is required: nothing is clipped.
    """
    if not all(0 <= value < math.inf for value in (ucs_mpa, bts_mpa, e_gpa, shore, rqd)):
        raise InputError("ucs_mpa, bts_mpa, e_gpa, shore and rqd must be finite and not negative.")
    if not 0 <= pilot_m < diameter_m < math.inf:
        raise InputError(f"pilot_m ({pilot_m:g}) must be less than diameter_m ({diameter_m:g}). Check both.")
    size = diameter_m / REFERENCE_DIAMETER_M
    count = (cutters or usual_cutters(diameter_m)) / REFERENCE_CUTTERS

    reference_knm = nominal_torque_knm(ucs_mpa, shore)
    if reference_knm <= 0:
        raise InputError(f"UCS {ucs_mpa:g} MPa and Shore {shore:g} give no torque in Eq. 18. Check ucs_mpa and shore.")
    if specific_energy_kwh_m3 is None:
        specific_energy_kwh_m3 = nominal_specific_energy_kwh_m3(bts_mpa, e_gpa)
        if not 0 < specific_energy_kwh_m3 <= MAX_SPECIFIC_ENERGY_KWH_M3:
            raise InputError(
                f"BTS {bts_mpa:g} MPa and E {e_gpa:g} GPa are outside the range of Eq. 23 "
                f"({specific_energy_kwh_m3:.0f} kWh/m³). Give a measured value as specific_energy_kwh_m3"
                + (
                    ", and one as speed_rpm."
                    if speed_rpm is None and nominal_speed_rpm(rqd, e_gpa) < MIN_SPEED_RPM
                    else "."
                )
            )
    if speed_rpm is None:
        speed_rpm = nominal_speed_rpm(rqd, e_gpa)
        if speed_rpm < MIN_SPEED_RPM:
            raise InputError(
                f"E {e_gpa:g} GPa and RQD {rqd:g} are outside the range of Eq. 22 ({speed_rpm:.2f} rpm). "
                "Give a measured value as speed_rpm."
            )
        speed_rpm /= size

    torque_knm = reference_knm * count * size * torque_scale
    force_kn = nominal_force_kn(reference_knm) * count * force_scale
    resistance_kn = reamed_area_m2(diameter_m, pilot_m) * specific_energy_kwh_m3 * KPA_PER_KWH_M3 - force_kn
    if resistance_kn <= 0:
        raise InputError(
            f"{specific_energy_kwh_m3:.3g} kWh/m³ is too little for Eq. 21 at {force_kn:.0f} kN on this head. "
            "Check specific_energy_kwh_m3, the diameters and the cutter count."
        )
    penetration_mm = 1000 * 2 * math.pi * torque_knm / resistance_kn  # Eq. 21, per revolution
    return OperatingPoint(torque_knm, force_kn, speed_rpm, specific_energy_kwh_m3, penetration_mm)
