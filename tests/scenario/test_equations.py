import math

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import mpcsim
from mpcsim.scenario import ROCKS


def point(rock, **changes):
    return mpcsim.operating_point(**{name: value for name, value in ROCKS[rock].items() if name != "cai"} | changes)


@pytest.mark.parametrize(
    ("rock", "by_hand"),
    [
        ("sandstone", (54.82, 988.4, 3.74, 4.032, 4.594, 1.0309)),
        ("limestone", (54.78, 988.0, 2.79, 4.808, 3.842, 0.6431)),
        ("granite", (60.58, 1054.9, 2.69, 6.250, 3.262, 0.5265)),
        ("basalt", (72.82, 1196.0, 1.74, 10.204, 2.395, 0.2500)),
    ],
)
def test_operating_points_match_hand_calculations(rock, by_hand):
    found = point(rock, diameter_m=2.6, pilot_m=0.311)
    assert (*found, found.rate_m_h) == pytest.approx(by_hand, rel=2e-4)


@given(st.floats(20, 300), st.floats(2, 18), st.floats(5, 85), st.floats(10, 100), st.floats(0, 100), st.floats(1, 8))
def test_work_done_equals_energy_of_the_rock_removed(ucs, bts, e, shore, rqd, diameter_m):
    assume(bts + 0.16 * e < 30.9 and 0.01 * rqd - 0.04 * e > -3.28)
    p = mpcsim.operating_point(ucs_mpa=ucs, bts_mpa=bts, e_gpa=e, shore=shore, rqd=rqd, diameter_m=diameter_m)
    work_kj = 2 * math.pi * p.torque_knm + p.force_kn * p.penetration_mm / 1000
    volume_m3 = math.pi / 4 * (diameter_m**2 - 0.311**2) * p.penetration_mm / 1000
    assert work_kj / 3600 == pytest.approx(p.specific_energy_kwh_m3 * volume_m3)


def test_a_head_twice_as_wide_needs_twice_the_force_and_four_times_the_torque_at_half_the_speed():
    small, large = point("granite"), point("granite", diameter_m=5.2)
    assert (large.force_kn, large.torque_knm, large.speed_rpm) == pytest.approx(
        (2 * small.force_kn, 4 * small.torque_knm, small.speed_rpm / 2)
    )


@pytest.mark.parametrize(
    ("changes", "way_out"),
    [
        ({"bts_mpa": 19, "e_gpa": 86.2}, "specific_energy_kwh_m3"),
        ({"bts_mpa": 28}, "specific_energy_kwh_m3"),
        ({"bts_mpa": 35}, "specific_energy_kwh_m3"),
        ({"bts_mpa": 5, "e_gpa": 110}, "speed_rpm"),
        ({"pilot_m": 3}, "pilot_m"),
        ({"ucs_mpa": math.nan}, "finite"),
    ],
)
def test_values_outside_the_equations_are_refused_not_clipped(changes, way_out):
    with pytest.raises(mpcsim.InputError, match=way_out):
        point("granite", **changes)


def test_measured_values_stand_in_past_the_poles():
    found = point("granite", bts_mpa=30, e_gpa=120, specific_energy_kwh_m3=12, speed_rpm=2)
    assert (found.specific_energy_kwh_m3, found.speed_rpm) == (12, 2)
