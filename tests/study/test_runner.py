import os
import sys

import polars as pl
import pytest

import mpcsim
from mpcsim.study import job
from mpcsim.study.design import load_design
from mpcsim.study.engine import Engine
from mpcsim.study.runner import Runner


def carry_out(study, folder):
    """Returns how many runs were needed, and the table."""
    runner = Runner(load_design(study), folder)
    with Engine(1) as engine:
        runner.run(engine)
    return runner.to_run, runner.gather().runs


def test_results_are_those_of_single_runs(own_study, tmp_path):
    carry_out(own_study(others='"elm-mpc"'), tmp_path / "out")
    table = pl.read_csv(tmp_path / "out" / "results.csv")
    assert table.columns[:3] == ["scenario", "controller", "seed"]
    assert len(table) == 8
    scenario = mpcsim.load_scenario("granite", tmp_path / "hole.csv")
    for row in table.filter(controller="elm-mpc").iter_rows(named=True):
        summary = mpcsim.simulate(scenario, "elm-mpc", row["seed"], "none").summary
        assert {name: row[name] for name in summary} == summary
        assert 0 < row["step_median_ms"] <= row["step_p99_ms"] <= row["step_max_ms"]


def test_only_missing_or_damaged_runs_are_repeated(own_study, tmp_path):
    out = tmp_path / "out"
    _, first = carry_out(own_study(), out)
    assert carry_out(own_study(), out)[0] == 0
    next(out.glob("finished-runs/*/2.json")).write_text('{"summ')
    count, second = carry_out(own_study(seeds=6), out)
    assert count == 3
    assert second["cost"][:4].equals(first["cost"])
    assert not (out / "earlier").exists()


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("pilot.py", "1500", "1400"), ("hole.csv", "granite", "basalt"), ("study.toml", "4.5", "3.5")],
)
def test_an_edit_is_never_served_a_stale_result(own_study, tmp_path, file, old, new):
    study, out, edited = own_study(speed_rpm=4.5), tmp_path / "out", tmp_path / file
    _, before = carry_out(study, out)
    edited.write_text(edited.read_text().replace(old, new))
    count, after = carry_out(study, out)
    assert count == 4
    assert (before["cost"] != after["cost"]).all()
    assert mpcsim.load_study(out / "earlier").runs.equals(before)


def test_the_key_covers_imported_modules_and_the_package(own_study, tmp_path, monkeypatch):
    study, out, pilot = own_study(), tmp_path / "out", tmp_path / "pilot.py"
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "pilots_gains.py").write_text("GAIN = 1")
    pilot.write_text("import pilots_gains\n" + pilot.read_text())
    carry_out(study, out)
    (tmp_path / "pilots_gains.py").write_text("GAIN = 2")
    del sys.modules["pilots_gains"]
    assert carry_out(study, out)[0] == 4
    monkeypatch.setattr(job, "code_key", lambda: "another version")
    assert carry_out(study, out)[0] == 4


def test_an_edit_in_mid_study_does_not_reach_its_runs(own_study, tmp_path):
    _, expected = carry_out(own_study(), tmp_path / "plain")
    runner, pilot = Runner(load_design(own_study()), tmp_path / "out"), tmp_path / "pilot.py"
    with Engine(1) as engine:
        runner.run(engine, lambda _: pilot.write_text(pilot.read_text().replace("1500", "900")))
    assert runner.gather().runs["cost"].equals(expected["cost"])


def test_a_failed_run_is_recorded_and_tried_again(own_study, tmp_path):
    _, runs = carry_out(own_study(fail_on=1), tmp_path / "out")
    assert runs["error"].to_list() == [None, "ZeroDivisionError: no luck", None, None]
    assert runs["finished"].to_list() == [True, False, True, True]
    assert carry_out(own_study(fail_on=1), tmp_path / "out")[0] == 1


def test_somebody_elses_results_are_not_replaced(own_study, tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(mpcsim.InputError, match="--force"):
        carry_out(own_study(), tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


def test_a_worker_with_other_code_refuses_the_job(own_study):
    cell = load_design(own_study()).cells[0]
    assert "differs" in job.execute(job.pack(job.Job(*cell[:3], 0))._replace(code="old")).error


def test_one_worker_is_this_process():
    with Engine(1) as engine:
        assert engine.map(lambda _: os.getpid(), range(2)) == [os.getpid()] * 2
