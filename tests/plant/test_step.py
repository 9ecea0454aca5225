import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mpcsim
from mpcsim.env import ReamingEnv
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, TORQUE
from mpcsim.plant.state import COST_ITEMS
from mpcsim.scenario import ROCKS


class Rig:
    """An environment driven in rpm and kN, with its truth in view."""

    def __init__(self, scenario, seed=0):
        self.env, self.panel = ReamingEnv(scenario), mpcsim.Panel(scenario)
        self.info = self.env.reset(seed=seed)[1]
        self.s, self.cutters = self.env.fleet.states[0], self.env.fleet.cutters[0]

    def hold(self, speed_rpm, force_kn, periods=1, until=None):
        samples = []
        while len(samples) < periods and "ending" not in self.info and not (until and self.s[until]):
            self.info = self.env.step(self.panel.action(speed_rpm, force_kn))[4]
            samples.append(self.info["samples"])
        return np.array(samples)


@pytest.mark.parametrize("rock", ROCKS)
def test_the_plant_settles_on_the_papers_operating_point(column, rock):
    scenario = column((rock, 5), exact=True)
    point, rig = scenario.operating_point(scenario.geology[0]), Rig(scenario)
    last = rig.hold(point.speed_rpm, point.force_kn, 8)[-1, -1]
    assert (last[TORQUE], last[RATE]) == pytest.approx((point.torque_knm, point.rate_m_h), rel=1e-3)


def test_drives_ramp_and_then_lag(column):
    force_kn = Rig(column(("granite", 5), exact=True)).hold(4, 2000, 4).reshape(120, -1)[:, FORCE]
    assert np.diff(force_kn[:30]) == pytest.approx(40, rel=1e-4)
    assert (2000 - force_kn[60]) / (2000 - force_kn[50]) == pytest.approx(math.exp(-1), rel=1e-3)


def test_the_relief_valve_holds_the_pull_and_gives_more_force_as_rods_come_out(column):
    rig = Rig(column(("granite", 30), top_m=570, exact=True))
    rig.hold(4, 1e9, 10)
    assert rig.s["force_kn"] == pytest.approx(4160 - 9.81 * (9.5 + 0.387 * 603), rel=1e-3)
    deep_kn = rig.s["force_kn"]
    rig.hold(4, 1e9, 10_000)
    assert rig.s["force_now_kn"] - deep_kn == pytest.approx(9.81 * 0.387 * 30, rel=0.02)


def test_each_rod_costs_ten_minutes_and_the_head_restarts_unloaded(column):
    rig = Rig(column(("sandstone", 4), exact=True))
    running_s = (rig.hold(5, 1600, 1000, until="rod_changes")[..., SPEED] > 0).sum()
    assert (rig.s["reamed_m"], rig.s["time_s"]) == pytest.approx((1.5, running_s + 600), abs=2e-3)
    assert rig.hold(5, 1600)[0, 0, FORCE] == pytest.approx(40)
    rig.hold(5, 1600, 1000)
    assert (rig.info["ending"], rig.s["rod_changes"], rig.s["reamed_m"]) == ("finished", 2, 4)


@given(st.integers(0, 1000), st.sampled_from(sorted(ROCKS)))
def test_wear_never_falls_between_changes_and_the_books_balance(column, seed, rock):
    scenario = column((rock, 4, {"rqd": 30}), wear={"abrasion_km": 40}, faults={"breaks_per_m": 0.5})
    rig, rng = Rig(scenario, seed), np.random.default_rng(seed)
    rewards = powered_kj = 0.0
    while "ending" not in rig.info and rig.s["steps"] < 400:
        before, change = rig.cutters["wear"].copy(), rng.random() < 0.01
        if change:
            rig.env.change_cutters()
        _, reward, _, _, rig.info = rig.env.step(rng.uniform([-0.5, -0.5], [0.8, 0.3]))
        assert change or np.all(rig.cutters["wear"] >= before)
        assert rig.cutters["share"].sum() == pytest.approx(1)
        rewards += reward
        powered_kj += rig.s["torque_knm"] * rig.s["speed_rpm"] * math.pi / 30 * rig.s["running_s"]
    s, wrecked = rig.s, rig.info.get("ending") in ("broken rod", "wrecked head")
    by_hand = (
        500 * s["time_s"] / 3600
        + 0.15 * s["energy_kwh"]
        + 40_000 * (s["cutter_changes"] + s["wear"])
        + 250 * s["stalls"]
        + 10_000 * s["cutter_failures"]
        + wrecked * (240_000 + 500 * (24 + 0.2 * s["reamed_m"]))
    )
    assert sum(s[item] for item in COST_ITEMS) == pytest.approx(by_hand)
    assert 500 * rewards == pytest.approx(rig.env.fleet.c.value_per_m * s["reamed_m"] - by_hand)
    assert s["energy_kwh"] == pytest.approx(15 * s["time_s"] / 3600 + powered_kj / 3600 / 0.85, rel=0.05)


def test_outer_cutters_go_first_and_wear_lowers_torque_and_rate(column):
    rig = Rig(column(("granite", 30), exact=True, wear={"abrasion_km": 300}, string={"rod_length_m": 20}))
    new = rig.hold(4, 1800, 6)[-1, -1]
    worn = rig.hold(4, 1800, 900)[-1, -1]
    assert np.all(np.diff(rig.cutters["wear"]) > 0)
    assert worn[RATE] < 0.9 * new[RATE]
    assert worn[TORQUE] < 0.97 * new[TORQUE]


