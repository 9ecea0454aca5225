"""Scenarios from across the allowed range either end with balanced books or are refused beforehand."""

import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mpcsim
from mpcsim.plant.state import COST_ITEMS
from mpcsim.scenario import ROCKS, Scenario


def allowed(table, name):
    """Any value that the field's own limits allow."""
    field = Scenario.model_fields[table].annotation.model_fields[name]
    limits = {
        key: getattr(rule, key) for rule in field.metadata for key in ("ge", "gt", "le", "lt") if hasattr(rule, key)
    }
    if field.annotation is bool:
        return st.booleans()
    low, high = limits.get("ge", limits.get("gt", 0) + 1e-6), limits.get("le", limits.get("lt", 0) - 1e-6)
    return st.integers(low, high) if field.annotation in (int, int | None) else st.floats(low, high)


SETTINGS = {
    f"{field.alias or table}.{name}": allowed(table, name)
    for table, field in Scenario.model_fields.items()
    if hasattr(field.annotation, "model_fields")
    for name in field.annotation.model_fields
}


@st.composite
def declarations(draw):
    """A rig sized to a head of any size, in any rock at any depth, with a few settings anywhere in their range."""
    size, top_m = draw(st.floats(0.25, 5.7)), draw(st.sampled_from([0, 50, 400, 1500]))
    geology = [
        {"from_m": top_m + i / 2, "to_m": top_m + (i + 1) / 2, "rock": draw(st.sampled_from(sorted(ROCKS)))}
        | {"ucs_mpa": draw(st.floats(20, 400)), "rqd": draw(st.floats(0, 100)), "cai": draw(st.floats(0, 10))}
        for i in range(draw(st.integers(1, 3)))
    ]
    sized = {
        "raise.diameter_m": 2.6 * size,
        "rig.torque_limit_knm": 225 * size**2,
        "rig.power_limit_kw": 200 * size,
        "rig.pull_limit_kn": 4160 * size + 4 * top_m,
        "string.rod_outer_mm": max(286 * size, 150),
        "control_period_s": draw(st.sampled_from([5, 30, 30, 77, 300])),
        "time_limit_h": 3,
    }
    keys = draw(st.lists(st.sampled_from(sorted(SETTINGS)), max_size=8, unique=True))
    return geology, sized | {key: draw(SETTINGS[key]) for key in keys}


def check(declaration, controller, supervisor, **options):
    geology, overrides = declaration
    try:
        scenario = Scenario.parse(mpcsim.settings.overridden({"geology": geology}, overrides), "drawn")
        watcher = mpcsim.make_supervisor(supervisor, scenario)
    except mpcsim.InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
        return
    run = mpcsim.simulate(scenario, mpcsim.make_controller(controller, scenario, **options), 0, watcher)
    s, prices = run.summary, scenario.prices
    assert all(math.isfinite(value) and value >= 0 for value in s.values() if not isinstance(value, str))
    assert np.isfinite(run.trace.select(pl.col(pl.Float64).exclude("cutter_score")).to_numpy()).all()
    assert s["finished"] == (s["why"] == "")
    assert sum(s[item] for item in COST_ITEMS) == pytest.approx(s["cost"])
    timed = s["cost_time"] + s["cost_trips"] + s["cost_stalls"]
    assert timed == pytest.approx(prices.rig_per_h * s["duration_h"] + prices.per_stall * s["stalls"])
    cutters = s["cutter_changes"] + s["final_wear"] - scenario.wear.initial_wear
    assert s["cost_cutters_used"] + s["cost_cutters_discarded"] == pytest.approx(
        prices.cutter_set * cutters, abs=1e-9 * prices.cutter_set
    )


@settings(max_examples=60)
@given(declarations(), st.sampled_from(["elm-mpc", "physics-mpc", "oracle"]))
def test_any_scenario_under_an_mpc(declaration, controller):
    check(declaration, controller, "ideal", horizon=2)


@settings(max_examples=100)
@given(declarations(), st.sampled_from(["empirical", "constant", "pi"]), st.sampled_from(["ideal", "none"]))
def test_any_scenario_under_a_baseline(declaration, controller, supervisor):
    check(declaration, controller, supervisor)


@settings(max_examples=5)
@given(declarations())
def test_any_scenario_under_the_learned_supervisor(declaration):
    check(declaration, "pi", "learned")


def test_stuck_dropped_and_spiking_sensors_cost_little(column):
    clean = column(("granite", 8), ("basalt", 8, {"rqd": 50}), faults={"breaks_per_m": 0})
    rough = clean.changed({"sensors": {"dropouts_per_h": 4, "stuck_per_h": 4, "spikes_per_h": 20}})
    good, bad = (
        mpcsim.simulate(each, mpcsim.make_controller("elm-mpc", each, horizon=3), 0, name)
        for each, name in ((clean, "ideal"), (rough, "learned"))
    )
    assert (bad.summary["finished"], bad.summary["stalls"], bad.summary["cutter_changes"]) == (True, 0, 0)
    assert bad.summary["cost"] < 1.04 * good.summary["cost"]
