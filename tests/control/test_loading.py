from pathlib import Path

import pytest

import mpcsim
from mpcsim.settings import presets

EXAMPLE = f"{Path(__file__).parents[2] / 'controllers' / 'example.py'}:TorqueFollower"
OWN = """
import numpy as np

class Own:
    def __init__(self, scenario, gain=0.0):
        self.scenario, self.gain, self.steps = scenario, gain, 0
    def reset(self, seed=None):
        {reset}
    def act(self, observation, info):
        self.steps += 1
        {act}
"""


def own(tmp_path, reset="self.steps = 0", act="return [self.gain, 0]"):
    (tmp_path / "own.py").write_text(OWN.format(reset=reset, act=act))
    return f"{tmp_path / 'own.py'}:Own"


@pytest.mark.parametrize("name", [*presets("controller"), EXAMPLE])
def test_every_shipped_controller_passes_the_checker(name):
    mpcsim.check_controller(name, "granite")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"act": "return [4, 1500]"}, r"in \[-1, 1\]"),
        ({"act": "return 0.5"}, "two numbers"),
        ({"act": "return np.random.rand(2)"}, "on one seed differ"),
        ({"reset": "pass", "act": "return [1 / self.steps, 0]"}, "on one seed differ"),
        ({"act": "observation[0] = 5; return [0, 0]"}, "changed its observation"),
        ({"reset": "self.rows = (i for i in ())"}, "pickled"),
    ],
)
def test_the_checker_names_what_is_wrong(tmp_path, fault, message):
    with pytest.raises(AssertionError, match=message):
        mpcsim.check_controller(own(tmp_path, **fault), "granite", steps=5)


def test_a_users_class_gets_its_settings_and_the_survey_alone(tmp_path):
    own(tmp_path)
    (tmp_path / "mine.toml").write_text('kind = "own.py:Own"\ngain = 0.1\n[scenarios.deep]\ngain = 0.2\n')
    controller = mpcsim.make_controller(tmp_path / "mine.toml", "wrong-survey")
    assert (controller.gain, controller.scenario.truth.exponent) == (0.1, None)
    assert mpcsim.make_controller(tmp_path / "mine.toml", "deep").gain == 0.2
    assert mpcsim.make_controller(tmp_path / "mine.toml", "deep", gain=0.3).gain == 0.3


def test_an_edited_file_is_read_again(tmp_path):
    assert mpcsim.make_controller(own(tmp_path)).act(None, None) == [0, 0]
    assert mpcsim.make_controller(own(tmp_path, act="return [1, 1]")).act(None, None) == [1, 1]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("elm-mcp", {}, "Did you mean 'elm-mpc'"),
        ("elm-mpc", {"horizn": 5}, "Did you mean 'horizon'"),
        ("elm-mpc", {"horizon": 10**6}, "less than or equal to 200"),
        ("elm-mpc", {"horizon": 200, "hidden": 1000}, "past the limit"),
        ("elm-mpc", {"activation": "tan"}, "'tanh', 'sigmoid' or 'sine'"),
        ("elm-mpc", {"blocks": [1, 2]}, "add up to the horizon"),
        ("empirical", {"gain": 1}, "unknown key 'gain'"),
        ("missing.py:Own", {}, "no such file"),
        (EXAMPLE[:-1], {}, "Did you mean 'TorqueFollower'"),
        (EXAMPLE, {"sped": 1}, "unexpected keyword argument 'sped'"),
    ],
)
def test_mistakes_are_explained(name, options, message):
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.make_controller(name, "granite", **options)


def test_settings_tuned_for_a_scenario_are_not_forced_on_a_weaker_rig():
    weaker = mpcsim.load_scenario("granite", overrides={"rig.torque_limit_knm": 150, "geology.0.to_m": 3})
    assert mpcsim.make_controller("constant", "granite").options.force_kn is not None
    assert mpcsim.make_controller("constant", weaker).force_kn < 1900


def test_a_scenarios_table_applies_in_any_letter_case(tmp_path):
    (tmp_path / "own.toml").write_text('kind = "constant"\nforce_kn = 2000\n[scenarios.Granite]\nforce_kn = 2590')
    assert mpcsim.make_controller(tmp_path / "own.toml", "granite").force_kn == 2590


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('kind = "ppo"\ncurve_file = 3', "one file's path"),
        ('kind = "pi"\nspeed_rpm = true', "true is not a number"),
        ('kind = "ppo"\npolicy_file = "C:\\Users\\a.npz"', "Windows path"),
    ],
)
def test_a_setting_of_the_wrong_kind_is_explained(tmp_path, text, message):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.make_controller(tmp_path / "own.toml", "granite")


def test_none_leaves_an_optional_file_out():
    assert mpcsim.make_controller("ppo", "granite", curve_file=None).options.curve_file is None
