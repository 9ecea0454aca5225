import gymnasium as gym
import numpy as np
import polars as pl
import pytest
import tomli_w
from typer.testing import CliRunner

import mpcsim
from mpcsim.cli import app
from mpcsim.rl.options import PpoOptions
from mpcsim.rl.sections import Sections
from mpcsim.rl.training import TrainingInterrupted
from mpcsim.seeds import TRAINING_SEEDS

sb3 = pytest.importorskip("stable_baselines3")

from stable_baselines3.common.env_checker import check_env  # noqa: E402
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize  # noqa: E402

from mpcsim.rl.adapter import SectionsVecEnv  # noqa: E402

ENV = "mpcsim/Reaming-v0"
TINY = {"supervisor": "none", "envs": 4, "steps": 256, "curve_points": 2}


@pytest.fixture(scope="module")
def short(column):
    return column(("granite", 0.6))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("wrapper", [None, "SafetyFiltered", "Residual"])
def test_stable_baselines_own_checker_passes(wrapper):
    env = gym.make(ENV)
    check_env(getattr(mpcsim, wrapper)(mpcsim.Supervised(env, "none")) if wrapper else env)


def assert_acts_as(model, controller, env, normalize=lambda observation: observation):
    observation, info = env.reset(seed=5)
    for _ in range(20):
        expected, _ = model.predict(normalize(observation), deterministic=True)
        assert controller.act(observation, info) == pytest.approx(expected, abs=1e-5)
        observation, *_, info = env.step(expected)


def test_a_plain_ppo_learns_with_no_wrapper_and_becomes_a_controller(tmp_path):
    env = gym.make(ENV)
    model = sb3.PPO("MlpPolicy", env, n_steps=64, n_epochs=2, seed=0).learn(128)
    assert_acts_as(model, mpcsim.make_controller(mpcsim.save_policy(model, tmp_path / "mine.toml")), env)
    with pytest.raises(mpcsim.InputError, match="already exists"):
        mpcsim.save_policy(model, tmp_path / "mine.toml")


@pytest.mark.parametrize("name", ["A2C", "SAC", "TD3"])
def test_numpy_equals_stable_baselines_under_normalisation(tmp_path, name):
    env = VecNormalize(DummyVecEnv([lambda: gym.make(ENV)]), clip_obs=2.0)
    model = getattr(sb3, name)("MlpPolicy", env, policy_kwargs={"net_arch": [16, 8]}, seed=0).learn(105)
    controller = mpcsim.make_controller(mpcsim.save_policy(model, tmp_path / "mine.toml"))
    assert_acts_as(model, controller, gym.make(ENV), env.normalize_obs)


def test_a_policy_trained_inside_both_wrappers_keeps_them(short, tmp_path):
    env = mpcsim.Residual(mpcsim.SafetyFiltered(gym.make(ENV, scenario=short), risk=0.4), "pi", scale=0.5)
    model = sb3.PPO("MlpPolicy", env, seed=0)
    model.policy.action_net.bias.data += 0.8  # hard enough for the filter to act
    run = mpcsim.simulate(short, mpcsim.save_policy(model, tmp_path / "mine.toml"), 2, "none")
    observation, info = env.reset(seed=2)
    while "ending" not in info:
        observation, *_, info = env.step(model.predict(observation, deterministic=True)[0])
    assert run.trace["filtered"].any()
    assert run.summary["energy_kwh"] == pytest.approx(env.unwrapped.fleet.states["energy_kwh"][0], rel=1e-4)


@pytest.mark.parametrize(
    "make",
    [
        lambda: VecFrameStack(DummyVecEnv([lambda: gym.make(ENV)]), 2),
        lambda: gym.wrappers.NormalizeObservation(gym.make(ENV)),
        lambda: gym.make("Pendulum-v1"),
    ],
)
def test_a_model_whose_inputs_cannot_be_rebuilt_is_refused(tmp_path, make):
    with pytest.raises(mpcsim.InputError):
        mpcsim.save_policy(sb3.PPO("MlpPolicy", make()), tmp_path / "mine.toml")
    assert not list(tmp_path.iterdir())


