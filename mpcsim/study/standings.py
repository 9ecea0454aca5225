"""Who wins a study: each scenario's contenders, ranked, with paired comparisons."""

import math
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mpcsim.arrays import Floats
from mpcsim.plant.state import COST_ITEMS
from mpcsim.study import intervals
from mpcsim.study.intervals import Estimate
from mpcsim.study.results import StudyResults

_MEANS = ("duration_h", "cutter_changes", "cutter_failures", "stalls")


class Contender(NamedTuple):
    """A controller under a supervisor, in one scenario. What could not be estimated is None."""

    name: str
    controller: str
    supervisor: str
    is_oracle: bool
    is_yardstick: bool
    """It sees the truth, so it cannot be the winner."""
    runs: int
    finished: int
    costs: Floats
    """Cost a metre by seed, with unfinished raises charged."""
    means: dict[str, float | None]
    cost: Estimate | None = None
    cost_iqm: Estimate | None = None
    above_oracle_pct: Estimate | None = None
    above_leader_pct: Estimate | None = None
    above_reference_pct: Estimate | None = None
    improvement: Estimate | None = None
    """The chance of beating the reference on one seed."""
    outcome: str = ""
    over_limit_pct: Estimate | None = None


class Standing(NamedTuple):
    scenario: str
    contenders: list[Contender]
    """Those that finished most raises come first, and among those the cheapest."""
    leader: Contender | None
    """The first that is no yardstick, if it finished any raise."""
    reference: Contender | None
    """The study's baseline, or else the leader."""


def standings(results: StudyResults) -> list[Standing]:
    about = results.about
    oracles = {cell["controller"] for cell in about["cells"] if cell["controller_settings"]["kind"] == "oracle"}
    ideals = {cell["supervisor"] for cell in about["cells"] if cell["supervisor_settings"]["kind"] == "ideal"}
    found = []
    for (scenario,), runs in results.runs.group_by("scenario", maintain_order=True):
        layers = about["scenarios"][scenario]["geology"]
        runs = runs.with_columns(charged=_charged_cost(layers[-1]["to_m"] - layers[0]["from_m"]))
        many = runs["supervisor"].n_unique() > 1
        contenders = [
            _contender(
                f"{controller} under {supervisor}" if many else controller,
                own,
                is_oracle=controller in oracles,
                is_yardstick=controller in oracles or (many and supervisor in ideals),
            )
            for (controller, supervisor), own in runs.group_by("controller", "supervisor", maintain_order=True)
        ]
        found.append(_rank(scenario, contenders, about["declaration"].get("baseline")))
    return found


def _charged_cost(length_m: float) -> pl.Expr:
    """A raise left unfinished pays what it spent, and the rest at the scenario's dearest price; never less than that.

    Its own cost a metre would flatter it: it may have stopped just short of the hard rock, or of a cutter change.
    """
    dearest = pl.col("cost_per_m").filter("finished").max()
    completed = (pl.col("cost") + (length_m - pl.col("length_m")) * dearest) / length_m
    return pl.when("finished").then("cost_per_m").otherwise(pl.max_horizontal(dearest, completed))


def _contender(name: str, runs: pl.DataFrame, is_oracle: bool, is_yardstick: bool) -> Contender:
    done, ran = runs.filter("finished"), runs.filter(pl.col("error").is_null())
    means = done.select(
        *(pl.col(column).mean() for column in _MEANS),
        *((pl.col(item) / pl.col("length_m")).mean().alias(f"{item}_per_m") for item in COST_ITEMS),
    ).row(0, named=True) | ran.select(pl.col("step_median_ms", "step_p99_ms").median()).row(0, named=True)
    over_limit = (100 * ran["limit_violations"] / ran["steps"]).to_numpy()
    costs = runs["charged"].to_numpy()
    return Contender(
        *(name, runs["controller"][0], runs["supervisor"][0], is_oracle, is_yardstick),
        runs=len(runs),
        finished=len(done),
        costs=costs,
        cost=_not_negative(intervals.mean(costs)) if len(done) else None,
        cost_iqm=intervals.interquartile_mean(costs) if len(done) else None,
        over_limit_pct=_not_negative(intervals.mean(over_limit)) if len(ran) else None,
        means=means,
    )


def _not_negative(estimate: Estimate) -> Estimate:
    return estimate._replace(low=float(np.maximum(estimate.low, 0.0)))


def _rank(scenario: str, contenders: list[Contender], baseline: str | None) -> Standing:
    ranked = sorted(contenders, key=lambda each: (-each.finished, each.cost.value if each.cost else math.inf))
    rivals = [each for each in ranked if not each.is_yardstick] or ranked
    leader = rivals[0] if rivals[0].finished else None
    reference = next((each for each in contenders if each.controller == baseline and each.finished), leader)
    compared = {}
    for each in ranked:
        oracle = next((o for o in contenders if o.is_oracle and o.supervisor == each.supervisor), None)
        # An oracle that is itself charged for a raise is no yardstick.
        whole_oracle = oracle if oracle and oracle.finished == oracle.runs else None
        difference = _above(each, reference)
        compared[each.name] = each._replace(
            above_oracle_pct=_above(each, whole_oracle),
            above_leader_pct=difference if reference is leader else _above(each, leader),
            above_reference_pct=difference,
            improvement=_improvement(each, reference) if difference and reference else None,
            outcome=_outcome(each, reference, difference),
        )
    leader, reference = (None if each is None else compared[each.name] for each in (leader, reference))
    return Standing(scenario, list(compared.values()), leader, reference)


def _above(contender: Contender, other: Contender | None) -> Estimate | None:
    if other is None or other is contender or not contender.finished:
        return None
    return intervals.percent_above(contender.costs, other.costs)


def _improvement(contender: Contender, reference: Contender) -> Estimate:
    return intervals.probability_of_improvement(contender.costs, reference.costs)


def _outcome(contender: Contender, reference: Contender | None, difference: Estimate | None) -> str:
    """Finishing comes before cost."""
    if contender is reference:
        return "reference"
    if reference is None or difference is None or contender.finished < reference.finished:
        return "finishes fewer" if contender.finished else "finishes none"
    if contender.finished > reference.finished:
        return "finishes more"
    return "tie" if difference.spans_zero else "dearer" if difference.value > 0 else "cheaper"


def statistics_table(found: list[Standing]) -> pl.DataFrame:
    """A row for each contender in each scenario. An estimate's interval is in the columns `_low` and `_high`."""
    estimates = {
        "cost_per_m": "cost",
        "cost_per_m_iqm": "cost_iqm",
        "probability_of_improvement": "improvement",
        **{name: name for name in ("above_oracle_pct", "above_reference_pct", "over_limit_pct")},
    }
    rows = []
    for standing in found:
        for each in standing.contenders:
            row: dict[str, Any] = {"scenario": standing.scenario}
            row |= {name: getattr(each, name) for name in ("controller", "supervisor", "runs", "finished", "outcome")}
            row["reference"] = standing.reference.name if standing.reference else None
            for column, field in estimates.items():
                ends = getattr(each, field) or Estimate(math.nan)
                row |= dict(zip((column, f"{column}_low", f"{column}_high"), ends, strict=True))
            rows.append(row | each.means)
    return pl.DataFrame(rows, infer_schema_length=None).fill_nan(None)
