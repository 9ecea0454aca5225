import gymnasium as gym
import numpy as np
import polars as pl
import pytest

import mpcsim
from mpcsim.env import ReamingEnv
from mpcsim.supervisor import training
from mpcsim.supervisor.monitors import Monitors


@pytest.fixture(scope="module")
def monitors_file(column, tmp_path_factory):
    """Monitors trained once, on other ground than the tests'."""
    path = tmp_path_factory.mktemp("monitors") / "monitors.npz"
    training.trained_monitors(column(("sandstone", 30), ("granite", 30))).save(path)
    return path


@pytest.fixture
def ream(monitors_file):
    def run(scenario, supervisor="learned", seed=0, force_kn=1700, **options):
        options |= {"monitors_file": str(monitors_file)} if supervisor in ("learned", "odometer") else {}
        controller = mpcsim.make_controller("constant", scenario, speed_rpm=4, force_kn=force_kn)
        return mpcsim.simulate(scenario, controller, seed, mpcsim.make_supervisor(supervisor, scenario, **options))

    return run


@pytest.fixture(scope="module")
def blocky(column):
    return column(("andesite", 30, {"rqd": 30}), faults={"breaks_per_m": 0, "block_strength": 5})


@pytest.mark.parametrize("supervisor", ["learned", "ideal"])
def test_bounces_are_called_and_cleared_where_no_supervisor_breaks_a_rod(ream, blocky, supervisor):
    assert ream(blocky, "none").summary["ending"] == "broken rod"
    run = ream(blocky, supervisor)
    assert (run.summary["finished"], run.summary["stalls"]) == (True, 0)
    assert run.summary["fault_calls"] == run.summary["faults"] >= 5
    assert run.events["event"].to_list()[:3] == ["bit bouncing", "fault", "resume"]
    forces = run.trace.filter("supervising")["force_set_kn"].to_list()
    assert forces[1] < 200
    assert pytest.approx(0.7 * 1700) in forces


@pytest.mark.parametrize("period_s", [5, 60])
def test_bounces_are_called_at_other_control_periods(ream, blocky, period_s):
    summary = ream(blocky.changed({"control_period_s": period_s})).summary
    assert summary["finished"]
    assert summary["faults"] <= summary["fault_calls"] <= summary["faults"] + 1


def test_each_event_follows_from_its_score_and_threshold(ream, column):
    run = ream(column(("granite", 60, {"rqd": 50}), wear={"initial_wear": 0.85}))
    called = run.events.filter(pl.col("source") == "supervisor", pl.col("event") != "resume")
    assert set(called["event"]) >= {"fault", "cutter change"}
    assert (called["score"] > called["threshold"]).all()
    assert (called["reason"].str.len_chars() > 10).all()


def test_a_hard_band_with_new_cutters_sets_off_no_replacement(ream, column):
    run = ream(column(("granite", 40), truth={"strength_ratio": 1.6}, faults={"breaks_per_m": 0}), force_kn=2400)
    assert run.summary["cutter_changes"] == 0
    assert run.trace["cutter_score"].drop_nans().max() < 0


def test_worn_cutters_in_soft_rock_do_and_before_one_fails(ream, column):
    scenario = column(("sandstone", 120), truth={"strength_ratio": 0.8}, wear={"initial_wear": 0.8})
    run = ream(scenario, force_kn=1500)
    assert (run.summary["cutter_changes"], run.summary["cutter_failures"]) == (1, 0)
    assert "KSVM" in run.events.filter(event="cutter change")["reason"][0]


def test_a_worn_set_that_will_finish_is_not_changed(ream, column):
    run = ream(column(("sandstone", 3), wear={"initial_wear": 0.94}))
    assert run.trace["cutter_score"].drop_nans().min() > 0
    assert run.summary["cutter_changes"] == 0


def test_the_wear_estimate_covers_the_truth(ream, column):
    scenario = column(("granite", 10), ("gneiss", 10), faults={"breaks_per_m": 0})
    ends = pl.concat(ream(scenario, seed=seed).trace[-1] for seed in range(16))
    sigmas = (ends["wear_estimate"] - ends["wear"]) / ends["wear_spread"]
    assert abs(sigmas.mean()) < 0.75
    assert 0.5 < sigmas.std() < 1.6


def test_a_broken_cutter_is_noticed_and_shortens_the_life(column, monitors_file):
    scenario = column(("granite", 60), faults={"breaks_per_m": 0, "bounces_per_m": 0}, wear={"initial_wear": 0.2})
    env = mpcsim.Supervised(gym.make("mpcsim/Reaming-v0", scenario=scenario), monitors_file)
    env.reset(seed=0)
    env.unwrapped.fleet.break_cutter(0, 12)
    for _ in range(80):
        env.step(np.zeros(2, np.float32))
    assert [event.event for event in env.supervisor.events] == ["broken cutter"]
    assert env.supervisor.life.left < 0.6


def test_the_odometer_changes_by_distance_but_not_at_the_very_end(ream, column):
    run = ream(column(("sandstone", 22)), "odometer", interval_m=10, finish_m=3)
    assert run.events.filter(event="cutter change")["depth_m"].to_list() == [pytest.approx(11.9, abs=0.15)]


