import math
from functools import partial

import numpy as np
import pytest

import mpcsim
from mpcsim.plant.constants import constants, layer_table
from mpcsim.plant.ground import survey_profile
from mpcsim.supervisor.plan import CutterPlan, Outlook
from mpcsim.supervisor.wear import Life


def decide(scenario, wear, reamed_m=0.0, spread=0.0):
    c = constants(scenario)
    plan = CutterPlan(c, partial(survey_profile, c, layer_table(scenario)), Outlook(0.0, 1.8, 1.0, 0.03))
    return plan.decide(reamed_m, Life(wear, 1 - wear, spread))


def test_wear_is_cheap_while_the_set_will_finish_dear_when_easing_saves_a_trip_and_cheap_again_when_nothing_can(column):
    scenario = column(("granite", 80))
    sure, marginal, hopeless = (decide(scenario, wear) for wear in (0.0, 0.5, 0.85))
    assert (sure.wear_price, sure.change_at_m, sure.finish_chance) == (40_000, math.inf, pytest.approx(1))
    assert marginal.wear_price > 60_000
    assert marginal.change_at_m == math.inf
    assert hopeless.wear_price < 40_000
    assert (hopeless.change_at_m, hopeless.finish_chance) == (pytest.approx(hopeless.life_m, rel=0.1), 0)


def test_doubt_about_the_wear_brings_the_change_forward_and_lowers_the_chance_of_finishing(column):
    scenario = column(("granite", 80))
    assert decide(scenario, 0.75, spread=0.08).change_at_m < decide(scenario, 0.75).change_at_m - 10
    assert decide(scenario, 0.35, spread=0.1).finish_chance < decide(scenario, 0.35).finish_chance


def test_it_changes_early_where_a_metre_of_trip_costs_more_than_a_metre_of_wear(column):
    assert decide(column(("limestone", 150), prices={"trip_h_per_m": 0.6}), 0.8).saving > 4000
    assert decide(column(("limestone", 150), prices={"trip_h_per_m": 0.0}), 0.8).saving < 0


def test_the_life_in_metres_is_what_the_plant_then_gives(column):
    scenario = column(("granite", 70), exact=True, wear={"initial_wear": 0.85})
    run = mpcsim.simulate(scenario, mpcsim.make_controller("oracle", scenario, horizon=2), supervisor="ideal")
    (changed_at_m,) = 70 - run.events.filter(event="cutter change")["depth_m"].to_numpy()
    assert run.trace["life_left_m"][0] == pytest.approx(changed_at_m, rel=0.1)
    assert np.isclose(run.trace["wear"].max(), 0.99, atol=0.01)
    assert run.summary["cutter_failures"] == 0
