import math

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import mpcsim
from mpcsim.plant import laws
from mpcsim.plant.constants import constants

C = constants(mpcsim.load_scenario("granite"))


def test_penetration_passes_through_the_operating_point_and_saturates():
    assert laws.penetration_mm(C, 1000, 1000, 3.0, 0) == pytest.approx(3.0)
    assert laws.penetration_mm(C, 1300, 1000, 3.0, 1) == pytest.approx(3.0)
    assert laws.penetration_mm(C, 2000, 1000, 3.0, 0) == pytest.approx(24 / (1 + 7 * 0.2))
    assert laws.penetration_mm(C, 1e6, 1000, 3.0, 0) == pytest.approx(15)


def test_pull_carries_the_head_and_the_rods():
    assert laws.pull_kn(C, 1000, 297) == pytest.approx(1000 + 9.81 * (9.5 + 0.387 * 300))
    assert laws.pull_kn(C, laws.force_cap_kn(C, 297), 297) == pytest.approx(4160)
    assert laws.pressure_bar(C, 4160) == pytest.approx(320)


def test_rod_stress_matches_a_hand_calculation():
    assert laws.rod_stress_mpa(C, 4160, 0) == pytest.approx(84.4, abs=0.1)
    assert laws.rod_stress_mpa(C, 0, 225) == pytest.approx(math.sqrt(3) * 51.8, abs=0.1)


def test_rim_wear_matches_a_hand_calculation():
    # 100 kN a cutter, rolling at 0.7 m/s in rock of CAI 2, for an hour: 2.52 km, and heat doubles the wear.
    speed_rpm = 0.7 / 1.3 * 30 / math.pi
    assert laws.rim_wear_per_h(C, 1400, speed_rpm, 2) == pytest.approx(2 * 2.52 * (2 / 2057 + 0.4 ** (10 / 3) / 150))


def speed_swing(depth_m, torque_knm, speed_rpm, from_rest):
    """Integrate the head on its string, J·θ'' + c·(θ' − Ω) + k·(θ − Ω·t) = −T(θ'). Returns its last swing over Ω."""
    length_m, polar_m4 = depth_m + 3, math.pi / 32 * (0.286**4 - 0.138**4)
    stiffness, inertia = 80e6 * polar_m4 / length_m, 9.5 * 1.3**2 / 2 + 7.85 * polar_m4 * length_m / 3
    damping, drive = 0.4 * math.sqrt(stiffness * inertia), speed_rpm * math.pi / 30

    def rock_knm(omega):
        rpm = omega * 30 / math.pi
        return torque_knm * (1 + 0.2 * math.exp(-abs(rpm) / 0.5)) * math.tanh(rpm / 0.002)

    def motion(_, y):
        return drive - y[1], (stiffness * y[0] + damping * (drive - y[1]) - rock_knm(y[1])) / inertia

    start = (0, 0) if from_rest else (rock_knm(drive) / stiffness, 1.01 * drive)
    path = solve_ivp(motion, (0, 100), start, method="LSODA", rtol=1e-8, atol=1e-10, max_step=0.05)
    return np.ptp(path.y[1][path.t > 90]) / drive


@pytest.mark.parametrize(("depth_m", "torque_knm"), [(100, 60), (297, 60), (600, 200)])
def test_stick_slip_begins_where_the_torsional_equation_turns_unstable(depth_m, torque_knm):
    onset_rpm = laws.stick_slip_onset_rpm(C, torque_knm, laws.torsional_impedance_knm_rpm(C, depth_m))
    assert speed_swing(depth_m, torque_knm, 0.96 * onset_rpm, from_rest=False) > 1
    assert speed_swing(depth_m, torque_knm, 1.04 * onset_rpm, from_rest=False) < 0.01


@pytest.mark.parametrize(("depth_m", "torque_knm"), [(297, 60), (297, 200)])
def test_stick_slip_lasts_to_about_the_release_speed(depth_m, torque_knm):
    release_rpm = laws.stick_slip_release_rpm(C, torque_knm, laws.torsional_impedance_knm_rpm(C, depth_m))
    assert speed_swing(depth_m, torque_knm, 0.75 * release_rpm, from_rest=True) > 1
    assert speed_swing(depth_m, torque_knm, 1.3 * release_rpm, from_rest=True) < 0.01


def test_the_default_string_sticks_below_about_1_4_rpm_at_300_m():
    assert laws.stick_slip_onset_rpm(C, 60, laws.torsional_impedance_knm_rpm(C, 300)) == pytest.approx(1.4, abs=0.05)
