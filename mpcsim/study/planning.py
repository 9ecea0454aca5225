"""What to expect of a raise, from many that its survey allows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mpcsim.arrays import Floats
from mpcsim.control.loading import build_controller, define_controller
from mpcsim.definitions import Definition
from mpcsim.errors import InputError
from mpcsim.plant import laws
from mpcsim.plant.constants import constants
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.seeds import SCORING_SEEDS
from mpcsim.study.engine import Engine, Job
from mpcsim.study.loop import simulate
from mpcsim.supervisor.loading import build_supervisor, define_supervisor

RAISES, MAX_RAISES = 40, 100_000
QUANTILES = {"p10": 0.1, "p50": 0.5, "p90": 0.9}
OUTCOMES = ("days", "cutter_sets", "energy_kwh", "cost")
NO_LIMIT = "none"

_TRACED_RAISES = 12  # setpoints scatter far less than outcomes do, and recording them slows a run
_STRETCH_M = 10.0
_MEDIANS = ("speed_set_rpm", "force_set_kn", "torque_knm", "rate_m_h")


@dataclass(frozen=True)
class Plan:
    """`raises` has a row for each simulated raise, `changes` for each cutter change, `setpoints` for each stretch."""

    scenario: Scenario
    raises: pl.DataFrame
    changes: pl.DataFrame
    setpoints: pl.DataFrame

    @property
    def outcomes(self) -> pl.DataFrame:
        """P10, P50 and P90. A raise that was not finished counts as worse than any that was, and shows as null."""
        rows = [
            {"outcome": name, **_quantiles(np.where(self.raises["finished"], self.raises[name], np.inf))}
            for name in OUTCOMES
        ]
        return pl.DataFrame(rows, schema={"outcome": pl.String} | dict.fromkeys(QUANTILES, pl.Float64))

    @property
    def summary(self) -> dict[str, Any]:
        """What `mpcsim plan --json` prints."""
        finished, count = self.raises["finished"].to_numpy(), len(self.raises)
        return {
            "raises": count,
            "finish_chance": float(finished.mean()),
            "one_set_chance": float((finished & (self.raises["cutter_sets"].to_numpy() == 1)).mean()),
            "over_limit_share": float(self.raises["over_limit_share"].to_numpy().mean()),
            **{row.pop("outcome"): row for row in self.outcomes.to_dicts()},
            "changes": self.changes.to_dicts(),
            "setpoints": self.setpoints.to_dicts(),
        }


class _Raise(NamedTuple):
    outcome: dict[str, Any]
    changes_m: list[float]
    stretches: pl.DataFrame | None


def plan(
    scenario: ScenarioLike = "layered",
    raises: int = RAISES,
    controller: str | Path | Definition = "elm-mpc",
    supervisor: str | Path | Definition = "learned",
    *,
    workers: int | None = None,
    progress: Callable[[int], object] | None = None,
) -> Plan:
    """Ream `raises` raises, each in other ground drawn from the survey. `progress` is told how many are done."""
    if not 1 <= raises <= MAX_RAISES:
        raise InputError(f"raises is {raises}. It should be from 1 to {MAX_RAISES:,}.")
    scenario = load_scenario(scenario)
    if not isinstance(controller, Definition):
        controller = define_controller(controller, scenario, {})
    if not isinstance(supervisor, Definition):
        supervisor = define_supervisor(supervisor, scenario, {})
    build_supervisor(supervisor, scenario)  # trains its monitors once, for every worker
    jobs = [Job(scenario, controller, supervisor, seed, seed < _TRACED_RAISES) for seed in SCORING_SEEDS[:raises]]
    with Engine(workers) as engine:
        done = engine.map(_ream, jobs, progress)

    changes = []
    for number in range(max(len(each.changes_m) for each in done)):
        depths_m = np.array([each.changes_m[number] for each in done if len(each.changes_m) > number])
        where = {f"depth_{name}_m": round(at or 0.0, 1) for name, at in _quantiles(depths_m).items()}
        changes.append({"change": number + 1, "chance": len(depths_m) / raises, **where})
    columns = {"change": int, "chance": float, **{f"depth_{name}_m": float for name in QUANTILES}}
    stretches = pl.concat(each.stretches for each in done if each.stretches is not None)
    outcomes = pl.DataFrame([each.outcome for each in done])
    return Plan(scenario, outcomes, pl.DataFrame(changes, schema=columns), _setpoints(scenario, stretches))


def _quantiles(values: Floats) -> dict[str, float | None]:
    found = np.quantile(values, list(QUANTILES.values()), method="inverted_cdf").tolist()
    return {name: value if math.isfinite(value) else None for name, value in zip(QUANTILES, found, strict=True)}


def _stretches(scenario: Scenario) -> pl.DataFrame:
    """The layers, cut into lengths of at most 10 m."""
    rows = [
        (from_m, to_m, layer.rock)
        for layer in scenario.geology
        for from_m, to_m in pairwise(
            np.linspace(layer.from_m, layer.to_m, math.ceil((layer.to_m - layer.from_m) / _STRETCH_M) + 1).tolist()
        )
    ]
    return pl.DataFrame(rows, schema=["from_m", "to_m", "rock"], orient="row")


def _ream(job: Job) -> _Raise:
    controller, supervisor = (
        build_controller(job.controller, job.scenario),
        build_supervisor(job.supervisor, job.scenario),
    )
    run = simulate(job.scenario, controller, job.seed, supervisor, record=job.profile)
    s, stretches = run.summary, None
    values = s["duration_h"] / 24, s["cutter_changes"] + 1, s["energy_kwh"], s["cost"]
    outcome = {"seed": job.seed, "finished": s["finished"], **dict(zip(OUTCOMES, values, strict=True))}
    outcome |= {"final_wear": s["final_wear"], "over_limit_share": s["limit_violations"] / s["steps"], "why": s["why"]}
    if job.profile:
        steady = run.trace.filter(~pl.col("supervising"))
        if "binding_limit" not in steady.columns:  # only an MPC names one
            steady = steady.with_columns(binding_limit=pl.lit("unknown"))
        stretch = np.searchsorted(_stretches(job.scenario)["to_m"][:-1], steady["depth_m"])
        stretches = steady.group_by(pl.Series("stretch", stretch)).agg(
            pl.col(_MEDIANS).median(), limit=pl.col("binding_limit").replace("", NO_LIMIT)
        )
    return _Raise(outcome, run.events.filter(event="cutter change")["depth_m"].to_list(), stretches)


def _setpoints(scenario: Scenario, stretches: pl.DataFrame) -> pl.DataFrame:
    """Medians over the raises, from the bottom up. The limit is the one that bound in the most periods."""
    c, force = constants(scenario), pl.col("force_set_kn")
    limits = stretches.select("stretch", "limit").explode("limit").group_by("stretch", "limit").len()
    limits = (
        limits.sort("len", "limit")
        .group_by("stretch")
        .agg(pl.col("limit").last(), limit_share=pl.col("len").last() / pl.col("len").sum())
    )
    medians = stretches.group_by("stretch").agg(
        speed_rpm=pl.col("speed_set_rpm").median(),
        force_kn=force.median(),
        force_p10_kn=force.quantile(0.1, "linear"),
        force_p90_kn=force.quantile(0.9, "linear"),
        torque_knm=pl.col("torque_knm").median(),
        rate_m_h=pl.col("rate_m_h").median(),
    )
    table = _stretches(scenario).with_columns(stretch=pl.int_range(pl.len()))
    table = table.join(medians, "stretch").join(limits, "stretch").sort("stretch", descending=True)
    pull_kn = laws.pull_kn(c, table["force_kn"].to_numpy(), (table["from_m"] + table["to_m"]).to_numpy() / 2)
    table = table.with_columns(pull_kn=pull_kn, pressure_bar=laws.pressure_bar(c, pull_kn))
    first = ("from_m", "to_m", "rock", "speed_rpm", "force_kn", "pull_kn", "pressure_bar", "limit", "limit_share")
    table = table.select(*first, pl.exclude(*first, "stretch"))
    return table.with_columns(pl.col(pl.Float64).round(2))
