"""A run by depth, on one page."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpcsim.env.rendering import rock_colour
from mpcsim.scenario import Scenario
from mpcsim.study.profile import by_depth
from mpcsim.study.run import Run

BLUE, ORANGE, GREY, RED, GREEN = "#1f5fa8", "#e08214", "#8a8f98", "#c62828", "#2e8b57"
STRETCHES = 500
_MARKS = {
    "bit bouncing": ("o", GREY),
    "fault": ("o", ORANGE),
    "stall": ("s", RED),
    "cutter failure": ("X", RED),
    "broken cutter": ("X", ORANGE),
    "cutter change": ("D", GREEN),
}


def draw_rock_column(axes: Axes, scenario: Scenario) -> None:
    """The surveyed layers, on an axis of depth that runs downwards."""
    for layer in scenario.geology:
        colour = np.array(rock_colour(layer.rock)) / 255
        axes.axhspan(layer.from_m, layer.to_m, facecolor=tuple(colour), edgecolor="white", linewidth=0.6)
        if layer.to_m - layer.from_m > scenario.length_m / 55:
            name = layer.rock if len(layer.rock) <= 16 else f"{layer.rock[:14]}…"
            label, ink = f"{name} {layer.ucs_mpa:.0f}", "white" if colour.mean() < 0.5 else "black"
            axes.text(
                0.5,
                (layer.from_m + layer.to_m) / 2,
                label,
                ha="center",
                va="center",
                size=8,
                color=ink,
                parse_math=False,
            )
    axes.set(xlim=(0, 1), ylim=(scenario.bottom_m, scenario.top_m), xticks=[], ylabel="Depth below the collar, m")
    axes.set_title("Survey\nUCS, MPa", size=10)


def run_figure(run: Run) -> Figure:
    """Rock, speed, force, torque, predicted and measured rate, wear and events, by depth."""
    figure = Figure(figsize=(13, 8), layout="constrained")
    rock, speed, force, torque, rate, wear, events = figure.subplots(
        1, 7, sharey=True, width_ratios=[4, 5, 5, 5, 5, 5, 4]
    )
    table, rig, summary = by_depth(run, STRETCHES), run.scenario.rig, run.summary

    def line(axes: Axes, column: str, colour: str, label: str | None = None, width: float = 1.1) -> None:
        if column in table.columns:
            axes.plot(table[column], table["depth_m"], color=colour, label=label, linewidth=width)

    draw_rock_column(rock, run.scenario)
    line(speed, "speed_rpm", BLUE)
    speed.set_xlim(0, 1.03 * rig.speed_limit_rpm)
    line(force, "force_kn", BLUE, "net")
    line(force, "pull_kn", GREY, "pull")
    force.axvline(rig.pull_limit_kn, color=RED, linestyle="--", linewidth=1, label="pull limit")
    line(torque, "highest_torque_knm", GREY, "highest period", 0.6)
    line(torque, "torque_knm", BLUE, "mean")
    torque.axvline(rig.torque_limit_knm, color=RED, linestyle="--", linewidth=1, label="limit")
    line(rate, "measured_rate_m_h", BLUE, "measured", 1.6)
    line(rate, "predicted_rate_m_h", ORANGE, "predicted", 0.8)
    line(wear, "wear", BLUE, "true")
    if "wear_estimate" in table.columns:
        line(wear, "wear_estimate", ORANGE, "estimate ±2σ", 0.9)
        estimate, spread = table["wear_estimate"].to_numpy(), table["wear_spread"].to_numpy()
        wear.fill_betweenx(
            table["depth_m"], estimate - 2 * spread, estimate + 2 * spread, color=ORANGE, alpha=0.15, lw=0
        )
    wear.set_xlim(0, 1.05)
    _draw_events(events, run.events)

    titles = ("Speed\nrpm", "Force\nkN", "Torque\nkN·m", "Advance rate\nm/h", "Worst cutter's wear\n1 = spent")
    for axes, title in zip((speed, force, torque, rate, wear), titles, strict=True):
        axes.set_title(title, size=10)
        axes.set_xlim(left=0)
        axes.grid(alpha=0.25)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.035), frameon=False, fontsize=8)
    figure.suptitle(
        f"{run.scenario.name}: {run.controller.name} under {run.supervisor.name}, seed {run.seed} (simulated). "
        f"{summary['length_m']:.1f} m in {summary['duration_h']:.0f} h at {summary['cost_per_m']:,.0f} a metre; "
        f"{summary['ending']}",
        size=11,
        parse_math=False,
    )
    return figure


def _draw_events(axes: Axes, events: pl.DataFrame) -> None:
    for lane, (name, (marker, colour)) in enumerate(_MARKS.items()):
        depths_m = events.filter(pl.col("event") == name)["depth_m"]
        if len(depths_m):
            label = {"fault": "fault called", "broken cutter": "broken cutter called"}.get(name, name)
            axes.plot(
                [lane] * len(depths_m), depths_m, marker, color=colour, markersize=5, label=f"{label} ({len(depths_m)})"
            )
    axes.set(xlim=(-0.8, len(_MARKS) - 0.2), xticks=[])
    axes.set_title("Events\n", size=10)
    if axes.lines:
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.01), frameon=False, fontsize=8, handletextpad=0.1)
