"""A study's verdicts and tables, for the page and the terminal alike."""

import math

import polars as pl

from mpcsim.report.page import Cell, Table
from mpcsim.report.summary import COST_LABELS
from mpcsim.study.intervals import Estimate
from mpcsim.study.standings import Contender, Standing

_NOTHING = Cell("–")
_NAMED = 4
_NOTABLE_PCT = 0.1
_LOOSE_PCT = 10
_FAILURE_ROWS = 200
_TONES = {"cheaper": "good", "finishes more": "good", "finishes fewer": "bad", "finishes none": "bad"}


def verdict(standing: Standing) -> str:
    leader = standing.leader
    if leader is None or leader.cost is None:
        return "No contender finished a raise, so none is ranked on cost."
    others = [each for each in standing.contenders if each is not leader and not each.is_yardstick]
    peers = [(each, each.above_leader_pct) for each in others if each.finished == leader.finished]
    ties = {each.name: above.high for each, above in peers if above and above.spans_zero}
    beaten = [(each, above) for each, above in peers if above and not above.spans_zero]
    price = f"{leader.cost.value:,.0f} a metre"
    if leader.finished < leader.runs:
        sentences = [f"No contender finished every raise. The most was {leader.finished} of {leader.runs}, by "]
        sentences[0] += _listed([leader.name, *(each.name for each, _ in peers)]) + "."
    elif leader.runs == 1 and peers:
        sentences = [f"One seed cannot show a winner. On it, {leader.name} cost least, at {price}."]
    elif ties and max(ties.values()) > _LOOSE_PCT:
        loosest = max(ties, key=ties.__getitem__)
        sentences = [
            f"{leader.runs} seeds are too few to choose between {_listed([leader.name, *ties])}, from {price}:",
            f"{loosest} may cost up to {ties[loosest]:,.0f}% more. Add seeds.",
        ]
    elif ties:
        sentences = [f"A tie between {_listed([leader.name, *ties])}, from {price}."]
    elif peers:
        sentences = [f"{leader.name} is cheapest, at {price}."]
    else:
        sentences = [f"{leader.name} {'alone ' * bool(others)}finished every raise, at {price}."]
    if beaten and leader.finished == leader.runs:
        sentences.append(f"Next, {beaten[0][0].name} costs {_percent(beaten[0][1])} more.")
    if leader.above_oracle_pct and leader.finished == leader.runs:
        tie = ", a tie" * leader.above_oracle_pct.spans_zero
        sentences.append(f"Against the oracle, {leader.name} is at {_percent(leader.above_oracle_pct, '+')}{tie}.")
    if (baseline := standing.reference) is not None and baseline is not leader:
        cheaper = [each.name for each in (leader, *others) if each.outcome == "cheaper"]
        sentences.append(f"Cheaper than the baseline, {baseline.name}: {_listed(cheaper) if cheaper else 'none'}.")
    over = {each.name: each.over_limit_pct.value for each in (leader, *others) if each.over_limit_pct}
    for name in dict.fromkeys((leader.name, max(over, key=over.__getitem__))):
        if over[name] >= _NOTABLE_PCT:
            sentences.append(f"In {over[name]:.1f}% of its periods, {name} was over a limit.")
    if short := [each for each in others if each.finished < leader.finished]:
        counts = [f"{each.name} ({each.runs - each.finished} of {each.runs})" for each in short]
        sentences.append(f"Left raises unfinished: {_listed(counts)}.")
    return " ".join(sentences)


def _listed(names: list[str]) -> str:
    if len(names) > _NAMED + 1:
        names = [*names[:_NAMED], f"{len(names) - _NAMED} others"]
    *first, last = names
    separator = "; " if any("," in name for name in names) else ", "
    return f"{separator.join(first)} and {last}" if first else last


def _percent(estimate: Estimate, sign: str = "") -> str:
    cell = _cell(estimate, f"{sign}z.1f", "%")
    return f"{cell.text} ({cell.detail})" if cell.detail else cell.text


def _cell(estimate: Estimate | None, form: str, unit: str = "", scale: float = 1) -> Cell:
    if estimate is None:
        return _NOTHING
    value, low, high = (f"{scale * number:{form}}".replace("-", "−") for number in estimate)
    return Cell(value + unit, "" if math.isnan(estimate.low) else f"{low} to {high}")


def _number(value: float | None, form: str) -> Cell:
    return _NOTHING if value is None else Cell(f"{value:{form}}")


def _starred(cell: Cell, contender: Contender) -> Cell:
    charged = cell is not _NOTHING and contender.finished < contender.runs
    return cell._replace(text=f"{cell.text}*", tone="bad") if charged else cell


def _finished(contender: Contender) -> Cell:
    return Cell(f"{contender.finished} of {contender.runs}", tone="bad" * (contender.finished < contender.runs))


