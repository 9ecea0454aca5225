"""Learning curves: a model's error along a raise, and a policy's cost along its training."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mpcsim.scenario import Scenario

# Told apart in most kinds of colour blindness.
COLOURS = (
    *("#1f5fa8", "#e08214", "#2e8b57", "#c62828", "#7b52ab", "#56b4e9"),
    *("#8c564b", "#e377c2", "#b5a300", "#17a2a2", "#8a8f98", "#0b2545"),
)
TRAINING_CAPTION = "Simulated, on tuning seeds. The line is the median of the training seeds, and the band their range."
_STRETCHES = 60


def prediction_figure(scenario: Scenario, profiles: Mapping[str, tuple[pl.DataFrame, str]]) -> Figure:
    """`profiles` gives each line's name its table by depth, of one seed or several, and its colour."""
    figure = Figure(figsize=(11, 3.2), layout="constrained")
    reamed_m = scenario.bottom_m - pl.col("depth_m")
    stretch = (reamed_m * _STRETCHES / scenario.length_m).floor().alias("stretch")
    titles = {"rate_error": "Advance rate", "torque_error": "Torque"}
    for axes, (column, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        lines = []
        for table, colour in profiles.values():
            means = table.group_by(stretch).agg(reamed_m.mean().alias("m"), pl.col(column).mean()).sort("m")
            lines += axes.plot(means["m"], means[column], color=colour, linewidth=1.2)
        for layer in scenario.geology[1:] if len(scenario.geology) <= _STRETCHES / 2 else ():
            axes.axvline(scenario.bottom_m - layer.from_m, color="#8a8f98", linestyle=":", linewidth=0.8)
        axes.set(title=title, xlabel="Distance reamed, m", ylabel="Mean absolute error", xlim=(0, scenario.length_m))
        axes.set_ylim(bottom=0)
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.grid(axis="y", alpha=0.25)
    figure.legend(lines, [shortened(name) for name in profiles], loc="outside right upper")
    return figure


def training_figure(curves: pl.DataFrame) -> Figure:
    figure = Figure(figsize=(11, 3.6), layout="constrained")
    axes, lines, names = figure.subplots(), [], []
    curves = curves.drop_nulls().filter(pl.col("cost_per_m").is_finite())
    for index, ((name,), curve) in enumerate(curves.group_by("controller", maintain_order=True)):
        steps, colour = np.unique(curve["steps"].to_numpy()), COLOURS[index % len(COLOURS)]
        seeds = curve.sort("steps").partition_by("train_seed")
        costs = np.array([np.interp(steps, each["steps"], each["cost_per_m"], np.nan, np.nan) for each in seeds])
        lines += axes.plot(steps, np.nanmedian(costs, axis=0), color=colour)
        axes.fill_between(steps, np.nanmin(costs, axis=0), np.nanmax(costs, axis=0), color=colour, alpha=0.2, lw=0)
        names.append(f"{shortened(name)} ({len(seeds)} training seed{'s' * (len(seeds) > 1)})")
    if len(curves):
        # An untrained policy may cost a hundred times what a trained one does.
        every = curves["cost_per_m"].to_numpy()
        typical = curves.group_by("controller").agg(pl.col("cost_per_m").median())["cost_per_m"].to_numpy().max()
        axes.set_ylim(0.95 * every.min(), min(1.05 * every.max(), 3 * typical))
    axes.set(xlabel="Environment steps of training", ylabel="Cost a metre")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.25)
    figure.legend(lines, names, loc="outside right upper")
    return figure


def shortened(name: str, limit: int = 44) -> str:
    """A name that fits a figure. Its end stays, because swept values are there."""
    name = " ".join(name.split())
    return name if len(name) <= limit else f"{name[: limit // 3]}…{name[-2 * limit // 3 :]}"
