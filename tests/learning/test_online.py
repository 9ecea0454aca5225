import math
import pickle

import numpy as np
import pytest

from mpcsim.errors import InputError
from mpcsim.learning import OnlineELMRegressor


def torque(X, hardness=1.0):
    return hardness * 0.1 * X[:, 0] * np.sqrt(6 / X[:, 1])


def stream(rows, seed=0):
    return np.random.default_rng(seed).uniform([2000, 4], [4000, 8], (rows, 2))


def test_without_fading_it_is_ridge_regression():
    X = stream(1500)
    y = torque(X)
    model = OnlineELMRegressor(20, C=5, memory=math.inf).fit(X, y)
    H = model.hidden_(X)
    penalty = np.diag(1 / (5 * np.append(np.ones(20), 20)))
    expected = y.mean() + H @ np.linalg.solve(H.T @ H + penalty, H.T @ (y - y.mean()))
    np.testing.assert_allclose(model.predict(X), expected, rtol=1e-8)


@pytest.mark.parametrize("rows_per_call", [1, 7, 500])
def test_the_split_between_calls_makes_no_difference(rows_per_call):
    X = stream(1300)
    y = torque(X)
    model = OnlineELMRegressor()
    for start in range(0, len(X), rows_per_call):
        model.partial_fit(X[start : start + rows_per_call], y[start : start + rows_per_call])
    np.testing.assert_array_equal(model.predict(X), OnlineELMRegressor().partial_fit(X, y).predict(X))
    assert model.n_samples_seen_ == 1300
    assert model.score(stream(200, 1), torque(stream(200, 1))) > 0.99


def test_a_million_identical_rows_leave_the_covariance_sound_and_a_change_is_still_followed():
    X = stream(1100)
    model = OnlineELMRegressor(15).partial_fit(X, torque(X))
    still = np.tile(X[0], (1_000_000, 1))
    model.partial_fit(still, torque(still))
    prior_deviation = np.sqrt(model.C * np.append(np.ones(15), 15))
    shares = np.linalg.eigvalsh(model.covariance_ / np.outer(prior_deviation, prior_deviation))
    assert 0 < shares.min() < shares.max() < 1 + 1e-6
    model.partial_fit(still[:300], torque(still[:300], 1.5))
    assert model.predict(X[:1]) == pytest.approx(torque(X[:1], 1.5), rel=0.01)


def test_it_follows_a_change_of_slope_that_plain_least_squares_averages_away():
    X, X_new = stream(4000), stream(200, 1)
    y = torque(X, np.repeat([1.0, 1.5], 2000))
    assert OnlineELMRegressor().partial_fit(X, y).score(X_new, torque(X_new, 1.5)) > 0.98
    assert OnlineELMRegressor(memory=math.inf).partial_fit(X, y).score(X_new, torque(X_new, 1.5)) < 0.5


@pytest.mark.parametrize("first_spread", [0.0, 1e-3])
def test_inputs_that_start_to_move_late_are_learned(first_spread):
    X, X_new = stream(4000), stream(200, 1)
    X[:2000] = X[0] + first_spread * (X[:2000] - X[0])
    assert OnlineELMRegressor().partial_fit(X, torque(X)).score(X_new, torque(X_new)) > 0.99


def test_a_late_spike_does_not_spoil_the_scaling():
    X, X_new = stream(4000), stream(200, 1)
    y = torque(X)
    X[2000, 1] = -9999
    assert OnlineELMRegressor().partial_fit(X, y).score(X_new, torque(X_new)) > 0.98


@pytest.mark.parametrize(
    ("X_bad", "y_bad"),
    [([[3e3, 6], [np.nan, 6]], [1.0, 1.0]), ([[3e3, 6]], [np.inf]), ([[3e3, 6]], [[1.0, 2.0]])],
)
def test_a_refused_update_changes_nothing(X_bad, y_bad):
    X = stream(50)
    model = OnlineELMRegressor().partial_fit(X, torque(X))
    before = pickle.dumps(model)
    with pytest.raises(InputError):
        model.partial_fit(np.array(X_bad), np.array(y_bad))
    assert pickle.dumps(model) == before