def test_the_adapter_resets_in_the_same_step_and_trains_on_training_seeds(short):
    group = Sections(short, mpcsim.make_supervisor("none", short), 2, PpoOptions(section_steps=3), None)
    env = SectionsVecEnv([group])
    env.seed(0)
    first = env.reset()
    assert all(rng.bit_generator.seed_seq.entropy in TRAINING_SEEDS for rng in group.env.unwrapped._rngs.values())
    for _ in range(3):
        observations, _, dones, infos = env.step(np.zeros((2, 2), np.float32))
    force = env.observation_fields.index("force")
    assert dones.all()
    assert infos[0]["TimeLimit.truncated"]
    assert infos[0]["terminal_observation"][force] > 0.4
    assert observations[0, force] == first[0, force] == 0


@pytest.mark.parametrize(("algorithm", "steps"), [("ppo", 10_000), ("sac", 5000)])
def test_it_learns_to_ream_more_cheaply(column, tmp_path, algorithm, steps):
    scenario = column(("quartzite", 1), exact=True, rig={"speed_limit_rpm": 3}, time_limit_h=20)
    settings = {"supervisor": "none", "envs": 32, "curve_points": 1, "hidden": [32, 32], "steps": steps}
    result = mpcsim.train(algorithm, tmp_path / "mine.toml", scenario, **settings)
    half = mpcsim.make_controller(
        "constant", scenario, speed_rpm=1.5, force_kn=1750
    )  # what an untrained policy asks for
    untrained, trained = (mpcsim.simulate(scenario, each, 0, "none").summary for each in (half, result.path))
    assert trained["cost_per_m"] < 0.85 * untrained["cost_per_m"]


def test_the_command_writes_a_residual_controller_that_repeats_its_trial(short, tmp_path):
    (tmp_path / "short.toml").write_text(tomli_w.dumps(short.to_dict()))
    out = tmp_path / "mine.toml"
    command = ["train", "ppo", f"{tmp_path}/short.toml", "--residual", "--steps", "200", "--seeds", "2"]
    command += ["--supervisor", "none", "--set", "train.envs=2", "--out", str(out)]
    result = CliRunner().invoke(app, command, catch_exceptions=False)
    assert "(used)" in result.stdout
    controller = mpcsim.make_controller(out, short)
    last = pl.read_csv(tmp_path / "mine-curve.csv").group_by("train_seed").last()["cost_per_m"]
    assert controller.inner.base is not None
    assert len(last) == 2
    assert mpcsim.simulate(short, controller, 2**32, "none").summary["cost_per_m"] == pytest.approx(
        last.min(), abs=0.01
    )
    assert "already exists" in str(CliRunner().invoke(app, command).exception)


def test_a_seed_repeats_whatever_was_trained_before(short, tmp_path):
    first, second = (mpcsim.train("ppo", tmp_path / f"{name}.toml", short, seeds=2, **TINY).seeds for name in "ab")
    assert first[1].curve == second[1].curve != second[0].curve


def test_ctrl_c_keeps_what_was_learned(short, tmp_path):
    def interrupt(steps):
        if steps > 150:
            raise KeyboardInterrupt

    with pytest.raises(TrainingInterrupted):
        mpcsim.train("ppo", tmp_path / "mine.toml", short, seeds=3, progress=interrupt, **TINY)
    assert mpcsim.simulate(short, tmp_path / "mine.toml", 0, "none").summary["finished"]


@pytest.mark.parametrize(
    ("algorithm", "settings", "message"),
    [
        ("dqn", {}, "ppo, sac"),
        ("ppo", {"gama": 0.5}, "gamma"),
        ("sac", {"steps": 0}, "steps"),
        ("ppo", {"seeds": 0}, "seeds"),
    ],
)
def test_mistakes_are_named_at_once(tmp_path, algorithm, settings, message):
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.train(algorithm, tmp_path / "mine.toml", **settings)


def test_a_reloaded_model_that_has_lost_its_normalisation_is_refused(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: gym.make(ENV)]))
    sb3.PPO("MlpPolicy", env, n_steps=64, n_epochs=1).learn(64).save(tmp_path / "model.zip")
    with pytest.raises(mpcsim.InputError, match="trained under VecNormalize"):
        mpcsim.save_policy(sb3.PPO.load(tmp_path / "model.zip", env=gym.make(ENV)), tmp_path / "mine.toml")
    assert mpcsim.save_policy(sb3.PPO.load(tmp_path / "model.zip", env=env), tmp_path / "mine.toml").is_file()