def test_the_learned_supervisor_needs_nothing_but_the_sensors(column, monitors_file):
    """Fed a recording, with no plant behind it, it makes the same calls."""
    scenario = column(("granite", 50, {"rqd": 40}), wear={"initial_wear": 0.88})
    env = mpcsim.Supervised(ReamingEnv(scenario), monitors_file)
    first, _ = env.reset(seed=0)
    recording = [env.step(np.zeros(2, np.float32)) for _ in range(1500)]
    replayed = mpcsim.make_supervisor(monitors_file, scenario)
    replayed.reset(first, 0.88)
    for observation, *_, info in recording:
        replayed.observe(observation, info["samples"], info["time_s"])
    assert replayed.events == env.supervisor.events != []


def test_damaged_monitors_are_refused_and_damaged_cached_ones_are_trained_again(
    column, monitors_file, tmp_path, monkeypatch
):
    (tmp_path / "cut.npz").write_bytes(monitors_file.read_bytes()[:500])
    with pytest.raises(mpcsim.InputError, match="damaged"):
        Monitors.load(tmp_path / "cut.npz")

    monkeypatch.setenv("MPCSIM_CACHE", str(tmp_path))
    scenario = column(("shale", 7))
    first = training.trained_monitors(scenario)
    (cached,) = (tmp_path / "monitors").iterdir()
    cached.write_bytes(b"\0" * 100)
    training._trained.cache_clear()
    assert np.array_equal(training.trained_monitors(scenario).cutter.model.weights, first.cutter.model.weights)
    assert Monitors.load(cached).fault.threshold == first.fault.threshold


@pytest.mark.parametrize("seed", range(4))
def test_cutters_that_wear_far_faster_than_declared_are_changed_before_the_head_is_wrecked(ream, column, seed):
    scenario = column(("granite", 50), truth={"abrasivity_ratio": 5}, wear={"initial_wear": 0.1})
    summary = ream(scenario, seed=seed).summary
    assert summary["finished"]
    assert 1 <= summary["cutter_failures"] <= 3 * summary["cutter_changes"] + 2


def test_the_odometer_does_not_run_a_failed_cutter_into_a_wreck(ream, column):
    scenario = column(("granite", 30), wear={"initial_wear": 0.9}, truth={"abrasivity_ratio": 2})
    run = ream(scenario, "odometer", interval_m=1000)
    assert run.summary["finished"]
    assert run.events.filter(event="cutter change")["reason"].to_list() == ["the head is out of balance"]


def test_a_policy_does_not_pass_for_monitors():
    with pytest.raises(mpcsim.InputError, match="does not hold monitors"):
        mpcsim.make_supervisor(mpcsim.make_controller("ppo").options.policy_file, "granite")


def test_a_flatter_cutting_law_does_not_pass_for_abrasive_rock(ream, column):
    """Under the declared law, so little advance at twice the surveyed force could only mean stronger rock."""
    truth, ground = {"exponent": 1.5, "max_penetration_mm": 12}, {"survey_error": 0}
    scenario = column(("granite", 30), truth=truth, ground=ground, faults={"breaks_per_m": 0})
    ends = pl.concat(ream(scenario, seed=seed, force_kn=2100).trace[-1] for seed in range(6))
    assert (ends["wear_estimate"] / ends["wear"]).mean() == pytest.approx(1, abs=0.07)


@pytest.mark.parametrize(
    ("ripples", "breaks"),
    [([0.13, 0.03, 0.12, *np.linspace(0.12, 0.2, 40)], 1), ([0.13] * 10 + [0.2] * 4, 2)],
    ids=["a dropout and a drift", "a step"],
)
def test_only_a_step_in_the_ripple_is_another_broken_cutter(column, monitors_file, ripples, breaks):
    scenario = column(("granite", 60))
    env = mpcsim.Supervised(ReamingEnv(scenario), monitors_file)
    observation, _ = env.reset(seed=0)
    env.supervisor.cutter_monitor.threshold = -np.inf
    samples, second = np.tile([4.0, 1700, 150, 1.5, 0, 45, 45], (30, 1)), np.arange(30)
    for period, ripple in enumerate([0.0] * 10 + np.repeat(ripples, 10).tolist()):
        samples[:, 2] = 150 * (1 + ripple * np.sin(2 * np.pi * second / 15))
        env.supervisor.observe(observation, samples.copy(), 30.0 * (period + 1))
    assert [event.event for event in env.supervisor.events].count("broken cutter") == breaks


def test_a_noisy_force_does_not_pass_for_ramps(column):
    def estimates(noise):
        scenario = column(("granite", 15), sensors={"force_noise": noise}, faults={"bounces_per_m": 0})
        controller = mpcsim.make_controller("constant", scenario, speed_rpm=4, force_kn=1900)
        return [mpcsim.simulate(scenario, controller, seed).trace["wear_estimate"][-1] for seed in range(6)]

    assert estimates(0.06) == pytest.approx(estimates(0.01), rel=0.04)
