import numpy as np
import pytest
from scipy.signal import lfilter
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge, RidgeClassifier

from mpcsim.learning import ELMClassifier, ELMRegressor

FORMULAS = {
    "tanh": np.tanh,
    "sigmoid": lambda z: 1 / (1 + np.exp(-z)),
    "sine": np.sin,
    "tan": lambda z: np.tan(z.clip(-1, 1)),
}


def surface(rows, noise=0.0, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(-1, 1, (rows, 3))
    y = np.column_stack([np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2], 100 + 5 * X[:, 0] ** 2])
    return X, y + noise * generator.standard_normal(y.shape)


def neurons_by_hand(model, X):
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    return FORMULAS[model.activation](standard @ model.hidden_.weights + model.hidden_.biases)


@pytest.mark.parametrize("activation", FORMULAS)
def test_the_regressor_is_ridge_regression_on_its_neurons(activation):
    X, y = surface(2500, noise=0.1)
    model = ELMRegressor(40, activation=activation, C=20).fit(X, y)
    H = neurons_by_hand(model, X)
    np.testing.assert_allclose(model.predict(X), Ridge(alpha=1 / 20).fit(H, y).predict(H), atol=1e-7)


def test_the_classifier_is_a_weighted_ridge_classifier_on_its_neurons():
    X, y = make_moons(300, noise=0.3, random_state=0)
    model = ELMClassifier(30, C=5, class_weight={1: 3}).fit(X, y)
    H = neurons_by_hand(model, X)
    ridge = RidgeClassifier(alpha=1 / 5, class_weight={1: 3}).fit(H, y)
    np.testing.assert_allclose(model.decision_function(X), ridge.decision_function(H), atol=1e-8)


@pytest.mark.parametrize("activation", FORMULAS)
def test_every_activation_learns_a_smooth_map(activation):
    assert ELMRegressor(activation=activation).fit(*surface(1000)).score(*surface(500, seed=1)) > 0.995


def test_each_target_gets_the_ridge_that_its_noise_calls_for():
    X, y = surface(300)
    noise = np.random.default_rng(1).standard_normal(300)
    model = ELMRegressor().fit(X, np.column_stack([y[:, 0], noise]))
    X_new, y_new = surface(500, seed=2)
    signal, nothing = model.predict(X_new).T
    assert np.std(signal - y_new[:, 0]) < 0.02
    assert np.std(nothing) < 0.2


@pytest.mark.parametrize("activation", FORMULAS)
def test_noisy_inputs_that_drift_out_of_range_give_no_wild_prediction(activation):
    generator = np.random.default_rng(0)
    X = [5000, 6] + [300, 0.5] * (generator.standard_normal((600, 2)) + np.linspace(0, 5, 600)[:, None])
    y = 0.1 * X[:, 0] + 20 * generator.standard_normal(600)
    predicted = ELMRegressor(activation=activation).fit(X[:300], y[:300]).predict(X[300:])
    assert np.mean((predicted - y[300:]) ** 2) < 0.5 * np.mean((y[:300].mean() - y[300:]) ** 2)


def test_the_default_ridge_holds_up_on_a_slowly_drifting_log():
    """Inputs and noise both wander, so neighbouring rows are near copies and would vouch for any overfit."""
    scores = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        walks = lfilter([1], [1, -0.99], rng.normal(size=(1200, 4)), axis=0)
        X, y = walks[:, :3], walks[:, 0] + 0.5 * walks[:, 3]
        scores.append([ELMRegressor(C=C).fit(X[:600], y[:600]).score(X[600:], y[600:]) for C in ("auto", 1e3)])
    worst_by_default, worst_with_little_ridge = np.min(scores, axis=0)
    assert worst_with_little_ridge < -5 < -1 < worst_by_default
