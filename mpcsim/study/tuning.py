"""Bayesian search for the settings that ream a scenario most cheaply, on seeds that are never scored."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import optuna

from mpcsim.control.baselines import Constant
from mpcsim.control.loading import define_controller
from mpcsim.definitions import Definition
from mpcsim.errors import InputError
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.seeds import TUNING_SEEDS
from mpcsim.study.engine import Engine, Job
from mpcsim.supervisor.loading import define_supervisor
from mpcsim.supervisor.odometer import surveyed_life_m

Ranges = Mapping[str, tuple[float, float]]

MAX_RUNS = 100_000
_WIDE_SHARE = 0.6  # of the trials; the rest search close to the best so far
_CLOSE_SHARE = 0.15  # of each range, to either side
_HEAT_SEEDS, _HEAT_MARGIN = 4, 1.025
_SUPERVISOR = "supervisor."


class Tuned(NamedTuple):
    definition: Definition
    """The controller, or the supervisor if its settings were searched, with the best settings."""
    settings: dict[str, float]
    cost_per_m: float
    """The best of many means on the tuning seeds, so a little hopeful."""
    first_cost_per_m: float
    """With the settings that the search began from."""


def tune(
    scenario: ScenarioLike = "layered",
    controller: str | Path = "constant",
    supervisor: str | Path = "ideal",
    *,
    ranges: Ranges | None = None,
    trials: int = 40,
    seeds: int = 8,
    workers: int | None = None,
    controller_settings: Mapping[str, Any] | None = None,
    supervisor_settings: Mapping[str, Any] | None = None,
    progress: Callable[[float], object] | None = None,
) -> Tuned:
    """Search `ranges` of the controller's settings, or of the supervisor's if their keys begin with `supervisor.`.

    `constant`, `pi`, the MPCs and `odometer` have ranges of their own. For a class of your own, whole-number ends make
    a whole-number setting.
    """
    scenario = load_scenario(scenario)
    if not (trials >= 1 and seeds >= 1 and trials * seeds <= MAX_RUNS):
        raise InputError(f"{trials} trials of {seeds} seeds: give at least 1 of each, and at most {MAX_RUNS:,} runs.")

    def define(settings: Mapping[str, float]) -> tuple[Definition, Definition]:
        to_controller, to_supervisor = ({}, settings) if of_supervisor else (settings, {})
        return (
            define_controller(controller, scenario, {**(controller_settings or {}), **to_controller}),
            define_supervisor(supervisor, scenario, {**(supervisor_settings or {}), **to_supervisor}),
        )

    of_supervisor = False
    ranges = ranges or _usual_ranges(scenario, *define({}))
    of_supervisor = _owner_is_supervisor(ranges)
    ranges = {key.removeprefix(_SUPERVISOR).removeprefix("controller."): ends for key, ends in ranges.items()}
    # The settings' own types say which are whole numbers; this also refuses ends that they do not allow.
    lows, highs = (define({key: ends[end] for key, ends in ranges.items()})[of_supervisor].options for end in (0, 1))
    ranges = {key: (lows[key], highs[key]) for key in ranges}
    current = define({})[of_supervisor].options
    first = {key: min(max(current.get(key, _middle(*ends)), ends[0]), ends[1]) for key, ends in ranges.items()}

    with Engine(workers) as engine:
        tried: list[tuple[float, dict[str, float]]] = []
        leader: list[float] = []

        def costs(settings: dict[str, float], chosen: range) -> list[float]:
            jobs = [Job(scenario, *define(settings), seed) for seed in chosen]
            by_seed = {job.seed: _cost_per_m(scenario, done.summary, done.error) for job, done in engine.run(jobs)}
            return [by_seed[seed] for seed in chosen]

        def cost_per_m(settings: dict[str, float]) -> float:
            """Settings that trail the leader clearly on the first seeds are spared the rest."""
            nonlocal leader
            found = costs(settings, TUNING_SEEDS[: min(seeds, _HEAT_SEEDS)])
            behind = sum(found) / sum(leader[: len(found)]) if leader else 1.0
            if behind < _HEAT_MARGIN:
                found += costs(settings, TUNING_SEEDS[len(found) : seeds])
                leader = min(leader or found, found, key=sum)
            tried.append((float(np.mean(found) if behind < _HEAT_MARGIN else behind * np.mean(leader)), settings))
            if progress is not None:
                progress(len(tried))
            return tried[-1][0]

        _search(cost_per_m, ranges, first, max(round(_WIDE_SHARE * trials), 1))
        best = min(tried, key=lambda trial: trial[0])[1]
        _search(
            cost_per_m, {key: _close_to(best[key], *ends) for key, ends in ranges.items()}, None, trials - len(tried)
        )
    cost, best = min(tried, key=lambda trial: trial[0])
    return Tuned(define(best)[of_supervisor], best, cost, tried[0][0])


def _cost_per_m(scenario: Scenario, summary: Mapping[str, Any], error: str | None) -> float:
    if error is not None:
        raise InputError(f"A tuning run failed: {error}")
    # What is left of an unfinished raise must not come free.
    return float(
        summary["cost_per_m"]
        if summary["finished"]
        else 2 * summary["cost_per_m"] + scenario.prices.per_wreck / scenario.length_m
    )


def _search(
    cost: Callable[[dict[str, float]], float], ranges: Ranges, first: dict[str, float] | None, trials: int
) -> None:
    def objective(trial: optuna.Trial) -> float:
        settings: dict[str, float] = {}
        for key, (low, high) in ranges.items():
            if isinstance(low, int) and isinstance(high, int):
                settings[key] = trial.suggest_int(key, low, high)
            else:
                settings[key] = min(max(float(f"{trial.suggest_float(key, low, high, log=low > 0):.4g}"), low), high)
        return cost(settings)

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0, n_startup_trials=max(trials // 3, 1)))
        if first is not None:
            study.enqueue_trial(first)
        study.optimize(objective, n_trials=trials)
    finally:
        optuna.logging.set_verbosity(verbosity)


def _middle(low: float, high: float) -> float:
    return (low + high) // 2 if isinstance(low + high, int) else (low * high) ** 0.5 if low > 0 else (low + high) / 2


def _close_to(best: float, low: float, high: float) -> tuple[float, float]:
    if isinstance(low + high, int):
        reach = max(round(_CLOSE_SHARE * (high - low)), 1)
        return max(best - reach, low), min(best + reach, high)
    if low > 0:
        ratio = (high / low) ** _CLOSE_SHARE
        return max(best / ratio, low), min(best * ratio, high)
    return max(best - _CLOSE_SHARE * (high - low), float(low)), min(best + _CLOSE_SHARE * (high - low), float(high))


def _owner_is_supervisor(ranges: Ranges) -> bool:
    for key, (low, high) in ranges.items():
        if not -np.inf < low < high < np.inf:
            raise InputError(f"The range of {key} is {low} to {high}. Give a finite low end below the high end.")
    owners = {key.startswith(_SUPERVISOR) for key in ranges}
    if len(owners) > 1:
        raise InputError("The ranges mix the controller's settings with the supervisor's. Tune one at a time.")
    return owners.pop()


def _usual_ranges(scenario: Scenario, controller: Definition, supervisor: Definition) -> Ranges:
    if supervisor.kind == "odometer":
        life_m = surveyed_life_m(scenario)
        return {
            "supervisor.interval_m": (0.6 * life_m, 1.5 * life_m),
            "supervisor.finish_m": (0.0, 0.1 * life_m),
            "supervisor.ripple_limit": (0.6 / scenario.cutters, min(4 / scenario.cutters, 1.0)),
            "supervisor.price_ratio": (0.5, 3.0),
        }
    if controller.kind in ("elm-mpc", "physics-mpc"):
        return {"risk": (0.005, 0.3), "move_weight": (0.1, 10.0), "probe": (0.0, 0.15)}
    if controller.kind not in ("constant", "pi"):
        raise InputError(f"{controller.name} has no ranges of its own. Give some, as in --range speed_rpm=3.0:6.0.")
    usual = Constant(scenario.surveyed())
    speeds = {"speed_rpm": (0.55 * usual.speed_rpm, min(1.35 * usual.speed_rpm, scenario.rig.speed_limit_rpm))}
    if controller.kind == "constant":
        return speeds | {"force_kn": (0.8 * usual.force_kn, 1.4 * usual.force_kn)}
    gains = {"torque_share": (0.6, 1.0), "proportional_gain": (0.0, 0.4), "integral_gain": (0.03, 0.6)}
    return speeds | {"force_kn": (0.9 * usual.force_kn, 1.8 * usual.force_kn)} | gains
