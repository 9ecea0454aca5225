import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode

import mpcsim

ID = "mpcsim/Reaming-v0"


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("options", [{}, {"section_m": 0.2}, {"max_episode_steps": 17}])
def test_it_equals_single_environments_across_episode_ends(column, mode, options):
    scenario = column(("sandstone", 0.4), time_limit_h=0.3)
    native = gym.make_vec(ID, 3, scenario=scenario, autoreset_mode=mode, **options)
    singles = gym.make_vec(ID, 3, "sync", vector_kwargs={"autoreset_mode": mode}, scenario=scenario, **options)
    assert isinstance(native, mpcsim.env.ReamingVectorEnv)
    assert native.metadata["autoreset_mode"] is mode
    assert data_equivalence(native.reset(seed=4), singles.reset(seed=4), exact=True)
    rng, ends = np.random.default_rng(0), np.zeros(2)
    for _ in range(150):
        actions = rng.uniform([-0.6, -0.5], [0.6, 0.1], (3, 2)).astype(np.float32)
        ours, theirs = native.step(actions), singles.step(actions)
        assert data_equivalence(ours, theirs, exact=True)
        ends += ours[2].sum(), ours[3].sum()
        if mode is AutoresetMode.DISABLED and (ended := ours[2] | ours[3]).any():
            resets = [each.reset(options={"reset_mask": ended.copy()}) for each in (native, singles)]
            assert data_equivalence(*resets, exact=True)
    assert ends.sum() >= 9


def test_one_bad_action_steps_none_of_the_raises():
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=0)
    with pytest.raises(mpcsim.InputError, match="NaN"):
        envs.step(np.array([[0, 0], [np.nan, 0]]))
    assert envs.fleet.states["steps"].tolist() == [0, 0]


def test_a_cutter_change_touches_only_the_chosen_raise():
    envs = gym.make_vec(ID, 2)
    envs.reset(seed=0)
    envs.change_cutters(1)
    assert envs.step(np.zeros((2, 2)))[4]["time_s"].tolist() == [30, 24 * 3600 + 30]


def test_too_many_are_refused_at_once():
    with pytest.raises(mpcsim.InputError, match="from 1 to"):
        gym.make_vec(ID, 10**8)
