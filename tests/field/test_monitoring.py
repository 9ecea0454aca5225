import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import tomli_w
from typer.testing import CliRunner

import mpcsim
from mpcsim.cli import app
from mpcsim.field.events import Events, event_rows
from mpcsim.field.log import Log
from mpcsim.field.track import Track


@pytest.fixture(scope="module")
def rig(column):
    faults = {"bounces_per_m": 1.0, "breaks_per_m": 0}
    return column(
        ("granite", 24, {"rqd": 60}), wear={"abrasion_km": 25}, faults=faults, prices={"trip_h": 1, "cutter_set": 3000}
    )


@pytest.fixture(scope="module")
def folder(rig, tmp_path_factory):
    folder = tmp_path_factory.mktemp("raise")
    log, events = mpcsim.simulated_log(rig, "constant", seed=2)
    log.write_parquet(folder / "log.parquet")
    events.write_csv(folder / "events.csv")
    (folder / "rig.toml").write_text(tomli_w.dumps(rig.to_dict()))
    return folder


@pytest.fixture(scope="module")
def trained(rig, folder):
    result = mpcsim.monitor(mpcsim.read_log(folder / "log.parquet"), rig, mpcsim.read_events(folder / "events.csv"))
    result.trained.save(folder / "own.npz")
    return result


def test_monitors_trained_on_a_log_call_its_later_events(trained):
    forward = trained.summary["forward"]
    # With 8% of the windows due, calling blindly reaches an F1 of 0.15 at best.
    assert forward["cutter"]["f1"] > 2 * 0.15
    assert forward["fault"]["f1"] > 0.6


def test_no_window_is_scored_by_a_model_that_has_seen_it(trained):
    second_change_s = trained.events.filter(event="cutter change")["time_s"][1]
    assert trained.windows.filter(pl.col("time_s") < second_change_s)["cutter_score"].count() == 0


def test_the_saved_monitors_supervise_another_raise(rig, folder, trained):
    summary = mpcsim.simulate(rig, "constant", 3, folder / "own.npz", record=False).summary
    assert summary["finished"]
    assert summary["fault_calls"] >= 0.7 * summary["faults"] > 0


@pytest.mark.parametrize("step_s", [0.25, 10])
def test_the_sampling_rate_does_not_change_the_wear_estimate(rig, folder, trained, step_s):
    log = mpcsim.read_log(folder / "log.parquet")
    arrays = {name: values[:8000] for name, values in vars(log).items() if isinstance(values, np.ndarray)}
    rows = np.arange(0, 8000, step_s)
    other = {name: values[rows.astype(int)] for name, values in arrays.items()}
    other["time_s"] = other["time_s"] + rows % 1
    wears = [
        mpcsim.monitor(Log(**each), rig, supervisor=folder / "own.npz").windows["wear_estimate"][-1]
        for each in (arrays, other)
    ]
    assert 0.05 < wears[0] == pytest.approx(wears[1], rel=0.1)


def test_the_commands_write_their_files_and_overwrite_nothing(folder, trained, tmp_path):
    log, rig = str(folder / "log.parquet"), ["--scenario", str(folder / "rig.toml")]
    for command, options, out, written, key in (
        ("monitor", [*rig, "--events", str(folder / "events.csv")], "m", "m/supervisor.npz", "phases"),
        ("replay", ["--period", "300"], "r", "r/replay.png", "rows"),
        ("calibrate", rig, "c.toml", "c.toml", "held_out"),
    ):
        arguments = [command, log, *options, "--out", str(tmp_path / out), "--json"]
        assert json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)[key]
        assert (tmp_path / written).exists()
        assert "--force" in str(CliRunner().invoke(app, arguments).exception)
    assert mpcsim.load_scenario(tmp_path / "c.toml").length_m == 24


def steady(time_s, **more):
    return Log(*np.full((4, len(time_s)), 3.0), time_s=np.asarray(time_s, float), **more)


def test_rows_that_share_a_time_stamp_are_spaced_evenly():
    track = Track.of(steady(np.arange(600) // 60 * 60))
    np.testing.assert_array_equal(track.clock_s, np.arange(600))


def test_a_wild_reading_of_position_adds_no_advance():
    position_m = 100 - 0.01 * np.arange(200)
    position_m[[40, 90, 91]] = 0, 999, 999
    advance_m = Track.of(steady(np.arange(200), position_m=position_m)).advance_m
    np.testing.assert_allclose(advance_m, 0.01 * np.arange(200), atol=0.035)


def test_a_change_with_a_date_only_falls_in_the_longest_stop_of_its_day():
    log = steady(86_400 * 20_000 + 600 * np.r_[0:200, 230:400])
    changes, _ = event_rows(Events(np.array([True]), np.array([86_400.0 * 20_001])), log, Track.of(log), [])
    assert changes.tolist() == [200]
    among_timed = Events(np.array([True, False]), 86_400.0 * np.array([20_001, 20_000.5]))
    assert event_rows(among_timed, log, Track.of(log), [])[0].tolist() == [200]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,event\n45364.3,fault\n", "a spreadsheet's days"),
        ("time,event\n5,lunch\n", "row 2: the event is 'lunch'"),
        ("event,note\nfault,x\n", "a time or a position"),
    ],
)
def test_an_unclear_table_of_events_is_refused(tmp_path, text, message):
    (tmp_path / "events.csv").write_text(text)
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.read_events(tmp_path / "events.csv")


def test_a_log_without_time_is_refused():
    with pytest.raises(mpcsim.InputError, match="Map time="):
        mpcsim.monitor(replace(steady(np.arange(50)), time_s=None))


def test_the_plc_log_has_its_fifteen_phases(measured):
    result = mpcsim.monitor(measured("tbm-plc-log"))
    assert (result.summary["phases"], result.summary["thrust_rows"]) == (15, 258)
    assert result.windows["current_min_a"].min() > 0
    assert result.windows["since_change_m"].is_sorted()
