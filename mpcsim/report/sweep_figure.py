"""Cost against a swept setting."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, NullLocator

from mpcsim.report.learning_figures import COLOURS, shortened
from mpcsim.settings import owner_of
from mpcsim.study.intervals import Estimate
from mpcsim.study.standings import Contender, Standing

Lines: TypeAlias = dict[str, dict[float | None, tuple[Estimate, bool]]]
"""By contender and value: the cost, and whether every raise was finished. None is one without the setting."""

_PANELS, _COLUMNS, _LEVELS, _TICKS = 12, 3, 3, 6
_LOG_RATIO = 10


def sweeps(cells: Sequence[Mapping[str, Any]], found: list[Standing]) -> dict[str, dict[str, Lines]]:
    """For each setting that was swept over numbers, each scenario's lines."""
    contenders = {(one.scenario, each.controller, each.supervisor): each for one in found for each in one.contenders}
    keys = dict.fromkeys(key for cell in cells for key, value in cell.items() if type(value) in (int, float))
    result = {}
    for key in keys:
        in_label = re.compile(f", {re.escape(re.sub(r'^(controller|supervisor)[.]', '', key))}=[^, ]+")
        panels: dict[str, Lines] = defaultdict(lambda: defaultdict(dict))
        for cell in cells:
            each, value = contenders[cell["scenario"], cell["controller"], cell["supervisor"]], cell.get(key)
            if (each.cost or value) is not None and not isinstance(value, str):
                cost = _cost(each, paired=is_paired(key))
                name = each.name if value is None else in_label.sub("", each.name)
                panels[in_label.sub("", cell["scenario"])][name][value] = cost, each.finished == each.runs
        if drawn := {name: lines for name, lines in panels.items() if any(len(line) > 1 for line in lines.values())}:
            result[key] = drawn
    return result


def is_paired(key: str) -> bool:
    """A scenario's own setting changes the raise, so its values have no reference in common."""
    return owner_of(key)[0] != "scenario"


def _cost(each: Contender, paired: bool) -> Estimate:
    """Paired, the interval is that of the difference from the reference: the ground's own spread would drown it."""
    cost, above = each.cost or Estimate(math.nan), each.above_reference_pct
    if not paired:
        return cost
    if above is None:
        return Estimate(cost.value)
    return Estimate(*(cost.value * (100 + percent) / (100 + above.value) for percent in above))


def sweep_figure(key: str, panels: Mapping[str, Lines]) -> Figure:
    """A panel for each scenario, each the width of a journal's column."""
    shown = list(panels.items())[:_PANELS]
    columns, rows = min(len(shown), _COLUMNS), math.ceil(len(shown) / _COLUMNS)
    figure = Figure(figsize=(3.6 * columns, 3.5 * rows), layout="constrained")
    for number, (scenario, lines) in enumerate(shown, start=1):
        axes = figure.add_subplot(rows, columns, number)
        _draw_lines(axes, lines)
        axes.set(title=shortened(scenario), xlabel=key, ylabel="Cost a metre")
    return figure


def _draw_lines(axes: Axes, lines: Lines) -> None:
    levels = sorted((name for name in lines if None in lines[name]), key=lambda name: lines[name][None][0].value)
    swept = [name for name in lines if any(value is not None for value in lines[name])]
    levels = [name for name in levels if name not in swept and "=" not in name]  # not the points of other sweeps
    for name, colour in zip(swept + levels[:_LEVELS], COLOURS, strict=False):
        if None in lines[name]:
            cost, whole = lines[name][None]
            label = shortened(name) + ", not swept" * (name in swept) + "*" * (not whole)
            axes.axhline(cost.value, color=colour, linestyle="--", linewidth=1, label=label)
        points = sorted((value, *point) for value, point in lines[name].items() if value is not None)
        if points:
            axes.plot([p[0] for p in points], [p[1].value for p in points], color=colour, label=shortened(name))
        for value, cost, whole in points:
            axes.plot([value, value], [cost.low, cost.high], color=colour, linewidth=0.9)
            axes.plot(value, cost.value, "o" if whole else "x", color=colour, markersize=5)
            if math.isnan(cost.value):
                top = axes.get_xaxis_transform()
                axes.plot(value, 0.97, "x", color=colour, transform=top)
                axes.annotate("finished none", (value, 0.93), xycoords=top, rotation=90, ha="center", va="top", size=8)
    values = sorted({value for name in swept for value in lines[name] if value is not None})
    if values[0] > 0 and values[-1] > _LOG_RATIO * values[0]:
        axes.set_xscale("log")
        axes.set_xticks(values[:: math.ceil(len(values) / _TICKS)])
        axes.xaxis.set(major_formatter="{x:g}", minor_locator=NullLocator())
    costs = [cost.value for name in swept for cost, _ in lines[name].values() if cost.value > 0]
    if costs and max(costs) > _LOG_RATIO / 2 * min(costs):
        axes.set_yscale("log")
        axes.yaxis.set(
            major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:,g}", minor_formatter=NullFormatter()
        )
    axes.grid(alpha=0.25)
    axes.legend(fontsize=8, loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2, columnspacing=1)
