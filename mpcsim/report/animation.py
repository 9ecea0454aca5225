"""A run as an animation: what the rig has just done, and what the MPC plans next."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.plant import laws
from mpcsim.report.learning_figures import shortened
from mpcsim.report.page import styled
from mpcsim.report.run_figure import BLUE, ORANGE, RED, draw_rock_column
from mpcsim.storage import atomic
from mpcsim.study.run import Run

FRAMES = 150
_FRAME_MS = 120
_PAST_PERIODS = 40
_PANELS = {
    "speed_rpm": "Speed, rpm",
    "force_kn": "Net force, kN",
    "torque_knm": "Torque, kN·m",
    "rate_m_h": "Rate, m/h",
}
_PLAN = ("plan_speed_rpm", "plan_force_kn", "plan_periods", "horizon_penetration_mm", "horizon_torque_knm")


def save_animation(run: Run, path: str | Path, depths_m: tuple[float, float] | None = None) -> None:
    """Write a GIF of moments spread evenly over the run, or over the part of it between two depths."""
    depth_m = run.trace["depth_m"].to_numpy()
    top_m, bottom_m = sorted(depths_m or (-np.inf, np.inf))
    rows = np.flatnonzero((depth_m >= top_m) & (depth_m <= bottom_m))
    if not len(rows):
        span = f"{depth_m.min():.1f} to {depth_m.max():.1f} m" if len(depth_m) else "nothing"
        raise InputError(f"No period of the run lies between those depths. Its trace covers {span}.")
    chosen = rows[np.unique(np.linspace(0, len(rows) - 1, FRAMES).round().astype(int))]
    with styled(), atomic(Path(path)) as draft:
        first, *rest = _frames(run, chosen.tolist())
        first.save(draft, "GIF", save_all=True, append_images=rest, duration=_FRAME_MS, loop=0, optimize=False)


def planned(row: dict[str, Any]) -> dict[str, Floats]:
    """The plan made at the start of a row's period, with a value for each period of the horizon."""
    if any(row.get(name) is None for name in _PLAN):
        return {}
    periods = np.array(row["plan_periods"], dtype=int)
    speed_rpm = np.repeat(row["plan_speed_rpm"], periods)
    return {
        "speed_rpm": speed_rpm,
        "force_kn": np.repeat(row["plan_force_kn"], periods),
        "torque_knm": np.array(row["horizon_torque_knm"]),
        "rate_m_h": np.vectorize(laws.rate_m_h)(row["horizon_penetration_mm"], speed_rpm),
    }


def _frames(run: Run, chosen: list[int]) -> Iterator[Image.Image]:
    trace, minutes = run.trace, run.scenario.control_period_s / 60
    plans = [planned(trace.row(index, named=True)) for index in chosen]
    ahead = max(len(plan.get("speed_rpm", ())) for plan in plans)
    past = max(_PAST_PERIODS, ahead)

    figure = Figure(figsize=(9, 5.4), dpi=90, layout="constrained")
    layout: Any = [["rock", name] for name in _PANELS]
    axes = figure.subplot_mosaic(layout, width_ratios=[1, 6])
    draw_rock_column(axes["rock"], run.scenario)
    head = axes["rock"].axhline(run.scenario.bottom_m, color="black", linewidth=3, animated=True)
    done, next_ = {}, {}
    for name, label in _PANELS.items():
        panel, top = axes[name], 1.25 * float(np.quantile(trace[name], 0.99))
        (done[name],) = panel.plot([], [], color=BLUE, drawstyle="steps-pre", animated=True, label="done")
        (next_[name],) = panel.plot([], [], color=ORANGE, drawstyle="steps-pre", lw=2, animated=True, label="planned")
        if name == "torque_knm":
            panel.axhline(run.scenario.rig.torque_limit_knm, color=RED, linestyle="--", linewidth=1)
            top = max(top, 1.1 * run.scenario.rig.torque_limit_knm)
        panel.axvline(0, color="#1c2128", linewidth=0.8)
        panel.set(xlim=(-past * minutes, max(ahead, 1) * minutes), ylim=(0, top or 1), ylabel=label)
        panel.tick_params(labelbottom=name == "rate_m_h")
        panel.grid(alpha=0.25)
    axes["rate_m_h"].set_xlabel("Minutes of reaming from now")
    figure.legend(
        handles=[done["speed_rpm"], next_["speed_rpm"]][: 1 + bool(ahead)], loc="outside lower right", ncols=2
    )
    figure.suptitle(f"{shortened(run.scenario.name)}: {shortened(run.controller.name)} (simulated)", size=11)
    axes["speed_rpm"].set_title(" ")
    status = axes["speed_rpm"].text(0, 1.08, "", transform=axes["speed_rpm"].transAxes, size=10, animated=True)

    # Only the moving parts are drawn again for each frame.
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    for index, plan in zip(chosen, plans, strict=True):
        row, start = trace.row(index, named=True), max(index - past, 0)
        for name in _PANELS:
            done[name].set_data(minutes * np.arange(start - index + 1, 1), trace[name][start:index].to_numpy())
            if name in plan:
                next_[name].set_data(minutes * np.arange(len(plan[name]) + 1), np.r_[plan[name][0], plan[name]])
            next_[name].set_visible(name in plan)
        head.set_ydata([row["depth_m"]] * 2)
        status.set_text(_status(row))
        canvas.restore_region(background)
        for artist in (head, status, *done.values(), *next_.values()):
            figure.draw_artist(artist)
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)


def _status(row: dict[str, Any]) -> str:
    text = f"Hour {row['time_h']:.1f}, depth {row['depth_m']:.2f} m, wear {row['wear']:.0%}"
    if row["supervising"]:
        return f"{text}; the supervisor has taken over"
    return f"{text}; held back by {row['binding_limit'].replace('_', ' ')}" if row.get("binding_limit") else text
