import tracemalloc

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.metrics.pairwise import rbf_kernel

from mpcsim.learning import KELMClassifier, KELMRegressor, KSVMClassifier


def waves(rows, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(0, 4, (rows, 4))
    return X, 3 + np.column_stack([np.sin(X[:, 0]), X[:, 1] * X[:, 2] / 8]) + generator.normal(0, 0.1, (rows, 2))


def test_a_given_gamma_is_equation_17():
    (X, Y), (X_new, _) = waves(200), waves(50, 1)
    expected = rbf_kernel(X_new, X, gamma=0.3) @ np.linalg.inv(rbf_kernel(X, gamma=0.3) + np.eye(200) / 50) @ Y
    np.testing.assert_allclose(KELMRegressor(C=50, gamma=0.3).fit(X, Y).predict(X_new), expected, atol=1e-9)


def test_the_classifier_is_equation_17_on_signs_with_c_weighted_by_class():
    X, y = make_moons(150, noise=0.3, random_state=0)
    K = rbf_kernel(X, gamma=2)
    expected = K @ np.linalg.solve(K + np.diag(1 / np.where(y, 30, 10)), 2 * y - 1)
    model = KELMClassifier(C=10, gamma=2, class_weight={1: 3}).fit(X, y)
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-9)


def test_the_default_solves_the_bordered_system_on_standardised_inputs():
    X, Y = waves(120)
    K = rbf_kernel((X - X.mean(axis=0)) / X.std(axis=0), gamma=1 / 4)
    bordered = np.block([[K + np.eye(120) / 10, np.ones((120, 1))], [np.ones((1, 120)), 0]])
    solution = np.linalg.solve(bordered, np.vstack([Y, [0, 0]]))
    np.testing.assert_allclose(KELMRegressor().fit(X, Y).predict(X), K @ solution[:-1] + solution[-1], atol=1e-9)


@pytest.mark.parametrize("gamma", ["scale", 2.0])
def test_landmarks_come_close_to_the_exact_fit(gamma):
    X, y = make_moons(1500, noise=0.3, random_state=0)
    exact, thin = (KELMClassifier(gamma=gamma, class_weight={1: 3}, landmarks=n).fit(X, y) for n in (1500, 150))
    assert (exact.exact_, thin.exact_) == (True, False)
    assert len(thin.expansion_.centres) <= 150
    assert np.std(thin.decision_function(X) - exact.decision_function(X)) < 0.01
    assert thin.expansion_.bias == pytest.approx(exact.expansion_.bias, abs=0.05)


@pytest.mark.parametrize("kind", [KELMClassifier, KSVMClassifier])
def test_large_data_moves_to_landmarks_in_little_memory(kind):
    X, y = make_moons(50_000, noise=0.2, random_state=0)
    kind(landmarks=10).fit(X[:100], y[:100])  # Compiling is not what is measured.
    tracemalloc.start()
    model = kind().fit(X, y)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 50e6
    assert model.score(*make_moons(2000, noise=0.2, random_state=1)) > 0.96


def test_landmarks_that_cannot_cover_a_narrow_kernel_are_reported():
    with pytest.warns(UserWarning, match="lower gamma"):
        KELMRegressor(gamma=100, landmarks=20).fit(*waves(1000))
