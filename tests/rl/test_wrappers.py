import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import mpcsim
from mpcsim.rl.options import TrainingOptions
from mpcsim.rl.sections import Sections

ENV = "mpcsim/Reaming-v0"


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_the_vector_supervisor_equals_one_wrapper_for_each_raise(column, mode):
    scenario = column(("schist", 2, {"rqd": 40}), faults={"bounces_per_m": 2}, wear={"initial_wear": 0.97})
    scenario = scenario.changed({"wear.abrasion_km": 50})
    ours = mpcsim.SupervisedVector(gym.make_vec(ENV, 2, scenario=scenario, autoreset_mode=mode), "ideal")
    theirs = SyncVectorEnv(
        [lambda: mpcsim.Supervised(gym.make(ENV, scenario=scenario), "ideal")] * 2, autoreset_mode=mode
    )
    assert np.array_equal(ours.reset(seed=3)[0], theirs.reset(seed=3)[0])
    endings, events = 0, set()
    for actions in np.random.default_rng(0).uniform([0, -0.5], [0.4, -0.3], (400, 2, 2)).astype(np.float32):
        *got, got_info = ours.step(actions)
        *expected, expected_info = theirs.step(actions)
        assert all(map(np.array_equal, got, expected))
        assert all(np.array_equal(got_info[key], expected_info[key]) for key in ("wear_price", "supervising"))
        endings += got[2].sum()
        events |= {event.event for event in ours.supervisors[0].events}
    assert endings > 0
    assert {"fault", "cutter change"} <= events


def test_no_correction_leaves_the_mpc_exactly_as_it_is(column):
    scenario = column(("granite", 1))
    env = mpcsim.Residual(mpcsim.Supervised(gym.make(ENV, scenario=scenario), "none"))
    _, info = env.reset(seed=1)
    while "ending" not in info:
        info = env.step(np.zeros(2, np.float32))[-1]
    alone = mpcsim.simulate(scenario, "elm-mpc", 1, "none", record=False).summary
    assert env.unwrapped.fleet.states["energy_kwh"][0] == alone["energy_kwh"]


def test_a_correction_is_a_bounded_share_of_the_setpoint(column):
    env = mpcsim.Residual(gym.make(ENV, scenario=column(("granite", 1))), "empirical", scale=0.1)
    observation, _ = env.reset(seed=0)
    survey = mpcsim.Panel(env.unwrapped.scenario).read(observation)
    env.step([5.0, -0.5])
    state = env.unwrapped.fleet.states[0]
    assert state["speed_set_rpm"] == pytest.approx(1.1 * survey.survey_speed_rpm, rel=1e-5)
    assert state["force_set_kn"] == pytest.approx(0.95 * survey.survey_force_kn, rel=1e-5)


def test_wrappers_in_the_wrong_order_are_refused(column):
    with pytest.raises(mpcsim.InputError, match="Put it inside"):
        mpcsim.SafetyFiltered(mpcsim.Residual(gym.make(ENV, scenario=column(("granite", 1))), "empirical"))


def test_the_shaped_reward_ranks_setpoints_as_the_books_do(column):
    scenario = column(("granite", 3), exact=True)
    options, rewards, costs = TrainingOptions(section_steps=1000), [], []
    for speed_rpm, force_kn in [(2, 1200), (4.5, 1500), (4.5, 2000), (8, 1000), (4.5, 3400)]:
        sections = Sections(scenario, mpcsim.make_supervisor("none", scenario), 1, options, None)
        sections.reset(0)
        sections.env.fleet.begin(0, np.random.default_rng(0), wear=0.0)
        action = mpcsim.Panel(scenario).action(speed_rpm, force_kn)
        rewards.append(np.mean([sections.step(action[None]).rewards[0] for _ in range(60)]))
        constant = mpcsim.make_controller("constant", scenario, speed_rpm=speed_rpm, force_kn=force_kn)
        costs.append(mpcsim.simulate(scenario, constant, 0, "none", record=False).summary["cost_per_m"])
    assert np.argsort(rewards).tolist() == np.argsort(costs)[::-1].tolist()