def ranking_table(standing: Standing, brief: bool = False) -> Table:
    reference = standing.reference.name if standing.reference else "the reference"
    rows = [
        {
            "Controller": Cell(each.name),
            "Finished": _finished(each),
            "Cost a metre": _starred(_cell(each.cost, ",.1f"), each),
            "Interquartile mean": _NOTHING if brief else _starred(_cell(each.cost_iqm, ",.1f"), each),
            "Above the oracle": _starred(_cell(each.above_oracle_pct, "+z.1f", "%"), each),
            f"Against {reference}": _starred(_cell(each.above_reference_pct, "+z.1f", "%"), each),
            "Chance of being cheaper": _NOTHING if brief else _cell(each.improvement, ".0f", "%", 100),
            "Outcome": Cell(each.outcome, tone=_TONES.get(each.outcome, "")),
        }
        | ({"Over a limit": _cell(each.over_limit_pct, ".1f", "%")._replace(detail="")} if brief else {})
        for each in standing.contenders
    ]
    header = [name for name in rows[0] if any(row[name] is not _NOTHING for row in rows)]
    return Table(header, [[row[name] for name in header] for row in rows])


def operation_table(standing: Standing) -> Table:
    columns = {
        "duration_h": ("Hours", ",.1f"),
        "cutter_changes": ("Cutter changes", ".1f"),
        "cutter_failures": ("Cutter failures", ".1f"),
        "stalls": ("Stalls", ".1f"),
        "step_median_ms": ("Median step, ms", ".3f"),
        "step_p99_ms": ("99th percentile, ms", ".3f"),
    }
    header = ["Controller", "Periods over a limit", *(title for title, _ in columns.values())]
    rows = [
        [Cell(each.name), _cell(each.over_limit_pct, ".2f", "%")]
        + [_number(each.means[name], form) for name, (_, form) in columns.items()]
        for each in standing.contenders
    ]
    return Table(header, rows)


def items_table(standing: Standing) -> Table:
    rows = [
        [Cell(each.name), _finished(each), *(_number(each.means[f"{item}_per_m"], ",.1f") for item in COST_LABELS)]
        for each in standing.contenders
    ]
    return Table(["Controller", "Finished", *(label.capitalize() for label in COST_LABELS.values())], rows)


def overview_table(found: list[Standing]) -> tuple[str, Table]:
    """Every contender in every scenario, and a title that says against what."""
    by_oracle = all(
        each.above_oracle_pct or each.is_oracle or not each.finished for one in found for each in one.contenders
    ) and any(each.above_oracle_pct for one in found for each in one.contenders)

    def cell(contender: Contender, standing: Standing) -> Cell:
        if not contender.finished:
            return Cell("finished none", tone="bad")
        above = contender.above_oracle_pct if by_oracle else contender.above_leader_pct
        shown = Cell("best") if contender is standing.leader and not by_oracle else _cell(above, "+z.1f", "%")
        gap, leader = contender.above_leader_pct, standing.leader
        tied = contender is leader or (gap and gap.spans_zero and leader and contender.finished == leader.finished)
        return _starred(shown._replace(tone="good" * bool(tied and not contender.is_yardstick)), contender)

    names = list(dict.fromkeys(e.name for one in found for e in one.contenders if not (by_oracle and e.is_oracle)))
    cells = {(one.scenario, each.name): cell(each, one) for one in found for each in one.contenders}
    rows = [[Cell(name), *(cells.get((one.scenario, name), _NOTHING) for one in found)] for name in names]
    title = f"Cost above the {'oracle' if by_oracle else 'best'}"
    return title, Table(["Controller", *(one.scenario for one in found)], rows)


def failures_table(runs: pl.DataFrame) -> Table:
    """Errors first, each with the seeds that share it."""
    groups = (
        runs.filter(~pl.col("finished"))
        .sort(pl.col("error").is_null(), maintain_order=True)
        .group_by("scenario", "controller", "supervisor", "ending", "error", maintain_order=True)
        .agg("seed", pl.col("why").first())
    )
    rows = []
    for scenario, controller, supervisor, ending, error, seeds, why in groups.head(_FAILURE_ROWS).iter_rows():
        reason = error or (f"Seed {seeds[0]}: {why}" if len(seeds) > 1 else why)
        texts = scenario, controller, supervisor, _listed(list(map(str, seeds))), ending, reason[:1000]
        rows.append([Cell(text) for text in texts])
    return Table(["Scenario", "Controller", "Supervisor", "Seeds", "Ending", "Why"], rows)


def failures_line(runs: pl.DataFrame) -> str:
    errors = runs["error"].count()
    counts = {"failed with an error": errors, "did not finish the raise": (~runs["finished"]).sum() - errors}
    return f"Of {len(runs):,} runs, {' and '.join(f'{count:,} {what}' for what, count in counts.items() if count)}."


def study_text(found: list[Standing]) -> str:
    """The verdicts and the main tables, as Markdown."""
    parts = [f"{one.scenario}: {verdict(one)}\n\n{ranking_table(one, brief=True).to_markdown()}" for one in found]
    if len(found) > 1:
        title, table = overview_table(found)
        parts.append(f"{title}:\n\n{table.to_markdown()}")
    charged = any(0 < each.finished < each.runs for one in found for each in one.contenders)
    parts.append("Simulated; 95% intervals in brackets." + " * Includes a charge for unfinished raises." * charged)
    return "\n\n".join(parts)
