import json

import numpy as np
import polars as pl
import pytest
import tomli_w
from typer.testing import CliRunner

import mpcsim
from mpcsim.cli import app


def test_the_quantiles_are_those_of_the_same_raises_run_one_by_one(column):
    scenario = column(("granite", 3), wear={"initial_wear": 0.9, "abrasion_km": 150})
    plan = mpcsim.plan(scenario, 10, "constant", "ideal", workers=1)
    runs = [mpcsim.simulate(scenario, "constant", seed, "ideal").summary for seed in range(10)]
    costs = sorted(run["cost"] for run in runs)
    assert list(plan.summary["cost"].values()) == [costs[0], costs[4], costs[8]]
    assert plan.summary["one_set_chance"] == np.mean([run["cutter_changes"] == 0 for run in runs])
    assert plan.raises["final_wear"].to_list() == [run["final_wear"] for run in runs]
    assert plan.changes["chance"].sum() == pytest.approx(np.mean([run["cutter_changes"] for run in runs]))


def test_a_raise_that_is_given_up_does_not_look_cheap(column):
    summary = mpcsim.plan(column(("granite", 3), time_limit_h=0.2), 2, "constant", "none", workers=1).summary
    assert (summary["finish_chance"], summary["one_set_chance"], summary["days"]["p50"]) == (0, 0, None)


def test_the_command_names_the_limit_and_keeps_text_as_text(column, tmp_path):
    rock = dict(mpcsim.scenario.ROCKS["granite"])
    scenario = column(("=$1+$1", 2, rock), rig={"torque_limit_knm": 100})
    (tmp_path / "rig.toml").write_text(tomli_w.dumps(scenario.to_dict()))
    arguments = ["plan", str(tmp_path / "rig.toml"), "--supervisor", "ideal", "--raises", "2", "--workers", "1"]
    printed = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path), "--json"], catch_exceptions=False).stdout
    assert json.loads(printed)["raises"] == 2
    row = pl.read_csv(tmp_path / "setpoints.csv").row(0, named=True)
    assert (row["rock"], row["limit"]) == ("'=$1+$1", "torque")
    assert 90 < row["torque_knm"] < 100
    # The head's 9.5 t and 4 m of rods at 387 kg/m, on cylinders of 0.13 m².
    assert row["pressure_bar"] == pytest.approx((row["force_kn"] + 9.81 * (9.5 + 4 * 0.387)) / 13, abs=0.01)
