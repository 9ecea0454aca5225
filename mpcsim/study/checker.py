"""`check_controller`: what the loop, studies and workers expect of any controller."""

import copy
import random
from pathlib import Path
from typing import Any

import numpy as np
from cloudpickle import dumps, loads

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller
from mpcsim.env import ReamingEnv
from mpcsim.env.observation import SIGNAL
from mpcsim.scenario import ScenarioLike, load_scenario
from mpcsim.study.loop import start
from mpcsim.supervisor.wrapper import Supervised


def check_controller(controller: str | Path | Controller, scenario: ScenarioLike = "layered", steps: int = 120) -> None:
    """Raise `AssertionError`, with the cause, unless the controller can be trusted in a study.

    Its actions are two finite numbers in [-1, 1], also when readings are missing. It leaves its arguments alone. After
    a reset it repeats itself, whatever the global random generators hold. A pickled copy goes on as it does.
    """
    scenario = load_scenario(scenario)
    subject = make_controller(controller, scenario) if isinstance(controller, str | Path) else controller
    for method in ("reset", "act"):
        _require(callable(getattr(subject, method, None)), f"It has no method {method}.")
    env = Supervised(ReamingEnv(scenario), "ideal")

    users_generators = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        first, second = (_episode(env, subject, steps, global_seed) for global_seed in (1, 2))
    finally:
        np.random.set_state(users_generators[0])  # noqa: NPY002
        random.setstate(users_generators[1])
    _require(
        np.array_equal(first, second),
        "Two raises on one seed differ. Clear all state in reset(seed), and draw random numbers from that seed.",
    )

    observation, info = start(env, subject, 0)
    observation, _, _, _, info = env.step(_checked_action(subject, observation, info))
    try:
        twin = loads(dumps(subject))
    except Exception as error:
        raise AssertionError(f"It cannot be pickled, so workers cannot copy it: {error}") from error
    _require(
        np.array_equal(_checked_action(subject, observation, info), _checked_action(twin, observation, info)),
        "A pickled copy acts differently. Keep all state in attributes that are pickled.",
    )

    observation[: SIGNAL + 1] = 0.0  # as the logger reads before its first sample
    _checked_action(subject, observation, info | {"samples": np.zeros_like(info["samples"])})


def _episode(env: Supervised, controller: Controller, steps: int, global_seed: int) -> Floats:
    np.random.seed(global_seed)  # noqa: NPY002
    random.seed(global_seed)
    observation, info = start(env, controller, 0)
    actions: list[Floats] = []
    while len(actions) < steps and "ending" not in info:
        actions.append(_checked_action(controller, observation, info))
        observation, _, _, _, info = env.step(actions[-1])
    return np.array(actions)


def _checked_action(controller: Controller, observation: Floats, info: dict[str, Any]) -> Floats:
    given = observation.copy(), copy.deepcopy(info)
    action = np.array(controller.act(*given), dtype=float)
    _require(action.shape == (2,), f"act returned shape {action.shape}. Return two numbers: speed and force.")
    _require(
        bool(np.all(np.abs(action) <= 1)),
        f"act returned {action}. Each number must be finite and in [-1, 1]; Panel.action converts from rpm and kN.",
    )
    unchanged = np.array_equal(given[0], observation) and given[1].keys() == info.keys()
    _require(
        unchanged and all(np.array_equal(given[1][key], info[key]) for key in info),
        "act changed its observation or its info. Copy them first.",
    )
    return action


def _require(holds: bool, problem: str) -> None:
    if not holds:
        raise AssertionError(problem)
