"""A study's report."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w
from matplotlib.figure import Figure

from mpcsim.report import study_tables as tables
from mpcsim.report.learning_figures import COLOURS, TRAINING_CAPTION, prediction_figure, shortened, training_figure
from mpcsim.report.page import save_figure, write_page
from mpcsim.report.study_figures import colours_for, cost_figure, traces_figure
from mpcsim.report.sweep_figure import is_paired, sweep_figure, sweeps
from mpcsim.scenario import Scenario
from mpcsim.storage import file_name
from mpcsim.study.results import StudyResults
from mpcsim.study.runner import PROFILED_SEEDS
from mpcsim.study.standings import Standing, statistics_table
from mpcsim.tables import write_csv

DRAWN_SCENARIOS = 12


def write_study_report(results: StudyResults, found: list[Standing], folder: Path, formats: Sequence[str] = ()) -> None:
    """Write report.html, statistics.csv and the figures."""
    about, runs = results.about, results.runs
    write_csv(statistics_table(found), folder / "statistics.csv")
    _remove_figures(folder / "figures")
    sections, seeds = [], runs["seed"].n_unique()
    paired = f"{seeds:,} paired seed{'s' * (seeds > 1)}"
    captions = {
        "cost": f"Simulated, on {paired}. Dots are seeds, and bars 95% intervals of the mean.",
        "traces": "Simulated.",
        "learning": f"Simulated. One-step predictions against the truth, on {min(seeds, PROFILED_SEEDS)} of {paired}.",
    }

    def save(draw: Callable[[], Figure], stem: str, caption: str) -> str:
        return save_figure(draw, folder / "figures" / stem, formats, caption)

    for number, (standing, colours) in enumerate(zip(found, colours_for(found), strict=True), start=1):
        section: dict[str, Any] = {
            "name": standing.scenario,
            "description": about["scenarios"][standing.scenario]["description"].removesuffix("."),
            "verdict": tables.verdict(standing),
            "ranking": tables.ranking_table(standing),
            "operation": tables.operation_table(standing),
            "by_item": tables.items_table(standing),
        }
        section["description"] += "." * bool(section["description"])
        stem = f"{number:02}-{file_name(standing.scenario)}"
        figures = _figures(results, standing, colours) if number <= DRAWN_SCENARIOS else {}
        about_it = {name: f"{shortened(standing.scenario)}. {captions[name]}" for name in figures}
        saved = {name: save(draw, f"{stem}-{name}", about_it[name]) for name, draw in figures.items()}
        sections.append(section | dict.fromkeys(("cost", "traces", "learning")) | saved)

    labels = runs.select(runs.columns[: runs.columns.index("finished")]).drop("seed").unique(maintain_order=True)
    swept = []
    for key, panels in sweeps(labels.to_dicts(), found).items():
        caption = f"Simulated, on {paired}. Bars are 95% intervals\nof the "
        caption += "difference from the reference." if is_paired(key) else "mean."
        swept.append(save(partial(sweep_figure, key, panels), f"00-{key.replace('.', '-')}-sweep", caption))
    training = partial(training_figure, results.curves)
    overview_title, overview = tables.overview_table(found)
    crowded = len(found) > DRAWN_SCENARIOS or len(found[0].contenders) > len(COLOURS)
    supervisors = runs["supervisor"].unique()
    under = f", under the supervisor {supervisors[0]}" * (len(supervisors) == 1)
    write_page(
        "study.html",
        folder / "report.html",
        title=f"Study: {about['name']}",
        about=about,
        extent=f"{len(runs):,} simulated raises, on {paired}{under}.",
        sections=sections,
        sweeps=swept,
        overview=overview if len(found) > 1 else None,
        overview_title=f"{overview_title} (green: the cheapest, or tied with it)",
        undrawn=crowded
        * f"Figures show the first {DRAWN_SCENARIOS} scenarios, and traces the best {len(COLOURS)} in each.",
        training=len(results.curves) and save(training, "00-policies-training", TRAINING_CAPTION),
        failures=tables.failures_table(runs),
        warning=tables.failures_line(runs),
        declaration=_as_toml(about["declaration"]),
    )


def _figures(results: StudyResults, standing: Standing, colours: Mapping[str, str]) -> dict[str, Any]:
    """The functions that draw a scenario's figures, for those that have something to show."""
    scenario = Scenario.parse(results.about["scenarios"][standing.scenario], standing.scenario)
    profiles = {}
    for each in standing.contenders:
        own = results.profiles.filter(
            scenario=standing.scenario, controller=each.controller, supervisor=each.supervisor
        )
        if each.name in colours and len(own):
            profiles[each.name] = own, colours[each.name]
    predicting = {name: entry for name, entry in profiles.items() if _has_errors(entry[0])}
    figures: dict[str, Any] = {}
    if standing.reference is not None:
        figures["cost"] = partial(cost_figure, standing, standing.reference, colours)
    if profiles:
        figures["traces"] = partial(traces_figure, scenario, results.runs["seed"][0], profiles)
    if predicting:
        figures["learning"] = partial(prediction_figure, scenario, predicting)
    return figures


def _has_errors(profile: pl.DataFrame) -> bool:
    return all(name in profile.columns and profile[name].count() for name in ("rate_error", "torque_error"))


def _remove_figures(folder: Path) -> None:
    """An earlier form of the study may have had other scenarios, and its figures must not pass for this one's."""
    for kind in ("cost", "traces", "learning", "training", "sweep"):
        for suffix in ("png", "svg", "pdf"):
            for file in folder.glob(f"[0-9][0-9]-*-{kind}.{suffix}"):
                file.unlink(missing_ok=True)


def _as_toml(declaration: dict[str, Any]) -> str:
    """TOML has no null, and from Python a setting may be any value."""

    def table(entries: dict[str, Any]) -> Any:
        return entries["use"] if list(entries) == ["use"] else {k: v for k, v in entries.items() if v is not None}

    text = json.dumps(declaration, default=repr)
    try:
        return tomli_w.dumps(json.loads(text, object_hook=table))
    except TypeError:
        return text
