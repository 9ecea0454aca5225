"""What users stored with a release must open whole in every later one. The fixtures are never made again."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import mpcsim
from mpcsim.supervisor.monitors import Monitors
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


def test_a_run_opens_and_is_drawn_again(tmp_path):
    run = mpcsim.load_run(FORMAT_1 / "run")
    assert (run.scenario.name, run.controller.name, run.controller.options["horizon"]) == ("fractured", "elm-mpc", 20)
    assert len(run.trace) == run.summary["steps"] == 48
    assert (run.trace["rate_m_h"] * run.trace["running_s"]).sum() / 3600 == pytest.approx(run.summary["length_m"])
    mpcsim.write_report(shutil.copytree(FORMAT_1 / "run", tmp_path / "run"))
    assert "fractured" in (tmp_path / "run" / "report.html").read_text(encoding="utf-8")


def test_its_settings_still_run():
    scenario, controller, supervisor = (
        FORMAT_1 / "run" / f"{name}.toml" for name in ("scenario", "controller", "supervisor")
    )
    assert mpcsim.simulate(scenario, controller, 0, supervisor).summary["length_m"] == pytest.approx(1.11, rel=0.1)


def test_a_study_opens_and_is_drawn_again(tmp_path):
    runs = mpcsim.load_study(FORMAT_1 / "study").runs
    assert sorted(runs.select("controller", "seed").rows()) == [("elm-mpc", 0), ("elm-mpc", 1), ("pi", 0), ("pi", 1)]
    mpcsim.write_report(shutil.copytree(FORMAT_1 / "study", tmp_path / "study"))
    assert "elm-mpc" in (tmp_path / "study" / "report.html").read_text(encoding="utf-8")


def test_monitors_open_and_score_as_they_did():
    fault, cutter = Monitors.load(FORMAT_1 / "monitors.npz")
    assert fault.score(np.array([0.2, 0.15, 0.3, 0.2, 0.1, 2.0])) == pytest.approx(0.956687)
    worn = {"wear_estimate": 0.98, "wear_spread": 0.049, "ripple": 0.01}
    assert cutter.score(np.array([worn.get(name, 0.0) for name in MONITOR_FEATURE_NAMES])) == pytest.approx(2.371360)


def test_a_policy_opens_and_reams():
    scenario = mpcsim.load_scenario("granite", overrides={"geology.0.to_m": 2})
    policy, paper = (mpcsim.simulate(scenario, each, 0, "ideal") for each in (FORMAT_1 / "policy.toml", "empirical"))
    assert policy.summary["cost"] < 0.6 * paper.summary["cost"]
