"""Train on short sections, try on whole raises, and store the result as a controller."""

import importlib.util
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any, NamedTuple

import polars as pl

from mpcsim.errors import InputError, suggestion
from mpcsim.rl.controller import Actor
from mpcsim.rl.controller_file import check_free, write_controller
from mpcsim.rl.options import ALGORITHMS, TrainingOptions
from mpcsim.rl.policy import Policy
from mpcsim.rl.sections import Sections
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.seeds import TUNING_SEEDS
from mpcsim.study.loop import simulate
from mpcsim.supervisor.base import Supervisor
from mpcsim.supervisor.loading import make_supervisor
from mpcsim.version import __version__

MAX_SEEDS = 100
_RESIDUAL_ON = "elm-mpc"


class Trained(NamedTuple):
    """One training seed's result. Costs are per metre, over whole raises on tuning seeds."""

    policy: Policy
    curve: list[tuple[int, float]]
    """Steps so far, and the cost on the first scenario."""
    costs: list[float]
    """At the end, on each scenario."""
    unfinished: int
    """Raises of that last trial that did not reach the top."""
    cpu_s: float


class Training(NamedTuple):
    path: Path
    seeds: list[Trained]
    best_seed: int


class TrainingInterrupted(KeyboardInterrupt):
    """Ctrl-C during training. `training` is what had been learned, and it has been saved."""

    def __init__(self, training: Training) -> None:
        super().__init__()
        self.training = training


def training_options(algorithm: str, settings: Mapping[str, Any]) -> TrainingOptions:
    if algorithm not in ALGORITHMS:
        raise InputError(f"Unknown algorithm {algorithm!r}. {suggestion(algorithm, ALGORITHMS)}")
    _require_extra()
    return ALGORITHMS[algorithm].parse(settings, algorithm)


def _require_extra() -> None:
    if importlib.util.find_spec("stable_baselines3") is None:
        raise InputError("This needs Stable-Baselines3. Install it with: pip install 'mpcsim[rl]'")


def save_policy(model: Any, path: str | Path, overwrite: bool = False) -> Path:
    """Store your own `MlpPolicy` of PPO, A2C, SAC or TD3 as the controller file `path`, with its arrays beside it.

    The model must still have its environment: `VecNormalize`, `Residual` and `SafetyFiltered` are read from it.
    """
    _require_extra()
    from mpcsim.rl.export import as_controller

    policy, settings = as_controller(model)
    check_free(path := Path(path), overwrite)
    description = f"{type(model).__name__}, trained for {model.num_timesteps:,} steps"
    write_controller(path, {"description": description, "kind": "policy", **settings}, [policy], {})
    return path


def train(
    algorithm: str,
    out: str | Path,
    scenarios: Sequence[ScenarioLike] = ("layered",),
    *,
    supervisor: str | Path = "learned",
    seeds: int = 1,
    residual: bool = False,
    overwrite: bool = False,
    progress: Callable[[float], object] = lambda steps: None,
    **settings: Any,
) -> Training:
    """Train `ppo` or `sac` once for each of `seeds`, and write the controller file `out`.

    It holds every seed's policy, and uses the one that is cheapest on tuning seeds. With `residual`, the policy
    corrects `elm-mpc`. Keywords change the training options. `progress` is called with the steps taken in all.
    """
    options, path = training_options(algorithm, settings), Path(out)
    if not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"seeds is {seeds}. It should be from 1 to {MAX_SEEDS}.")
    raises = [
        load_scenario(each) for each in ([scenarios] if isinstance(scenarios, str | Path | Scenario) else scenarios)
    ]
    if not raises:
        raise InputError("There is no scenario to train on. Name at least one.")
    check_free(path, overwrite)
    trainer = Trainer([(each, make_supervisor(supervisor, each)) for each in raises], options, residual)
    record = {"algorithm": algorithm, "scenarios": [each.name for each in raises], "supervisor": str(supervisor)}
    record |= {"options": options.to_dict(), "version": __version__}  # type: ignore[dict-item]

    done: list[Trained] = []
    for seed in range(seeds):
        done.append(trainer.run(seed, lambda steps: progress(len(done) * options.steps + min(steps, options.steps))))
        training = _save(path, done, record)  # after each seed, so that a kill loses one at most
        if trainer.interrupted:
            raise TrainingInterrupted(training)
    return training


class Trainer:
    def __init__(
        self, grounds: Sequence[tuple[Scenario, Supervisor]], options: TrainingOptions, residual: bool
    ) -> None:
        self.grounds, self.options, self.interrupted = grounds, options, False
        self._residual_on, count = _RESIDUAL_ON if residual else None, math.ceil(options.envs / len(grounds))
        self._groups = [Sections(*ground, count, options, self._residual_on) for ground in grounds]

    def run(self, seed: int, progress: Callable[[int], object] = lambda steps: None) -> Trained:
        """Train one seed. Ctrl-C ends the learning early, and sets `interrupted`."""
        from mpcsim.rl.export import to_policy
        from mpcsim.rl.learners import learn, new_learner

        options, started_s = self.options, time.process_time()
        learner, curve = new_learner(self._groups, options, seed), list[tuple[int, float]]()
        # Closer together early on, where the cost falls fastest.
        due = [options.steps * (point / options.curve_points) ** 2 for point in range(1, options.curve_points)]

        def policy() -> Policy:
            return to_policy(learner, self._groups[0].fields, self._residual_on, options.residual_scale)

        def after_step(steps: int) -> None:
            progress(steps)
            if len(curve) < len(due) and due[len(curve)] <= steps < options.steps:
                curve.append((steps, self._try(policy(), *self.grounds[0])[0]))

        try:
            learn(learner, options.steps, after_step)
        except KeyboardInterrupt:
            self.interrupted = True
        costs, unfinished = zip(*(self._try(policy(), *ground) for ground in self.grounds), strict=True)
        curve.append((learner.num_timesteps, costs[0]))
        return Trained(policy(), curve, list(costs), sum(unfinished), time.process_time() - started_s)

    def _try(self, policy: Policy, scenario: Scenario, supervisor: Supervisor) -> tuple[float, int]:
        actor, seeds = Actor(scenario.surveyed(), policy), TUNING_SEEDS[: self.options.trial_raises]
        summaries = [simulate(scenario, actor, seed, supervisor, record=False).summary for seed in seeds]
        return fmean(each["cost_per_m"] for each in summaries), sum(not each["finished"] for each in summaries)


def _save(path: Path, done: list[Trained], record: dict[str, Any]) -> Training:
    best = min(range(len(done)), key=lambda seed: (done[seed].unfinished, geometric_mean(done[seed].costs)))
    rows = [(steps, seed, round(cost, 2)) for seed, trained in enumerate(done) for steps, cost in trained.curve]
    curve = pl.DataFrame(rows, schema=["steps", "train_seed", "cost_per_m"], orient="row")
    what = record["algorithm"].upper() + (f" on top of {_RESIDUAL_ON}" if done[best].policy.layout.residual_on else "")
    description = f"{what}, trained for {done[best].curve[-1][0]:,} steps on {', '.join(record['scenarios'])}"
    settings = {"description": description, "kind": record["algorithm"], "train_seed": best}
    record = record | {"cpu_s": [round(trained.cpu_s) for trained in done]}
    write_controller(path, settings, [trained.policy for trained in done], record, curve)
    return Training(path, list(done), best)
