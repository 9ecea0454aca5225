import pickle

import gymnasium as gym
import numpy as np
import pytest

import mpcsim
from mpcsim.rl.safety_problem import drive_response

RANDOM = """
import numpy as np
class Random:
    def __init__(self, scenario, low=-1.0): self.low = low
    def reset(self, seed=None): self.rng = np.random.default_rng(seed)
    def act(self, observation, info): return self.rng.uniform(self.low, 1, 2).astype(np.float32)
"""


def make(scenario, **options):
    return mpcsim.SafetyFiltered(mpcsim.Supervised(gym.make("mpcsim/Reaming-v0", scenario=scenario), "none"), **options)


@pytest.mark.parametrize(("now", "target"), [(0, 3000), (3000, 100), (1000, 1200), (500, 1500), (700, 700)])
def test_the_drive_response_equals_a_fine_integration(now, target):
    value, values = now, []
    for _ in range(30_000):
        value += min(max((target - value) / 10, -40), 40) / 1000
        values.append(value)
    assert drive_response(now, target, 10, 40, 30) == pytest.approx((np.mean(values), value), abs=0.2)


@pytest.mark.parametrize("top_m", [0, 550])
def test_it_cuts_a_random_policys_violations_by_95_percent(column, top_m):
    scenario, rates = column(("granite", 20), ("limestone", 20), top_m=top_m, faults={"bounces_per_m": 0}), []
    filtered = make(scenario)
    for env in (filtered.env, filtered):
        violations = steps = 0
        for seed in range(4):
            env.reset(seed=seed)
            for action in np.random.default_rng(seed).uniform(-1, 1, (200, 2)).astype(np.float32):
                if "ending" in env.step(action)[-1]:
                    break
            violations += env.unwrapped.fleet.states["limit_violations"][0]
            steps += env.unwrapped.fleet.states["steps"][0]
        rates.append(violations / steps)
    assert rates[0] > 0.1
    assert rates[1] <= 0.05 * rates[0]


def test_safe_actions_pass_bit_for_bit(column):
    env = make(column(("granite", 20)))
    bare = gym.make("mpcsim/Reaming-v0", scenario=env.unwrapped.scenario)
    env.reset(seed=0), bare.reset(seed=0)
    for action in np.random.default_rng(0).uniform([-0.4, -1], [0.2, -0.3], (200, 2)).astype(np.float32):
        observation, *_, info = env.step(action)
        assert not info["filtered"]
        assert info["safe_action"].tobytes() == action.tobytes()
        assert observation.tobytes() == bare.step(action)[0].tobytes()


@pytest.mark.parametrize(("wanted", "limit"), [((-0.2, 1.0), "torque"), ((1.0, 0.5), "power")])
def test_an_unsafe_action_moves_only_as_far_as_the_limit(column, wanted, limit):
    env = make(column(("granite", 20), exact=True, rig={"power_limit_kw": 140}), risk=0.5)
    env.reset(seed=0)
    for _ in range(25):
        info = env.step(np.array(wanted, np.float32))[-1]
    state = env.unwrapped.fleet.states[0]
    loads = {"torque": state["torque_knm"] / 225, "power": state["torque_knm"] * state["speed_rpm"] * np.pi / 30 / 140}
    assert (info["filtered"], info["filter_limit"]) == (True, limit)
    assert loads[limit] == pytest.approx(1, abs=0.02)
    if limit == "torque":  # speed does nothing for torque, so it stays
        assert info["safe_action"][0] == pytest.approx(wanted[0], abs=0.02)


def test_a_bad_action_is_refused_and_a_bad_reading_is_survived(column):
    env = make(column(("granite", 20)))
    observation, info = env.reset(seed=0)
    for action in ([np.nan, 0], [0, 0, 0], "fast"):
        with pytest.raises(mpcsim.InputError, match="two"):
            env.step(action)
    observation[:] = np.nan
    env.safety_filter.update(observation, info)
    for _ in range(10):
        assert np.isfinite(env.step(np.ones(2, np.float32))[-1]["safe_action"]).all()
    assert env.unwrapped.fleet.states["limit_violations"][0] == 0


def test_a_controller_file_puts_a_users_class_behind_the_filter(column, tmp_path):
    (tmp_path / "mine.py").write_text(RANDOM)
    file = tmp_path / "safe.toml"
    file.write_text('kind = "filtered"\nsource_file = "mine.py"\ncontroller = "Random"\nsettings = {low = 0.0}')
    scenario = column(("granite", 2))
    bare = mpcsim.simulate(scenario, f"{tmp_path}/mine.py:Random", 0, "none")
    run = mpcsim.simulate(scenario, file, 0, "none")
    assert run.summary["finished"]
    assert run.summary["limit_violations"] <= 0.05 * bare.summary["limit_violations"] > 0
    assert run.trace["filtered"].any()


def test_a_filtered_controller_resets_and_pickles_exactly(column, tmp_path):
    (tmp_path / "safe.toml").write_text('kind = "filtered"\ncontroller = "constant"\nsettings = {force_kn = 3400}')
    scenario = column(("granite", 1))
    controller = mpcsim.make_controller(tmp_path / "safe.toml", scenario)
    first = mpcsim.simulate(scenario, controller, 0, "none").summary
    for again in (pickle.loads(pickle.dumps(controller)), controller):
        assert mpcsim.simulate(scenario, again, 0, "none").summary == first


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('controller = "oracle"', "not a shipped controller"),
        ('controller = "constnt"', "Did you mean 'constant'"),
        ('controller = "pi"\nfilter = {risk = 2}', "filter.risk"),
    ],
)
def test_mistakes_are_found_before_anything_is_built(tmp_path, text, message):
    from mpcsim.control.loading import define_controller

    (tmp_path / "safe.toml").write_text(f'kind = "filtered"\n{text}')
    with pytest.raises(mpcsim.InputError, match=message):
        define_controller(tmp_path / "safe.toml", mpcsim.load_scenario("granite"), {})
