import polars as pl
import pytest

import mpcsim


def ream(scenario, name, **options):
    return mpcsim.simulate(scenario, mpcsim.make_controller(name, scenario, **options), supervisor="none")


def test_empirical_takes_each_layers_setpoints_from_the_paper(column):
    trace = ream(column(("sandstone", 0.3), ("granite", 0.3), exact=True), "empirical").trace
    assert trace.select("speed_set_rpm", "force_set_kn").row(0) == pytest.approx((2.69, 1054.9), rel=1e-4)
    assert trace.select("speed_set_rpm", "force_set_kn").row(-1) == pytest.approx((3.74, 988.4), rel=1e-4)


def test_constant_holds_what_it_is_given(column):
    trace = ream(column(("granite", 1)), "constant", speed_rpm=3, force_kn=1400).trace
    assert trace.select("speed_set_rpm", "force_set_kn").unique().rows() == [pytest.approx((3, 1400))]


def test_pi_holds_its_torque_and_does_not_wind_up_at_its_ceiling_or_in_stops(column):
    scenario = column(("shale", 4), ("granite", 4, {"strength_ratio": 2}), exact=True)
    run = ream(scenario, "pi", speed_rpm=4, force_kn=2200, torque_share=0.7)
    steady = run.trace.filter(pl.col("force_kn") > 0.99 * pl.col("force_set_kn"))
    assert steady.filter(pl.col("depth_m").is_between(5, 7))["force_set_kn"].min() == pytest.approx(2200)
    assert steady.filter(pl.col("depth_m") < 3)["torque_knm"].to_numpy() == pytest.approx(0.7 * 225, rel=0.02)
    assert run.summary["stalls"] == 0


@pytest.mark.parametrize("name", ["constant", "pi"])
def test_a_speed_that_the_rig_does_not_have_is_refused(name):
    with pytest.raises(mpcsim.InputError, match="top speed is 8"):
        mpcsim.make_controller(name, "granite", speed_rpm=9)
