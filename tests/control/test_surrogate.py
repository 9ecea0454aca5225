import casadi as ca
import numpy as np
import pytest

from mpcsim.control import surrogate
from mpcsim.control.curves import ElmCurve
from mpcsim.control.surrogate import Surrogate
from mpcsim.optimizer.calls import numpy_on_symbols
from mpcsim.scenario.sections import Cutting

GRANITE = np.log([1055, 60.5, 3.26])
NOISE = (0.08**2, 0.02**2)


def make(activation="tanh"):
    curve = ElmCurve(Cutting(), 8.0, 24, activation)
    variances = np.r_[np.ones(curve.terms), 0.03, 0.03, 4e-4, 4e-4]
    return Surrogate(curve, variances, np.r_[np.full(curve.terms, 1e-3), np.full(4, 0.1)])


def rows_at(model, speed_rpm, force_kn):
    model.point[:] = np.log(speed_rpm), np.log(force_kn), *GRANITE
    model.linearise()
    return model.belief.rows[:, 0].copy()


def truth(force_kn, exponent=3.0, strength=1.0):
    drive = (force_kn / 1055 / strength) ** exponent
    cut_mm = 3.26 * drive / (1 + (drive - 1) * 3.26 / 15)
    return np.log(cut_mm), np.log(60.5 * force_kn / 1055 * (0.8 * np.sqrt(cut_mm / 3.26) + 0.2))


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "sine"])
def test_the_untrained_elm_follows_the_nominal_law(activation):
    model = make(activation)
    for force_kn in (800, 1200, 1800, 2500):
        assert rows_at(model, 4, force_kn)[:2] == pytest.approx(truth(force_kn), abs=0.02)


def test_casadi_and_numpy_agree_on_the_elm():
    curve = ElmCurve(Cutting(), 8.0, 24, "tanh")
    prior, terms, inputs = curve.prior, np.random.default_rng(0).normal(size=curve.terms), np.array([0.5, 1.4, 1.1])
    hidden = np.append(np.tanh(inputs @ prior.input_weights + prior.biases), 1)
    weights = (prior.output_weights + prior.directions @ terms).reshape(2, -1)
    by_numpy = weights @ hidden + [0.4 * inputs[0] + 0.5 * inputs[2], 1.1 * inputs[0]]
    point, state = ca.SX.sym("point", 5), ca.SX.sym("state", curve.terms)
    with numpy_on_symbols():
        by_casadi = ca.Function("f", [point, state], [surrogate.predict(curve, point, curve.weights(state), [0] * 4)])
    assert by_casadi([1.4, 0.5, 0, 0, 1.1], terms).full().ravel() == pytest.approx(by_numpy, abs=1e-10)


@pytest.mark.parametrize("force_kn", [50, 300, 1000, 2000, 3500, 20_000])
def test_more_force_gives_more_penetration_and_torque_even_far_outside_the_training_range(force_kn):
    assert np.all(rows_at(make(), 4, force_kn)[surrogate.FORCE_SLOPE :] > 0)


def test_it_learns_another_cutting_law_from_varied_forces():
    model, rng = make(), np.random.default_rng(0)
    for force_kn in rng.uniform(900, 2400, 1500):
        rows_at(model, 4, force_kn)
        surrogate.learn(model.belief, *(truth(force_kn, 1.5) + rng.normal(0, np.sqrt(NOISE))), NOISE)
    for force_kn in (1000, 1600, 2300):
        assert rows_at(model, 4, force_kn)[:2] == pytest.approx(truth(force_kn, 1.5), abs=0.03)


@pytest.mark.parametrize("reading", [np.nan, np.inf, -np.inf, 50.0])
def test_a_missing_reading_or_a_lone_outlier_teaches_nothing(reading):
    model = make()
    rows_at(model, 4, 1800)
    surrogate.learn(model.belief, reading, reading, NOISE)
    assert not model.state.any()


def test_after_a_million_identical_samples_it_is_bounded_and_still_follows_the_rock():
    model = make()
    rows_at(model, 4, 1800)
    for reading, count in ((truth(1800), 1_000_000), (truth(1800, strength=1.4), 15)):
        for _ in range(count):
            surrogate.drift(model.belief, 0.02, 1.0)
            model.linearise()
            surrogate.learn(model.belief, *reading, NOISE)
        assert np.linalg.eigvalsh(model.belief.covariance).min() > 0
        assert np.all(np.diag(model.belief.covariance) <= model.belief.prior[0] * (1 + 1e-9))
        assert rows_at(model, 4, 1800)[:2] == pytest.approx(reading, abs=0.03)
