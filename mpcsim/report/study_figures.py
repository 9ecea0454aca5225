"""One scenario of a study, drawn."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, StrMethodFormatter

from mpcsim.report.learning_figures import COLOURS, shortened
from mpcsim.report.run_figure import GREY, RED, draw_rock_column
from mpcsim.report.summary import COST_LABELS
from mpcsim.scenario import Scenario
from mpcsim.study.standings import Contender, Standing

_DOTS, _ROWS = 100, 40
_LINEAR_PCT = 5
# In order of preference.
_TICKS_PCT = (0, 5, -5, 100, -100, 1000, 10_000, 100_000, 20, -20, 10, -10, 50, -50, 200, 500, 2.5, -2.5)
_TICK_GAP = 0.075
_ITEM_COLOURS = ("#9db8d9", "#f2d16b", "#7fbf9b", "#2e8b57", "#7b52ab", "#e08214", RED)
_TRACES = {
    "speed_rpm": "Speed\nrpm",
    "force_kn": "Net force\nkN",
    "torque_knm": "Torque\nkN·m",
    "rate_m_h": "Advance rate\nm/h",
    "wear": "Worst cutter's wear\n1 = spent",
}


def cost_figure(standing: Standing, reference: Contender, colours: Mapping[str, str]) -> Figure:
    """Each contender's cost against the reference, and by item."""
    shown = standing.contenders[:_ROWS]
    figure = Figure(figsize=(11, 1.5 + 0.34 * len(shown)), layout="constrained")
    paired, items = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    _draw_differences(paired, shown, reference, colours)
    names = [shortened(each.name) + ("*" if each.finished < each.runs else "") for each in shown]
    paired.set_yticks(range(len(shown)), names)
    paired.set_ylim(len(shown) - 0.4, -0.6)

    left = np.zeros(len(shown))
    for (item, label), colour in zip(COST_LABELS.items(), _ITEM_COLOURS, strict=True):
        widths = np.array([each.means[f"{item}_per_m"] or 0.0 for each in shown])
        if widths.any():
            items.barh(range(len(shown)), widths, 0.65, left, color=colour, label=label)
            left = left + widths
    for row, each in enumerate(shown):
        if each.finished < each.runs:
            items.text(left[row], row, f" {each.finished} of {each.runs}", va="center", size=8, color=RED)
    items.set(xlabel="Cost a metre, finished raises", xlim=(0, 1.15 * left.max()))
    figure.legend(loc="outside lower right", ncols=len(COST_LABELS), columnspacing=1.2, handlelength=1)
    return figure


def _draw_differences(axes: Axes, shown: list[Contender], reference: Contender, colours: Mapping[str, str]) -> None:
    axes.axvline(0, color="#1c2128", linewidth=0.8)
    for row, each in enumerate(shown):
        if (estimate := each.above_reference_pct) is None:
            text = "reference" if each is reference else "finished no raise"
            axes.annotate(text, (0, row), (5, 0), textcoords="offset points", va="center", size=8, color="#57606a")
            continue
        dots, colour = (
            (100 * (each.costs - reference.costs) / reference.costs.mean())[:_DOTS],
            colours.get(each.name, GREY),
        )
        axes.plot(dots, row + np.linspace(-0.25, 0.25, len(dots)), ".", color=colour, alpha=0.4, markeredgewidth=0)
        axes.plot([estimate.low, estimate.high], [row, row], color=colour, linewidth=2.2)
        axes.plot(estimate.value, row, "o", color=colour, markeredgecolor="white", markersize=7)
    label = f"Cost above {shortened(reference.name)}, %"
    # One straw man would squeeze every close contest into a point.
    if max(map(abs, axes.get_xlim())) > 8 * _LINEAR_PCT:
        axes.set_xscale("symlog", linthresh=_LINEAR_PCT)
        axes.autoscale(axis="x")
        # A wide interval may reach below -100%, which no cost can.
        axes.set_xlim(left=max(axes.get_xlim()[0], -100))
        axes.xaxis.set(major_locator=FixedLocator(_spaced_ticks(axes)), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        label += f" (logarithmic beyond ±{_LINEAR_PCT})"
    axes.set_xlabel(label)
    axes.grid(axis="x", alpha=0.25)


def _spaced_ticks(axes: Axes) -> list[float]:
    """As many as have room for their labels."""
    scaled = axes.xaxis.get_transform().transform
    (left, right), kept = scaled(np.array(axes.get_xlim())), dict[float, float]()
    for tick, at in zip(_TICKS_PCT, scaled(np.array(_TICKS_PCT)), strict=True):
        if left <= at <= right and all(abs(at - other) > _TICK_GAP * (right - left) for other in kept.values()):
            kept[tick] = at
    return sorted(kept)


def traces_figure(scenario: Scenario, seed: int, profiles: Mapping[str, tuple[pl.DataFrame, str]]) -> Figure:
    figure = Figure(figsize=(11, 6), layout="constrained")
    rock, *panels = figure.subplots(1, 1 + len(_TRACES), sharey=True, width_ratios=[3] + [4] * len(_TRACES))
    draw_rock_column(rock, scenario)
    for axes, (column, title) in zip(panels, _TRACES.items(), strict=True):
        lines = []
        for rank, (table, colour) in enumerate(profiles.values()):
            own = table.filter(seed=seed)
            lines += axes.plot(own[column], own["depth_m"], color=colour, linewidth=1.1, zorder=3 - rank / 100)
        axes.set_title(title)
        axes.set_xlim(left=0)
        axes.grid(alpha=0.25)
    names = [shortened(name) for name in profiles]
    columns = max(130 // (max(map(len, names)) + 10), 1)
    figure.legend(lines, names, loc="outside lower center", ncols=columns, title=f"Seed {seed}", title_fontsize=9)
    return figure


def colours_for(found: list[Standing]) -> list[dict[str, str]]:
    """For each scenario, the contenders to draw. Each keeps its colour throughout, if there are colours enough."""
    names = list(dict.fromkeys(each.name for standing in found for each in standing.contenders))
    if len(names) <= len(COLOURS):
        return [dict(zip(names, COLOURS, strict=False))] * len(found)
    return [dict(zip((each.name for each in standing.contenders), COLOURS, strict=False)) for standing in found]
