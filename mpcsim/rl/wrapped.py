"""What the wrappers and controllers that build on another one may build on."""

from typing import Any

import gymnasium as gym

from mpcsim.env import ReamingEnv
from mpcsim.env.fleet import Fleet
from mpcsim.errors import InputError, suggestion
from mpcsim.settings import presets


def fleet_of(env: gym.Env[Any, Any], wrapper: str) -> Fleet:
    """The raise under a wrapper whose controller must read plain observations."""
    if not isinstance(env.unwrapped, ReamingEnv) or env.observation_space != env.unwrapped.observation_space:
        raise InputError(f"{wrapper} wraps a single mpcsim/Reaming-v0. Put it inside whatever changes the observation.")
    return env.unwrapped.fleet


def shipped_controller(name: str) -> str:
    """A stored controller builds only on a shipped one, so that its own files decide all that it does."""
    known = presets("controller").keys() - {"oracle"}
    if name not in known:
        raise InputError(f"{name!r} is not a shipped controller that can be built on. {suggestion(name, known)}")
    return name
