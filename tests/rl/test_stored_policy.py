import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import mpcsim
from mpcsim.control.loading import define_controller


@pytest.mark.parametrize("name", ["ppo", "sac"])
def test_each_shipped_seed_beats_empirical_and_has_a_curve(column, name):
    scenario = column(("granite", 2))
    empirical = mpcsim.simulate(scenario, "empirical", 0, "none", record=False).summary
    for seed in range(3):
        controller = mpcsim.make_controller(name, scenario, train_seed=seed)
        summary = mpcsim.simulate(scenario, controller, 0, "none", record=False).summary
        assert summary["finished"]
        assert summary["cost_per_m"] < 0.8 * empirical["cost_per_m"]
    curve = pl.read_csv(controller.options.curve_file)
    assert curve.columns == ["steps", "train_seed", "cost_per_m"]
    assert set(curve["train_seed"]) == {0, 1, 2}


def test_a_policy_runs_without_torch_and_training_says_what_to_install(tmp_path):
    script = """
import sys
sys.modules["torch"] = sys.modules["stable_baselines3"] = None
import numpy as np, mpcsim
print(mpcsim.make_controller("sac").act(np.zeros(24, np.float32), {}).shape, "casadi" in sys.modules)
for call in (lambda: mpcsim.train("ppo", "mine.toml"), lambda: mpcsim.save_policy(None, "mine.toml")):
    try:
        call()
    except mpcsim.InputError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).splitlines()
    assert lines[0].startswith("(2,)")
    assert ["pip install 'mpcsim[rl]'" in line for line in lines[1:]] == [True, True]


def test_missing_readings_give_a_finite_action():
    action = mpcsim.make_controller("ppo").act(np.full(24, np.nan, np.float32), {"wear_price": np.inf})
    assert action.dtype == np.float32
    assert np.all(np.abs(action) <= 1)


def test_a_saved_run_of_a_filtered_policy_repeats_from_its_folder(column, tmp_path):
    scenario = column(("granite", 1))
    run = mpcsim.simulate(scenario, mpcsim.make_controller("ppo", scenario, safety_filter=True), 0, "none")
    mpcsim.save_run(run, tmp_path)
    assert "filtered" in run.trace.columns
    assert mpcsim.simulate(scenario, tmp_path / "controller.toml", 0, "none").summary == run.summary


def _later(arrays):
    arrays["about"] = json.dumps(json.loads(arrays["about"].item()) | {"format": 99})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (_later, "later mpcsim"),
        (lambda arrays: arrays.pop("0.bias1"), "damaged"),
        (lambda arrays: arrays.pop("about"), "damaged"),
        (lambda arrays: arrays["0.weight0"].fill(np.nan), "damaged"),
        (lambda arrays: arrays.update({"0.mean": np.array([{}], dtype=object)}), "damaged"),
    ],
)
def test_a_bad_policy_file_is_named_before_anything_is_built(tmp_path, spoil, message):
    with np.load(mpcsim.make_controller("ppo").options.policy_file) as stored:
        arrays = dict(stored)
    spoil(arrays)
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(mpcsim.InputError, match=message):
        define_controller(
            "ppo", mpcsim.load_scenario("granite"), {"policy_file": f"{tmp_path}/bad.npz", "train_seed": 0}
        )


@pytest.mark.parametrize(
    ("settings", "message"), [({"train_seed": 7}, "at most 2"), ({"policy_file": "gone.npz"}, "no such file")]
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.make_controller("ppo", **settings)
