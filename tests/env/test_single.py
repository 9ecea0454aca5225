import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import mpcsim
from mpcsim.env.rendering import rock_colour
from mpcsim.settings import presets

ID = "mpcsim/Reaming-v0"


def play(env, action, seed=0):
    env.reset(seed=seed)
    total = 0.0
    while True:
        _, reward, terminated, truncated, info = env.step(np.array(action, np.float32))
        total += reward
        if terminated or truncated:
            return total, terminated, truncated, info["ending"]


@pytest.mark.parametrize("scenario", presets("scenario"))
def test_gymnasiums_checker_passes_without_a_warning(scenario):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(gym.make(ID, scenario=scenario).unwrapped)


def test_making_the_environment_imports_nothing_heavy():
    code = f"import sys, gymnasium, mpcsim; gymnasium.make('{ID}').reset(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "matplotlib", "casadi", "sklearn", "polars"} & set(modules)


def test_the_ends_of_the_action_are_the_rigs_limits_and_the_callers_array_is_unchanged():
    env = gym.make(ID)
    env.reset(seed=0)
    state = env.unwrapped.fleet.states[0]
    for given, setpoints in (([1, 1], (8, 3500)), ([-1, -1], (0, 0)), ([7, -7], (8, 0))):
        action = np.array(given, np.float32)
        env.step(action)
        assert (state["speed_set_rpm"], state["force_set_kn"]) == setpoints
        assert action.tolist() == given


@pytest.mark.parametrize("action", [[np.nan, 0], [0, np.inf], [0], [0, 0, 0], "fast", None])
def test_a_bad_action_is_refused_and_nothing_is_lost(action):
    env, twin = gym.make(ID).unwrapped, gym.make(ID).unwrapped
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(mpcsim.InputError, match="action"):
        env.step(action)
    assert np.array_equal(env.step([0, 0])[0], twin.step([0, 0])[0])


def test_only_the_time_limit_truncates(column):
    assert play(gym.make(ID, scenario=column(("granite", 1))), [0, 0])[1:] == (True, False, "finished")
    assert play(gym.make(ID, scenario=column(("granite", 9), time_limit_h=1)), [0, 0])[1:] == (
        False,
        True,
        "time limit",
    )
    weak_rods = column(("granite", 9), string={"stress_limit_mpa": 20})
    assert play(gym.make(ID, scenario=weak_rods), [0, 0])[1:] == (True, False, "broken rod")


def test_the_return_ranks_as_cost_does_and_giving_up_never_pays(column):
    scenario = column(("granite", 2), exact=True, string={"stress_limit_mpa": 45})
    env, panel = gym.make(ID, scenario=scenario), mpcsim.Panel(scenario)
    setpoints = [(4, 1700), (2.7, 1050), (7, 1300), (2, 700)]
    returns = [play(env, panel.action(*each))[0] for each in setpoints]
    controllers = [mpcsim.make_controller("constant", scenario, speed_rpm=n, force_kn=f) for n, f in setpoints]
    costs = [mpcsim.simulate(scenario, each, supervisor="none").summary["cost_per_m"] for each in controllers]
    assert np.argsort(returns).tolist() == np.argsort(costs)[::-1].tolist()
    standing, breaking = play(env, [-1, -1]), play(env, [0, 1])
    assert (standing[3], breaking[3]) == ("no progress", "broken rod")
    assert max(standing[0], breaking[0]) < min(returns)


def test_the_first_observation_shows_the_survey_and_not_the_truth():
    env = gym.make(ID, scenario="wrong-survey")
    (first, info), (second, _) = env.reset(seed=1), env.reset(seed=2)
    assert np.array_equal(first, second)
    assert info.keys() == env.step(np.zeros(2, np.float32))[4].keys() == {"samples", "time_s", "stalled"}
    assert mpcsim.Panel(env.unwrapped.scenario).read(first).survey_force_kn == pytest.approx(1096.8, abs=0.1)


def test_the_picture_shows_the_layers_and_the_reamer_climbing(column):
    env = gym.make(ID, scenario=column(("granite", 1), ("shale", 1), exact=True), render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    for _ in range(40):
        env.step(np.zeros(2, np.float32))
    assert (tuple(before[100, 10]), tuple(before[400, 10])) == (rock_colour("granite"), rock_colour("shale"))
    assert (env.render().sum(axis=2) < 100).sum() > (before.sum(axis=2) < 100).sum() + 5000
