"""A plan in words, and on one page."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mpcsim.report.learning_figures import shortened
from mpcsim.report.run_figure import BLUE, GREEN, GREY, ORANGE, RED, draw_rock_column
from mpcsim.study.planning import NO_LIMIT, Plan

_OUTCOMES = {
    "days": ("Days", ",.2f"),
    "cutter_sets": ("Cutter sets", ",.0f"),
    "energy_kwh": ("Energy, kWh", ",.0f"),
    "cost": ("Cost", ",.0f"),
}


def plan_text(plan: Plan) -> str:
    s, scenario = plan.summary, plan.scenario
    lines = [f"{scenario.name}: {scenario.length_m:g} m, from {s['raises']:,} simulated raises", ""]
    lines.append(f"  {'':<14}{'P10':>12}{'P50':>12}{'P90':>12}")
    for name, (label, style) in _OUTCOMES.items():
        cells = ("unfinished" if value is None else format(value, style) for value in s[name].values())
        lines.append(f"  {label:<14}{''.join(f'{cell:>12}' for cell in cells)}")
    lines += ["", f"Finished: {s['finish_chance']:.0%}. Finished on one cutter set: {s['one_set_chance']:.0%}."]
    if s["one_set_chance"]:
        wear = plan.raises.filter("finished", cutter_sets=1)["final_wear"].to_numpy()
        lines.append(f"That set ended {np.median(wear):.0%} worn at the median, and {wear.max():.0%} at the most.")
    lines.append(f"Over a limit of the rig: {s['over_limit_share']:.1%} of control periods.")
    if s["finish_chance"] < 1:
        lines.append(f"The first that was not: {plan.raises.filter(~pl.col('finished'))['why'][0]}")
    for number, chance, low_m, middle_m, high_m in plan.changes.rows():
        lines.append(f"Cutter change {number}: in {chance:.0%}, at {middle_m:g} m (P10 {low_m:g}, P90 {high_m:g}).")
    lines += ["", f"  {'Depth, m':<16}{'Rock':<22}{'rpm':>5}{'Net kN':>9}{'Pull kN':>9}{'bar':>6}{'m/h':>7}  Limit"]
    for row in plan.setpoints.iter_rows(named=True):
        span = f"{row['to_m']:.1f}–{row['from_m']:.1f}"
        lines.append(
            f"  {span:<16}{shortened(row['rock'], 19):<22}{row['speed_rpm']:>5.1f}"
            f"{row['force_kn']:>9,.0f}{row['pull_kn']:>9,.0f}"
            f"{row['pressure_bar']:>6.0f}{row['rate_m_h']:>7.2f}  {_limit(row['limit'])}, {row['limit_share']:.0%}"
        )
    return "\n".join(lines)


def _limit(name: str) -> str:
    return "none (least cost)" if name == NO_LIMIT else name.replace("_", " ")


def plan_figure(plan: Plan) -> Figure:
    """Setpoints, limits and cutter changes by depth, beside the spread of days and cost."""
    figure, table, s = Figure(figsize=(13, 8), layout="constrained"), plan.setpoints.sort("from_m"), plan.summary
    left, right = figure.subfigures(1, 2, width_ratios=[3, 1], squeeze=False)[0]
    rock, speed, force, pressure, limits, changes = left.subplots(1, 6, sharey=True, width_ratios=[4, 4, 5, 4, 4, 4])
    depths_m = table.select("from_m", "to_m").to_numpy().ravel()

    def steps(column: str) -> np.ndarray:
        return np.repeat(table[column].to_numpy(), 2)

    draw_rock_column(rock, plan.scenario)
    force.fill_betweenx(depths_m, steps("force_p10_kn"), steps("force_p90_kn"), color=BLUE, alpha=0.2, lw=0)
    for axes, column, title in (
        (speed, "speed_rpm", "Speed\nrpm"),
        (force, "force_kn", "Net force, kN\nP10 to P90 shaded"),
        (pressure, "pressure_bar", "Pull\nbar"),
    ):
        axes.plot(steps(column), depths_m, color=BLUE)
        axes.set_title(title, size=10)
        axes.set_xlim(0, 1.08 * axes.get_xlim()[1])
        axes.grid(alpha=0.25)
    runs = table.group_by(pl.col("limit").rle_id().alias("run"), "limit").agg(pl.min("from_m"), pl.max("to_m"))
    for _, name, from_m, to_m in runs.rows():
        limits.axhspan(from_m, to_m, facecolor=GREY if name == NO_LIMIT else ORANGE, edgecolor="white", alpha=0.3)
        if to_m - from_m > plan.scenario.length_m / 55:
            limits.text(0.5, (from_m + to_m) / 2, _limit(name), ha="center", va="center", size=8, parse_math=False)
    for _, chance, low_m, middle_m, high_m in plan.changes.rows():
        changes.errorbar(100 * chance, middle_m, [[middle_m - low_m], [high_m - middle_m]], fmt="D", color=GREEN)
    if plan.changes.is_empty():
        changes.text(0.5, 0.5, "none", ha="center", size=8, transform=changes.transAxes)
    limits.set_xticks([])
    limits.set_title("Limit that\nbinds most", size=10)
    changes.set_title("Cutter changes\n% of raises", size=10)
    changes.set_xlim(-8, 108)
    changes.grid(alpha=0.25)

    for axes, name in zip(right.subplots(2), ("days", "cost"), strict=True):
        _draw_spread(axes, plan, name)
    figure.suptitle(
        f"{plan.scenario.name}: {s['raises']:,} simulated raises. "
        f"{s['finish_chance']:.0%} finish, {s['one_set_chance']:.0%} on one cutter set",
        size=11,
        parse_math=False,
    )
    return figure


def _draw_spread(axes: Axes, plan: Plan, name: str) -> None:
    (label, style), values = _OUTCOMES[name], plan.raises.filter("finished")[name].sort()
    axes.step(values, 100 * np.arange(1, len(values) + 1) / len(plan.raises), where="post", color=BLUE)
    for quantile, value in plan.summary[name].items():
        if value is not None:
            axes.plot(value, int(quantile[1:]), "o", color=RED, label=f"{quantile.upper()} {value:{style}}")
    axes.set(xlabel=label, ylabel="Raises finished within it, %", ylim=(0, 100))
    axes.xaxis.set_major_formatter("{x:,.6g}" if name == "days" else "{x:,.0f}")
    axes.locator_params(axis="x", nbins=3)
    axes.grid(alpha=0.25)
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="lower right", frameon=False, fontsize=9, handlelength=0, markerscale=0)
