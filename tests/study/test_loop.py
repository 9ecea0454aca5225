import signal

import numpy as np
import pytest

import mpcsim
from mpcsim.plant.state import COST_ITEMS
from mpcsim.report.summary import facts
from mpcsim.study.profile import by_depth


def test_the_summary_agrees_with_the_trace(column):
    run = mpcsim.simulate(column(("shale", 5, {"rqd": 10})), "elm-mpc", supervisor="ideal")
    s, trace = run.summary, run.trace
    assert (s["finished"], s["steps"], s["length_m"], trace["depth_m"][-1]) == (True, len(trace), 5, 0)
    assert (trace["rate_m_h"] * trace["running_s"]).sum() / 3600 == pytest.approx(5)
    assert sum(s[item] for item in COST_ITEMS) == pytest.approx(5 * s["cost_per_m"])
    assert s["faults"] == len(run.events.filter(event="bit bouncing")) > 0
    assert s["limit_violations"] == (trace["violated"] != "").sum()
    assert s == mpcsim.simulate(run.scenario, "elm-mpc", supervisor="ideal", record=False).summary


def test_one_seed_gives_one_trace_whatever_the_global_generator_holds(column):
    traces = []
    for global_seed, seed in ((1, 7), (2, 7), (2, 8)):
        np.random.seed(global_seed)  # noqa: NPY002
        traces.append(mpcsim.simulate(column(("granite", 2)), "elm-mpc", seed, "ideal").trace)
    assert traces[0].equals(traces[1])
    assert not traces[1].equals(traces[2])


def test_ctrl_c_keeps_what_was_simulated(column):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with pytest.raises(mpcsim.Interrupted) as caught:
        mpcsim.simulate(
            column(("granite", 50)), "pi", 0, "ideal", progress=lambda _: signal.raise_signal(signal.SIGINT)
        )
    assert signal.signal(signal.SIGINT, previous) is signal.default_int_handler
    run = caught.value.run
    assert (run.summary["ending"], run.summary["steps"], len(run.trace)) == ("interrupted", 200, 200)


def test_a_raise_that_cannot_be_finished_says_why(column):
    scenario = column(("granite", 5))
    idle = mpcsim.make_controller("constant", scenario, speed_rpm=0, force_kn=0)
    summary = mpcsim.simulate(scenario, idle, supervisor="none").summary
    assert (summary["finished"], summary["ending"]) == (False, "no progress")
    assert "too low to cut" in summary["why"]


@pytest.mark.parametrize("seed", [-1, 0.5, "1", None])
def test_a_bad_seed_is_refused(seed):
    with pytest.raises(mpcsim.InputError, match="seed"):
        mpcsim.simulate("granite", "constant", seed)


def test_what_is_not_a_controller_is_told_the_way_out(column, tmp_path):
    class Seedless:
        def reset(self):
            pass

    class Model:
        def predict(self, observation):
            pass

    (tmp_path / "model.zip").write_bytes(b"PK\x03\x04\xff")
    for given, way_out in (
        (Seedless(), "seed=None"),
        (Model(), "save_policy"),
        (tmp_path / "model.zip", "save_policy"),
    ):
        with pytest.raises(mpcsim.InputError, match=way_out):
            mpcsim.simulate(column(("granite", 1)), given, supervisor="none")


def test_an_action_in_the_rigs_units_is_refused(column):
    class InRpmAndKn(mpcsim.Controller):
        def act(self, observation, info):
            return [4, 1800]

    scenario = column(("granite", 1))
    with pytest.raises(mpcsim.InputError, match="far outside"):
        mpcsim.simulate(scenario, InRpmAndKn(scenario), supervisor="none")


def test_a_raise_that_stalls_all_the_way_still_has_a_profile_and_names_its_limit(column):
    scenario = column(("granite", 0.5), exact=True)
    run = mpcsim.simulate(scenario, mpcsim.make_controller("constant", scenario, force_kn=3400), supervisor="none")
    assert run.summary["stalls"] > 5
    assert by_depth(run, 5)["force_kn"].is_between(1000, 3400).to_list() == [True] * 5
    assert "(torque " in facts(run)["Over a limit"]
