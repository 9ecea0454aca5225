"""Verdicts on made-up costs, where the right one is plain."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from mpcsim.plant.state import COST_ITEMS
from mpcsim.report.page import styled
from mpcsim.report.study_figures import cost_figure
from mpcsim.report.study_tables import ranking_table, study_text, verdict
from mpcsim.report.sweep_figure import sweep_figure, sweeps
from mpcsim.study.results import StudyResults
from mpcsim.study.standings import standings, statistics_table

GROUND = np.array([400.0, 520, 470, 610, 440, 560])
WOBBLE = np.array([1.0, -1, 2, -2, 1, -0.5])
UNSUPERVISED = {"supervisor": "none", "supervisor_settings": {"kind": "none"}}
ZEROS = (*COST_ITEMS, "duration_h", "cutter_changes", "cutter_failures", "stalls", "step_median_ms", "step_p99_ms")


def standing(costs, stopped=(), baseline=None):
    """`stopped` lists the controllers and seeds that reamed only 4 of the 10 m."""
    rows = []
    for name, values in costs.items():
        for seed, price in enumerate(values):
            length_m = 4.0 if (name, seed) in stopped else 10.0
            row = {"scenario": "s", "controller": name, "supervisor": "none", "seed": seed, "finished": length_m == 10}
            row |= {"length_m": length_m, "cost": price * length_m, "cost_per_m": price, "error": None}
            rows.append(
                row | {"steps": 200, "limit_violations": 4} | dict.fromkeys(ZEROS, 0.0) | {"cost_time": row["cost"]}
            )
    about = {
        "cells": [{"controller": name, "controller_settings": {"kind": name}} | UNSUPERVISED for name in costs],
        "scenarios": {"s": {"geology": [{"from_m": 0, "to_m": 10}]}},
        "declaration": {"baseline": baseline},
    }
    return standings(StudyResults(pl.DataFrame(rows), pl.DataFrame(), pl.DataFrame(), about))[0]


def test_a_steady_difference_wins_and_the_oracle_does_not():
    found = standing({"b": GROUND + 15 + WOBBLE, "a": GROUND + 5, "oracle": GROUND})
    assert verdict(found).startswith("a is cheapest, at 505 a metre. Next, b costs 2.0%")
    assert "In 2.0% of its periods, a was over a limit." in verdict(found)
    row = statistics_table([found]).row(1, named=True)
    assert (row["controller"], row["over_limit_pct"]) == ("a", 2)
    # Paired, the ground's spread of a hundred a metre drops out.
    assert [row[f"above_oracle_pct{end}"] for end in ("", "_low", "_high")] == pytest.approx([1, 1, 1])


def test_an_interval_that_spans_zero_is_a_tie():
    found = standing({"a": GROUND, "b": GROUND + WOBBLE, "c": GROUND})
    assert verdict(found).startswith("A tie between a, c and b")
    assert [each.outcome for each in found.contenders] == ["reference", "tie", "tie"]


def test_a_baseline_is_the_reference():
    found = standing({"a": GROUND, "b": GROUND + 10, "c": GROUND + 20}, baseline="b")
    assert [each.outcome for each in found.contenders] == ["cheaper", "reference", "dearer"]
    assert "Cheaper than the baseline, b: a." in verdict(found)
    assert found.contenders[0].improvement.value == 1


def test_an_unfinished_raise_never_looks_cheap():
    costs = {"reckless": GROUND / 2, "idle": GROUND / 100, "sound": GROUND}
    found = standing(costs, [("reckless", 0), *(("idle", seed) for seed in range(6))])
    assert verdict(found).startswith("sound alone finished every raise")
    assert "reckless (1 of 6) and idle (6 of 6)" in verdict(found)
    _, reckless, idle = found.contenders
    assert (reckless.costs[0], reckless.outcome, idle.cost) == (610, "finishes fewer", None)
    assert ranking_table(found).rows[1][2].text.endswith("*")


def test_nobody_wins_without_finishing_or_on_one_seed():
    assert "No contender finished a raise" in study_text([standing({"a": [5.0]}, [("a", 0)])])
    assert verdict(standing({"a": GROUND}, [("a", 0)])).startswith("No contender finished every raise")
    assert verdict(standing({"a": [5.0], "b": [9.0]})).startswith("One seed cannot show a winner")


def test_a_wide_interval_is_not_called_a_tie_and_its_figure_can_be_read():
    found = standing({"a": [400.0, 430, 470], "wild": [3500.0, 8600, 3000]})
    assert verdict(found).startswith("3 seeds are too few to choose between a and wild")
    figure = cost_figure(found, found.reference, {"a": "red", "wild": "blue"})
    figure.draw_without_rendering()
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert len(boxes) > 4
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_a_sweep_is_drawn_in_order_of_its_values_beside_the_others():
    found = standing({"p, gain=2": GROUND + 30, "p, gain=0.5": GROUND + 10, "mpc": GROUND})
    cells = [
        {"scenario": "s", "supervisor": "none", "controller": name, **swept}
        for name, swept in {
            "p, gain=2": {"controller.gain": 2},
            "p, gain=0.5": {"controller.gain": 0.5},
            "mpc": {},
        }.items()
    ]
    [(key, panels)] = sweeps(cells, [found]).items()
    lines = {line.get_label(): line.get_xydata().tolist() for line in sweep_figure(key, panels).axes[0].lines}
    assert (lines["p"], lines["mpc"][0][1]) == ([[0.5, 510], [2, 530]], 500)


def test_a_swept_value_that_finishes_nothing_is_marked():
    costs = {"p, gain=1": GROUND, "p, gain=2": GROUND, "p, gain=3": GROUND}
    found = standing(costs, [("p, gain=3", seed) for seed in range(6)])
    cells = [{"scenario": "s", "supervisor": "none", "controller": n, "controller.gain": int(n[-1])} for n in costs]
    [axes] = sweep_figure(*sweeps(cells, [found]).popitem()).axes
    assert [(text.get_text(), text.xy[0]) for text in axes.texts] == [("finished none", 3)]
    assert axes.get_xlim()[1] > 3


def test_a_wide_sweep_has_plain_ticks_and_paired_intervals():
    costs = {"p": GROUND, "p, gain=1": GROUND + 5 + WOBBLE, "p, gain=60": 20 * GROUND}
    found, gains = standing(costs), ({}, {"controller.gain": 1}, {"controller.gain": 60})
    cells = [{"scenario": "s", "supervisor": "none", "controller": n} | g for n, g in zip(costs, gains, strict=True)]
    key, panels = sweeps(cells, [found]).popitem()
    assert panels["s"]["p"][1][0] == pytest.approx((505, 503.5, 506.5), abs=0.4)
    with styled():
        figure = sweep_figure(key, panels)
        figure.draw_without_rendering()
    [axes] = figure.axes
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "60"]
    assert "2,000" in [label.get_text() for label in axes.get_yticklabels()]
    assert [text.get_text() for text in axes.get_legend().texts] == ["p, not swept", "p"]
