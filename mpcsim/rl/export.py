"""From a Stable-Baselines3 model to a controller that needs neither it nor torch."""

from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.vec_env import VecNormalize
from stable_baselines3.sac.policies import SACPolicy
from stable_baselines3.td3.policies import TD3Policy

from mpcsim.env.fleet import Fleet
from mpcsim.env.observation import OBSERVATION_FIELDS
from mpcsim.errors import InputError
from mpcsim.rl.policy import BASE_FIELDS, Layout, Policy
from mpcsim.rl.wrapped import shipped_controller

_ACTIVATIONS = {torch.nn.Tanh: "tanh", torch.nn.ReLU: "relu"}
_WAY_OUT = "Write a small controller class around model.predict, and name it as file.py:Class."
_AS_IN_TRAINING = "Load it with env=..., wrapped as in training, and with VecNormalize.load if that was used."
_WRAPPED = f"A wrapper has changed the model's observation or action. {_WAY_OUT}"


def as_controller(model: BaseAlgorithm) -> tuple[Policy, dict[str, Any]]:
    """A user's model as a policy, and the settings that put it back inside the wrappers that it was trained in."""
    if not hasattr(model, "get_env"):
        raise InputError(f"{model!r:.60} is not an SB3 model. Load a saved one first: PPO.load(path, env=env).")
    env = model.get_env()
    if env is None:
        raise InputError(f"The model has no environment, so its normalisation is unknown. {_AS_IN_TRAINING}")
    # These algorithms keep a raw observation only under VecNormalize.
    if (
        isinstance(model, OnPolicyAlgorithm)
        and model._last_original_obs is not None
        and not model.get_vec_normalize_env()
    ):
        raise InputError(f"The model was trained under VecNormalize, which its environment lacks. {_AS_IN_TRAINING}")
    if not env.has_attr("observation_fields"):
        raise InputError("The model was not trained on mpcsim/Reaming-v0. Train it on gym.make('mpcsim/Reaming-v0').")
    if any(any(env.env_is_wrapped(kind)) for kind in (gym.ObservationWrapper, gym.ActionWrapper)):
        raise InputError(_WRAPPED)

    def found(name: str, default: Any = None) -> Any:
        return env.get_attr(name, 0)[0] if env.has_attr(name) else default

    base, filter_settings = found("residual_on"), found("filter_settings")
    fields = (*OBSERVATION_FIELDS, *BASE_FIELDS) if base else OBSERVATION_FIELDS
    policy = to_policy(model, fields, base and shipped_controller(base), found("residual_scale", 0.0))
    return policy, {"safety_filter": True, "filter": filter_settings} if filter_settings else {}


def to_policy(model: BaseAlgorithm, fields: tuple[str, ...], residual_on: str | None, residual_scale: float) -> Policy:
    """The model's deterministic policy, on inputs that are named `fields`."""
    if model.observation_space.shape != (len(fields),) or model.action_space != Fleet.spaces()[1]:
        raise InputError(_WRAPPED)
    modules, squashed = _actor(model.policy)
    linear, between = modules[::2], {type(module) for module in modules[1::2]} or {torch.nn.Tanh}
    plain = model.policy.features_extractor_class is FlattenExtractor and len(modules) % 2 and len(between) == 1
    if not (plain and between <= _ACTIVATIONS.keys() and all(type(module) is torch.nn.Linear for module in linear)):
        raise InputError(f"Only a plain MlpPolicy with tanh or ReLU can be stored as arrays. {_WAY_OUT}")

    arrays, bound = {"mean": np.zeros(len(fields)), "spread": np.ones(len(fields))}, None
    normalizer: VecNormalize | None = model.get_vec_normalize_env()
    if normalizer is not None and normalizer.norm_obs:
        moments: Any = normalizer.obs_rms
        arrays, bound = {"mean": moments.mean, "spread": np.sqrt(moments.var + normalizer.epsilon)}, normalizer.clip_obs
    for i, layer in enumerate(linear):
        arrays |= {f"{name}{i}": getattr(layer, name).detach().cpu().numpy() for name in ("weight", "bias")}
    layout = {"inputs": fields, "activation": _ACTIVATIONS[between.pop()], "squashed": squashed}
    layout |= {"input_bound": bound if bound != np.inf else None, "residual_on": residual_on}
    return Policy(Layout.parse(layout | {"residual_scale": residual_scale}, "policy"), arrays)


def _actor(policy: Any) -> tuple[list[Any], bool]:
    """The modules from observation to mean action, and whether tanh follows them."""
    if isinstance(policy, SACPolicy):
        return [*policy.actor.latent_pi, policy.actor.mu], True
    if isinstance(policy, TD3Policy):
        return list(policy.actor.mu)[:-1], True
    if type(policy) is ActorCriticPolicy:
        return [*policy.mlp_extractor.policy_net, policy.action_net], policy.squash_output
    raise InputError(f"A {type(policy).__name__} cannot be stored as arrays. {_WAY_OUT}")
