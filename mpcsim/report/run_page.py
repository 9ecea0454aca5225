"""A run's report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from mpcsim.report.learning_figures import TRAINING_CAPTION, prediction_figure, training_figure
from mpcsim.report.page import Cell, Table, save_figure, write_page
from mpcsim.report.run_figure import BLUE, STRETCHES, run_figure
from mpcsim.report.summary import COST_LABELS, facts, verdict
from mpcsim.study.curves import read_curve
from mpcsim.study.profile import by_depth
from mpcsim.study.run import Run

_EVENT_ROWS = 300


def write_run_report(run: Run, folder: Path, formats: Sequence[str] = ()) -> None:
    """Write report.html and the figures, in the folder where the run is saved."""
    table, depths, learning, training = by_depth(run, STRETCHES), None, None, None
    if len(table):
        depths = save_figure(partial(run_figure, run), folder / "run", formats)
    if {"rate_error", "torque_error"} <= set(table.columns):
        draw = partial(prediction_figure, run.scenario, {run.controller.name: (table, BLUE)})
        learning = save_figure(
            draw, folder / "run-learning", formats, "Simulated. One-step predictions against the truth."
        )
    if (file := run.controller.files().get("curve_file")) and file.is_file():
        curve = read_curve(file, run.controller.name)
        training = save_figure(partial(training_figure, curve), folder / "run-training", formats, TRAINING_CAPTION)
    names = ("scenario.toml", "controller.toml", "supervisor.toml")
    write_page(
        "run.html",
        folder / "report.html",
        title=f"{run.scenario.name}: {run.controller.name} under {run.supervisor.name}",
        run=run,
        verdict=verdict(run),
        facts=Table([], [[Cell(label), Cell(text)] for label, text in facts(run).items()]),
        costs=_costs(run),
        by_depth=depths,
        learning=learning,
        training=training,
        events=_events(run),
        files={name: (folder / name).read_text(encoding="utf-8") for name in names},
    )


def _costs(run: Run) -> Table:
    s, rows = run.summary, []
    for item, label in (COST_LABELS | {"cost": "total"}).items():
        if s[item]:
            share = s[item] / s["cost"]
            texts = label.capitalize(), f"{s[item]:,.0f}", f"{share * s['cost_per_m']:,.1f}", f"{share:.0%}"
            rows.append([Cell(text) for text in texts])
    return Table(["Item", "Cost", "A metre", "Share"], rows)


def _events(run: Run) -> Table:
    rows = []
    for time_h, depth_m, event, source, score, threshold, reason in run.events.head(_EVENT_ROWS).iter_rows():
        scored = "" if score is None or threshold is None else f"{score:.3g} against {threshold:.3g}"
        rows.append([Cell(text) for text in (f"{time_h:.2f}", f"{depth_m:.1f}", event, source, reason, scored)])
    return Table(["Hour", "Depth, m", "Event", "From", "Why", "Score and threshold"], rows)
