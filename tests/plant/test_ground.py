import numpy as np
import pytest

from mpcsim.plant.constants import constants, layer_table
from mpcsim.plant.ground import survey_profile, true_profile


def profiles(scenario, depths_m, count=600):
    c, layers = constants(scenario), layer_table(scenario)
    keys = np.random.default_rng(0).integers(2**63, size=count)
    return np.array([true_profile(c, layers, key, np.array(depths_m, float)) for key in keys])


@pytest.mark.parametrize("field", ["force0_kn", "cai"])
def test_the_ground_has_the_declared_spreads(column, field):
    logs = np.log(profiles(column(("granite", 100)), np.arange(0.3, 100, 4.7))[field])
    assert logs.std(axis=1, ddof=1).mean() == pytest.approx(0.10, rel=0.05)
    assert logs.mean(axis=1).std() == pytest.approx(0.15, rel=0.1)
    assert logs.mean() == pytest.approx(np.log({"force0_kn": 1054.9, "cai": 4.5}[field]), abs=0.02)


def test_contacts_are_off_by_about_a_metre(column):
    depths_m = np.arange(10, 30, 0.05)
    shale = profiles(column(("granite", 20), ("shale", 20)), depths_m)["blockiness"] > 0.4
    found_m = depths_m[shale.argmax(axis=1)]
    assert (found_m.mean(), found_m.std()) == pytest.approx((20, 1), abs=0.12)


def test_wild_variation_never_crosses_the_insert_height(column):
    rocks = profiles(column(("shale", 50), ground={"variation": 0.4, "survey_error": 0.5}), np.arange(50))
    assert 0 < rocks["penetration0_mm"].min() < rocks["penetration0_mm"].max() < 15


def test_the_survey_holds_nothing_of_the_truth(column):
    scenario = column(("granite", 10), truth={"strength_ratio": 2, "abrasivity_ratio": 2})
    rocks = survey_profile(constants(scenario), layer_table(scenario), np.arange(10.0))
    assert rocks.force0_kn == pytest.approx(1054.87, rel=1e-5)
    assert rocks.cai == pytest.approx(4.5)
