"""Stable-Baselines3's PPO and SAC, set up from the training options."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from mpcsim.rl.adapter import SectionsVecEnv
from mpcsim.rl.options import PpoOptions, SacOptions, TrainingOptions
from mpcsim.rl.sections import Sections

_INPUT_BOUND = 5.0
_LEAST_INPUT_VARIANCE = 1e-4  # so that an input that never moved in training does not swamp the rest when it does
_MOST_REPLAYED = 10**6


def new_learner(groups: Sequence[Sections], options: TrainingOptions, seed: int) -> BaseAlgorithm:
    env = VecNormalize(SectionsVecEnv(groups), norm_reward=False, clip_obs=_INPUT_BOUND, epsilon=_LEAST_INPUT_VARIANCE)
    network: dict[str, Any] = {
        "net_arch": list(options.hidden),
        "activation_fn": torch.nn.Tanh if options.activation == "tanh" else torch.nn.ReLU,
        "optimizer_kwargs": {"fused": True},
    }
    shared: dict[str, Any] = {
        "learning_rate": lambda left: options.learning_rate * max(left, 0.0),
        "gamma": options.gamma,
        "seed": seed,
        "device": "cpu",
    }
    learner: BaseAlgorithm
    if isinstance(options, PpoOptions):
        # Whole batches: the nearest size that divides a rollout.
        rollout = options.rollout_steps * env.num_envs
        sizes = (size for size in range(2, rollout + 1) if rollout % size == 0)
        learner = PPO(
            "MlpPolicy",
            env,
            n_steps=options.rollout_steps,
            batch_size=min(sizes, key=lambda size: abs(size - options.batch_size)),
            n_epochs=options.epochs,
            gae_lambda=options.gae_lambda,
            policy_kwargs=network | {"log_std_init": math.log(options.initial_spread)},
            **shared,
        )
    else:
        assert isinstance(options, SacOptions)
        learner = SAC(
            "MlpPolicy",
            env,
            buffer_size=min(options.steps, _MOST_REPLAYED),
            learning_starts=0,
            batch_size=options.batch_size,
            tau=options.tau,
            gradient_steps=options.updates,
            ent_coef=f"auto_{options.entropy_weight}",
            target_entropy=options.target_entropy,
            policy_kwargs=network,
            **shared,
        )
        # Start as PPO does, near half speed and half force. Uniform actions mostly stall the drive.
        for layer, level in ((learner.actor.mu, 0.0), (learner.actor.log_std, math.log(options.initial_spread))):
            assert isinstance(layer, torch.nn.Linear)
            torch.nn.init.zeros_(layer.weight)
            torch.nn.init.constant_(layer.bias, level)
    learner.set_logger(Logger(None, []))  # the default leaves a folder behind
    return learner


def learn(learner: BaseAlgorithm, steps: int, after_step: Callable[[int], object]) -> None:
    """Train on one thread: that is quickest for small networks, and makes a seed repeat."""

    def callback(*_: object) -> bool:
        after_step(learner.num_timesteps)
        return True

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        learner.learn(steps, callback)
    finally:
        torch.set_num_threads(threads)