def test_a_failed_cutter_overloads_its_neighbours_and_unbalances_the_head(column):
    rig = Rig(column(("granite", 30), exact=True))
    rig.env.fleet.break_cutter(0, 10)
    torque_knm = rig.hold(4, 1800, 6)[-1, :, TORQUE]
    assert 14 * rig.cutters["share"][8:13] == pytest.approx([1, 1.5, 0, 1.5, 1])
    assert rig.cutters["wear"][9] > rig.cutters["wear"][12]
    assert np.abs(np.fft.rfft(torque_knm))[1:].argmax() + 1 == 2  # two revolutions in the period


def test_unchanged_cutters_end_in_a_wrecked_head(column):
    rig = Rig(column(("quartzite", 100), exact=True, wear={"initial_wear": 0.95}))
    rig.hold(5, 2000, 20_000)
    assert (rig.info["ending"], rig.s["cutter_failures"]) == ("wrecked head", 5)


def test_a_trip_takes_longer_the_more_has_been_reamed(column):
    rig = Rig(column(("sandstone", 30), exact=True))
    rig.hold(5, 1600, 500)
    reamed_m, time_s, wear = rig.s["reamed_m"], rig.s["time_s"], rig.s["wear"]
    rig.env.change_cutters()
    rig.hold(5, 1600)
    assert rig.s["time_s"] - time_s == pytest.approx(3600 * (24 + 0.2 * reamed_m) + 30)
    assert rig.s["cost_cutters_discarded"] == pytest.approx(40_000 * (1 - wear))


@pytest.fixture
def bouncing(column):
    rig = Rig(column(("andesite", 20, {"rqd": 40}), exact=True, faults={"bounces_per_m": 2, "block_strength": 100}))
    rig.hold(4, 1800, 1000, until="bouncing")
    return rig


def test_an_ignored_bounce_builds_torque_then_stalls_then_breaks_a_rod(bouncing):
    torque_knm = bouncing.hold(4, 1800, 100, until="stalls")[1:-1, :, TORQUE].mean(axis=1)
    assert np.all(np.diff(torque_knm) > 0)
    bouncing.hold(4, 1800, 100)
    assert (bouncing.info["ending"], bouncing.s["stalls"]) == ("broken rod", 3)


def test_unloading_clears_a_bounce_but_stopping_does_not(bouncing):
    bouncing.hold(0, 100, 10)
    assert bouncing.s["bouncing"]
    bouncing.hold(4, 100, 2)
    assert not bouncing.s["bouncing"]


def test_faults_follow_rqd_and_load(column):
    def bounces(rqd, force_kn):
        scenario = column(
            ("shale", 150, {"rqd": rqd}), exact=True, faults={"bounces_per_m": 0.5, "block_strength": 0.01}
        )
        rig = Rig(scenario)
        rig.hold(8, force_kn, 100_000)
        return rig.s["bounces"]

    assert bounces(50, 950) == pytest.approx(75, rel=0.3)
    assert bounces(50, 1500) > bounces(50, 950) > 2 * bounces(75, 950)
    assert bounces(100, 1500) == 0


def test_stick_slip_raises_peak_torque_and_wear_and_outlasts_its_cause(column):
    def run(*speeds_rpm):
        rig = Rig(column(("granite", 10), top_m=400, exact=True))
        for speed_rpm in speeds_rpm:
            rig.hold(speed_rpm, 1600, 5)
        wear = rig.s["wear"]
        rig.hold(speeds_rpm[-1], 1600)
        return rig.s["peak_torque_knm"], rig.s["wear"] - wear

    assert np.divide(run(1, 2.5), run(2.5, 2.5)) == pytest.approx([1.2, 1.5], rel=0.01)
    assert run(1, 8) == pytest.approx(run(8, 8), rel=0.01)


def test_too_much_torque_stalls_the_drive_and_the_raise_ends_by_itself(column):
    rig = Rig(column(("granite", 500), exact=True, rig={"torque_limit_knm": 8}))
    rig.hold(4, 2000, 100_000)
    assert rig.info["ending"] == "no progress"
    assert rig.s["stalls"] > 50


def test_sensors_have_the_declared_noise_and_current_follows_torque(column):
    noise = {"torque_noise": 0.02, "rate_noise": 0.08}
    rig = Rig(
        column(("granite", 50), exact=True, sensors=noise, string={"rod_length_m": 20}, wear={"abrasion_km": 1e9})
    )
    means = rig.hold(3, 1400, 1500)[5:].mean(axis=1)
    assert (means.std(axis=0) / means.mean(axis=0))[[TORQUE, RATE]] == pytest.approx([0.02, 0.08], rel=0.08)
    assert means[:, CURRENTS:].mean() == pytest.approx(45 + 135 * means[:, TORQUE].mean() / 225, rel=0.005)


def test_dropouts_read_zero_for_the_declared_share_of_the_time(column):
    rig = Rig(column(("granite", 50), exact=True, sensors={"dropouts_per_h": 9}, string={"rod_length_m": 20}))
    assert (~rig.hold(3, 1400, 2000).any(axis=2)).mean() == pytest.approx(9 * 20 / 3600, rel=0.25)


def test_every_controller_meets_the_same_rock(column):
    def rock_at_two_metres(speed_rpm):
        rig, rows = Rig(column(("granite", 3), faults={"bounces_per_m": 0}), seed=5), []
        while "ending" not in rig.info:
            rig.hold(speed_rpm, 1500)
            rows.append((rig.s["reamed_m"], rig.s["force0_kn"]))
        return np.interp([0.7, 1.3, 2.2], *np.transpose(rows))

    assert rock_at_two_metres(2) == pytest.approx(rock_at_two_metres(6), rel=1e-3)
