"""The cutter paper's Figures 2 and 8, on simulated logs."""

import numpy as np
from cutter_models import Scorer
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score, roc_curve

from mpcsim.arrays import Bools, Floats, Record
from mpcsim.report.run_figure import BLUE, GREY, ORANGE, RED
from mpcsim.supervisor.training import SPENT_WEAR
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES

Curves = dict[str, tuple[Bools, Floats]]


def roc_figure(name: str, panels: dict[str, Curves]) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    figure.suptitle(f"{name}: simulated, model-labelled")
    for axes, (title, curves) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        for label, (due, scores) in curves.items():
            if len(np.unique(due)) == 2:
                axes.plot(*roc_curve(due, scores)[:2], label=f"{label} ({roc_auc_score(due, scores):.2f})")
        axes.set(title=title, xlabel="Share of normal windows called", ylabel="Share of due windows called")
        if axes.get_legend_handles_labels()[0]:
            axes.legend(loc="lower right", fontsize=8, title="Model (AUC)", title_fontsize=8)
    return figure


def drive_figure(name: str, windows: Record, scorers: dict[str, Scorer]) -> Figure:
    """The first three cutter lives of the first drive that has a change."""
    changed = (np.diff(windows["life"]) > 0) & (np.diff(windows["drive"]) == 0)
    first = windows[np.argmax(changed)]
    rows = windows[(windows["drive"] == first["drive"]) & (windows["life"] < first["life"] + 3)]
    reamed_m, features = rows["reamed_m"], rows["features"]
    figure = Figure(figsize=(10, 5.6), layout="constrained")
    figure.suptitle(f"{name}: one simulated drive. A replacement is due in the red bands")
    ability, wear, calls = figure.subplots(3, sharex=True, height_ratios=[3, 3, 1.5])
    ability.plot(reamed_m, rows["ability"] / 1000, color=GREY, linewidth=0.8)
    ability.set(ylabel="Eq. 2, MJ/m")
    wear.plot(reamed_m, rows["wear"], color="black", label="True")
    wear.plot(reamed_m, features[:, MONITOR_FEATURE_NAMES.index("wear_estimate")], color=BLUE, label="Estimate")
    wear.axhline(SPENT_WEAR, color=RED, linestyle=":", linewidth=0.8)
    wear.set(ylabel="Wear")
    wear.legend(loc="upper left", fontsize=8)
    for row, (scorer, colour) in enumerate(zip(scorers.values(), (ORANGE, GREY, BLUE), strict=True)):
        called_m = reamed_m[scorer(features) > 0]
        calls.plot(called_m, np.full(len(called_m), row), "|", color=colour)
    calls.set(xlabel="Advance, m", ylim=(-0.6, len(scorers) - 0.4), ylabel="Calls")
    calls.set_yticks(range(len(scorers)), list(scorers), fontsize=8)
    for axes in (ability, wear, calls):
        band = axes.get_xaxis_transform()
        axes.fill_between(reamed_m, 0, 1, where=rows["due"], color=RED, alpha=0.15, linewidth=0, transform=band)
    return figure
