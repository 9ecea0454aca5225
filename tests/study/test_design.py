import numpy as np
import pytest

from mpcsim import InputError, run_study
from mpcsim.settings import presets
from mpcsim.study.design import load_design

SMALLEST = {"scenarios": ["granite"], "controllers": ["elm-mpc", "constant"], "seeds": 2}


def labels(design, name):
    return list(dict.fromkeys(cell.labels[name] for cell in design.cells))


@pytest.mark.parametrize("name", presets("study"))
def test_shipped_studies_resolve_and_their_quick_forms_are_small(name):
    full, quick = load_design(name), load_design(name, quick=True)
    assert len(quick.cells) * len(quick.seeds) <= min(100, len(full.cells) * len(full.seeds) / 4)


def test_a_swept_setting_reaches_only_those_that_have_it():
    sweep = {"controller.horizon": np.array([10, 30]), "rig": {"torque_limit_knm": [150, 200]}}
    design = load_design(SMALLEST | {"sweep": sweep, "supervisors": ["ideal", "none"]})
    assert labels(design, "controller") == ["elm-mpc, horizon=10", "elm-mpc, horizon=30", "constant"]
    assert len(design.cells) == 2 * 3 * 2
    for cell in design.cells:
        assert cell.scenario.rig.torque_limit_knm == cell.labels["rig.torque_limit_knm"]
        assert cell.controller.options.get("horizon") == cell.labels.get("controller.horizon")


def test_paths_start_from_the_study_file(tmp_path):
    (tmp_path / "hole.csv").write_text("from_m,to_m,rock\n0,7,granite\n")
    (tmp_path / "mine.toml").write_text('kind = "constant"\nspeed_rpm = 3')
    text = 'scenarios = [{use = "granite", geology = "hole.csv"}]\ncontrollers = ["mine.toml"]\nseeds = [4, 9]'
    (tmp_path / "study.toml").write_text(text, encoding="utf-8-sig")
    design = load_design(tmp_path / "study.toml")
    (cell,) = design.cells
    assert (cell.scenario.length_m, cell.controller.options["speed_rpm"], design.seeds) == (7, 3, [4, 9])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 3}, "Did you mean 'seeds'"),
        ({"seeds": 0}, "count from 1"),
        ({"seeds": True}, "count from 1"),
        ({"seeds": range(10**12)}, "count from 1"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": [2**32]}, "kept for tuning"),
        ({"seeds": 600_000}, "1,200,000 runs is past the limit"),
        ({"scenarios": "granite"}, "not a list"),
        ({"scenarios": []}, "at least 1"),
        ({"scenarios": ["granite", "granit"]}, "Did you mean 'granite'"),
        ({"scenarios": [{"use": "granite", "geology": "no.csv"}]}, "no.csv"),
        ({"controllers": ["constant", "elm-mcp"]}, "Did you mean 'elm-mpc'"),
        ({"controllers": ["constant", "constant"]}, "two controllers are called"),
        ({"controllers": ["constant", "no.py:Mine"]}, "no such file"),
        ({"sweep": {"gain": [1, 2]}}, r"unknown key 'gain'.{0,300} write controller.gain"),
        ({"controllers": [{"use": "constant", "set": {"horizon": 3}}]}, "unknown key 'horizon'"),
        ({"supervisors": ["no.npz"]}, "no.npz"),
        ({"sweep": {"controller.horizn": [5]}}, "Did you mean 'controller.horizon'"),
        ({"sweep": {"controller.horizon": [10, -1]}}, "horizon is -1"),
        ({"sweep": {"controller.horizon": 10}}, "Give a list"),
        ({"sweep": {f"rig.{n}": [*range(9)] for n in "abcdefghi"}}, "past the limit"),
        ({"baseline": "constnt"}, "Did you mean 'constant'"),
        ({"quick": {"seed": 1}}, r"\[quick\]"),
    ],
)
def test_a_mistake_is_named_before_anything_is_run_or_written(tmp_path, change, message):
    with pytest.raises(InputError, match=message) as caught:
        run_study(SMALLEST | change, tmp_path / "out", workers=1)
    assert "\n" not in str(caught.value)
    assert not (tmp_path / "out").exists()


def test_a_controller_that_refuses_the_rig_is_heard_first(own_study, tmp_path):
    study, pilot = own_study(), tmp_path / "pilot.py"
    pilot.write_text(pilot.read_text().replace("super().__init__(scenario)", "raise mpcsim.InputError('Too weak.')"))
    with pytest.raises(InputError, match="Pilot on granite rig, hole: Too weak"):
        run_study(study, tmp_path / "out", workers=1)
