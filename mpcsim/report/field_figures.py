"""Figures of a log: the surrogate's predictions, and what the monitors saw."""

import polars as pl
from matplotlib.figure import Figure

from mpcsim.field.monitoring import Monitoring
from mpcsim.field.replaying import OUTPUTS, Replay
from mpcsim.report.field_text import number
from mpcsim.report.run_figure import BLUE, GREEN, GREY, ORANGE, RED

_CLOSE_ROWS, _ERROR_POINTS = 120, 60


def replay_figure(result: Replay, name: str) -> Figure:
    """For torque and rate: the log's last rows with both predictions, and both errors along the whole log."""
    figure, table = Figure(figsize=(13, 7), layout="constrained"), result.table
    stretch = (pl.int_range(pl.len()) * min(_ERROR_POINTS, len(table) // 5) // pl.len()).alias("stretch")
    rows = figure.subplots(2, 2)
    for (close, errors), (key, column), label in zip(rows, OUTPUTS.items(), ("Torque, kN·m", "Rate, m/h"), strict=True):
        guesses = table.select("row", logged=column, surrogate=f"predicted_{column}", last=pl.col(column).shift())
        tail, score = guesses.tail(_CLOSE_ROWS), result.summary[key]
        rms = guesses.group_by(stretch, maintain_order=True).agg(
            pl.col("row").mean(), (pl.col("surrogate", "last") - pl.col("logged")).pow(2).mean().sqrt()
        )
        close.plot(tail["logged"], "o", color=BLUE, markersize=3.5, label="logged", zorder=3)
        for guess, colour, text, r2 in (
            ("last", GREY, "last value", score["persistence_r2"]),
            ("surrogate", ORANGE, "surrogate", score["r2"]),
        ):
            close.plot(tail[guess], color=colour, linewidth=1.2, label=text)
            errors.plot(rms["row"], rms[guess], color=colour, label=f"{text}, R² {number(r2, '.2f')}")
        errors.axvspan(table.filter("scored")["row"][0], table["row"][-1], color=BLUE, alpha=0.07, label="scored half")
        close.set(ylabel=label, xlabel=f"The last {len(tail)} predictions")
        errors.set(ylabel=f"RMS error of {label[0].lower()}{label[1:]}", xlabel="Row of the log", ylim=(0, None))
        for axes in (close, errors):
            axes.grid(alpha=0.25)
            axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False, fontsize=9)
    figure.suptitle(f"{name}: each row predicted before it is learned", size=11, parse_math=False)
    return figure


def monitor_figure(result: Monitoring, name: str) -> Figure:
    """The windows' means, cutting ability and cutter score, with phases, alarms and given events, by advance."""
    figure, windows = Figure(figsize=(13, 9), layout="constrained"), result.windows
    columns = {
        "force_mean_kn": "Net force, kN",
        "rate_mean_m_h": "Rate, m/h",
        "cutting_ability_kj_m": "Cutting ability, kJ/m",
    }
    if windows["cutter_score"].count():
        columns["cutter_score"] = "Cutter score\n(above 0: replace)"
    *panels, marks = figure.subplots(len(columns) + 1, sharex=True)
    for axes, (column, label) in zip(panels, columns.items(), strict=True):
        axes.plot(windows["advance_m"], windows[column], ".", color=BLUE, markersize=7 if len(windows) < 200 else 2)
        axes.set_ylabel(label)
        axes.grid(alpha=0.25)
        axes.axhline(0, color=GREY, linewidth=0.8)
    lanes = {
        "thrust phase starts": (result.phases, "|", GREY),
        "given fault": (result.events.filter(event="fault"), "o", GREY),
        "fault alarm": (result.alarms.filter(alarm="fault"), "o", ORANGE),
        "given cutter change": (result.events.filter(event="cutter change"), "D", GREEN),
        "cutter alarm": (result.alarms.filter(alarm="cutter"), "D", RED),
    }
    for lane, (table, marker, colour) in enumerate(lanes.values()):
        marks.plot(table["advance_m"], [lane] * len(table), marker, color=colour, markersize=6)
    counts = {label: f"{len(table):,}" for label, (table, *_) in lanes.items()}
    counts |= {f"{role} alarm": "not watched" for role, count in result.summary["alarms"].items() if count is None}
    marks.set_yticks(range(len(lanes)), [f"{label} ({count})" for label, count in counts.items()], size=9)
    marks.set(xlabel="Advance, m", ylim=(-0.6, len(lanes) - 0.4))
    marks.grid(alpha=0.25)
    figure.suptitle(f"{name}: {len(windows):,} windows of {result.summary['window_s']:g} s", size=11, parse_math=False)
    return figure
