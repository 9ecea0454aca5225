from dataclasses import replace

import numpy as np
import pytest

import mpcsim
from mpcsim.plant import laws
from mpcsim.plant.constants import constants

TRUTH = {
    "cutting.exponent": 2.2,
    "cutting.rolling_share": 0.6,
    "rig.friction_kn": 300,
    "sensors.torque_noise": 0.03,
    "sensors.rate_noise": 0.05,
}


@pytest.fixture(scope="module")
def base(column):
    return column(("granite", 6), ("sandstone", 10))


@pytest.fixture(scope="module")
def log(base, as_log):
    """Under `pi`, which sets the force by the rock as an operator does."""
    return as_log(mpcsim.simulated_log(base.changed(TRUTH), "pi", seed=1)[0])


@pytest.fixture(scope="module")
def result(base, log):
    return mpcsim.calibrate(log, base, wear=0.02)


@pytest.mark.parametrize("name", TRUTH)
def test_the_truth_lies_within_the_stated_spread(result, name):
    value, spread, _ = result.parameters[name]
    assert abs(value - TRUTH[name]) < 2.5 * spread < 0.4 * TRUTH[name]


def test_the_written_scenario_reams_as_the_log_did(result, log):
    thirds = [slice(*ends) for ends in ((0, len(log) // 3), (-len(log) // 3, None))]
    exact = result.scenario.changed({"ground": {"variation": 0, "survey_error": 0, "contact_error_m": 0}})
    for part in thirds:
        speed_rpm, force_kn = np.median(log.speed_rpm[part]), np.median(log.force_kn[part]) - exact.rig.friction_kn
        controller = mpcsim.make_controller("constant", exact, speed_rpm=speed_rpm, force_kn=force_kn)
        trace = mpcsim.simulate(exact, controller, supervisor="ideal").trace
        there = trace.filter(trace["depth_m"].is_between(log.position_m[part].min(), log.position_m[part].max()))
        assert there["torque_knm"].median() == pytest.approx(np.median(log.torque_knm[part]), rel=0.1)
        assert there["rate_m_h"].median() == pytest.approx(np.median(log.rate_m_h[part]), rel=0.15)


def test_a_logged_pull_gives_the_same_law(base, log, result):
    pulled = replace(log, force_kn=(log.force_kn > 0) * laws.pull_kn(constants(base), log.force_kn, log.position_m))
    found = mpcsim.calibrate(pulled, base, pull=True, wear=0.02).parameters
    for name in TRUTH:
        assert found[name].value == pytest.approx(result.parameters[name].value, rel=0.02)


def test_slow_rows_leave_the_law_at_its_defaults(base, log):
    means = {
        name: values[: len(log) // 90 * 90].reshape(-1, 90).mean(1)
        for name, values in vars(log).items()
        if np.ndim(values) == 1 and len(values)
    }
    slow = mpcsim.calibrate(replace(log, **means), base)
    assert {"cutting.exponent", "rig.friction_kn", "sensors.rate_noise"} <= set(slow.summary["unidentified"])
    assert (slow.scenario.cutting.exponent, slow.scenario.rig.friction_kn) == (3, 0)


def test_ground_that_the_log_does_not_reach_keeps_its_layers(column, log):
    geology = mpcsim.calibrate(
        log, column(("shale", 30), ("granite", 6), ("sandstone", 10)), wear=0.02
    ).scenario.geology
    assert [(layer.to_m, layer.strength_ratio) for layer in geology[-3:]] == [(30, 1), (36, 1), (46, 1)]
    assert geology[0].strength_ratio != 1


def test_jilin_tbm_holds_the_figures_fitted_to_the_cycles(measured, request):
    machine = request.config.rootpath / "experiments" / "field" / "jilin-machine.toml"
    fitted = mpcsim.calibrate(measured("jilin-cycles"), machine, length_m=120).scenario
    shipped = mpcsim.load_scenario("jilin-tbm")
    assert (shipped.cutting, shipped.geology, shipped.rig) == (fitted.cutting, fitted.geology, fitted.rig)


def test_jilin_tbm_gives_the_logged_medians(measured):
    log, tbm = measured("jilin-cycles"), mpcsim.load_scenario("jilin-tbm")
    setpoints = {"speed_rpm": np.median(log.speed_rpm), "force_kn": np.median(log.force_kn) - tbm.rig.friction_kn}
    controller = mpcsim.make_controller("constant", tbm, **setpoints)
    traces = [mpcsim.simulate(tbm, controller, seed, "ideal").trace for seed in range(4)]
    torque, rate, speed = (
        np.concatenate([t[name] for t in traces]) for name in ("torque_knm", "rate_m_h", "speed_rpm")
    )

    def by_advance(values):
        return np.quantile(values, 0.5, weights=rate, method="inverted_cdf")

    assert by_advance(torque) == pytest.approx(np.median(log.torque_knm), rel=0.1)
    assert by_advance(rate) == pytest.approx(np.median(log.rate_m_h), rel=0.1)
    logged = np.median(log.torque_knm * log.speed_rpm / log.rate_m_h)
    assert by_advance(torque * speed / np.maximum(rate, 1e-9)) == pytest.approx(logged, rel=0.1)


@pytest.fixture(scope="module")
def deep(column, as_log):
    """A raise whose string weighs about as much as the net force."""
    scenario = column(("granite", 12), top_m=420)
    return scenario, as_log(mpcsim.simulated_log(scenario, "pi", seed=1)[0])


def test_a_force_that_may_be_gross_is_asked_about(deep):
    scenario, log = deep
    gross = replace(log, force_kn=(log.force_kn > 0) * laws.pull_kn(constants(scenario), log.force_kn, log.position_m))
    with pytest.raises(mpcsim.InputError, match=r"offset of .* weigh 1,72\d kN. Give --pull"):
        mpcsim.calibrate(gross, scenario)
    for command in (mpcsim.calibrate, mpcsim.monitor):
        with pytest.raises(mpcsim.InputError, match="may be gross or net"):
            command(replace(log, force_header="Hookload (kN)"), scenario)
    assert mpcsim.calibrate(gross, scenario, pull=True).scenario.rig.friction_kn < 100
    assert mpcsim.calibrate(replace(log, force_header="Net pull"), scenario).scenario.rig.friction_kn < 100


def test_rods_that_were_overstressed_but_held_are_kept(deep):
    scenario, log = deep
    c = constants(scenario)
    stress_mpa = np.median(laws.rod_stress_mpa(c, laws.pull_kn(c, log.force_kn, log.position_m), log.torque_knm))
    held, broken = (scenario.changed({"string.stress_limit_mpa": stress_mpa / ratio}) for ratio in (1.3, 2))
    assert mpcsim.calibrate(log, held).scenario.string == held.string
    assert mpcsim.calibrate(log, broken).scenario.string.rod_outer_mm > broken.string.rod_outer_mm


@pytest.mark.parametrize("position", ["reamed", None])
def test_a_log_without_depths_keeps_the_raise_at_its_depth(deep, position):
    scenario, log = deep
    fitted = mpcsim.calibrate(replace(log, position_m=position and 432 - log.position_m), scenario).scenario
    assert (fitted.top_m, fitted.bottom_m) == pytest.approx((420, 432), abs=0.5)
