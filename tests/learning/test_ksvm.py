import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.datasets import make_classification, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from mpcsim.learning import KSVMClassifier


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("class_weight", [None, "balanced", {"b": 3}])
def test_a_given_gamma_is_svc(classes, class_weight):
    X, y = make_classification(400, 7, n_informative=5, n_classes=classes, random_state=0)
    y = np.array(list("abcd"))[y]
    settings = {"C": 20, "gamma": 0.1, "class_weight": class_weight}
    ours = KSVMClassifier(**settings).fit(X[:300], y[:300])
    svc = SVC(**settings, break_ties=True).fit(X[:300], y[:300])
    np.testing.assert_allclose(ours.decision_function(X), svc.decision_function(X), atol=1e-8)
    np.testing.assert_array_equal(ours.predict(X), svc.predict(X))


def test_the_landmark_fit_reaches_the_optimum_that_bfgs_finds():
    X, y = make_moons(3000, noise=0.3, random_state=0)
    model = KSVMClassifier(C=4, gamma=3, class_weight={1: 3}, landmarks=30).fit(X, y)
    centres = model.expansion_.centres + model.expansion_.offset
    root = np.linalg.cholesky(rbf_kernel(centres, gamma=3))
    features = np.linalg.solve(root, rbf_kernel(centres, X, gamma=3)).T

    def objective(state):
        slack = 1 - (2 * y - 1) * (features @ state[:-1] + state[-1])
        loss = np.where(slack > 0.5, slack, 0.5 * np.maximum(slack + 0.5, 0) ** 2)
        return 0.5 * state[:-1] @ state[:-1] + 4 * np.where(y, 3, 1) @ loss

    ours = objective(np.append(root.T @ model.expansion_.weights[:, 0], model.expansion_.bias))
    assert model.converged_
    assert ours == pytest.approx(minimize(objective, np.zeros(len(centres) + 1)).fun, rel=2e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_landmarks_are_about_as_accurate_as_svc(classes):
    X, y = make_classification(6000, 6, n_informative=4, n_classes=classes, random_state=0)
    ours = KSVMClassifier(C=10, gamma=0.1, landmarks=200).fit(X[:3000], y[:3000])
    assert (
        ours.score(X[3000:], y[3000:]) > SVC(C=10, gamma=0.1).fit(X[:3000], y[:3000]).score(X[3000:], y[3000:]) - 0.01
    )


@pytest.mark.parametrize("landmarks", ["auto", 50])
def test_a_dearer_class_is_missed_less(landmarks):
    X, y = make_moons((900, 100), noise=0.4, random_state=0)
    plain, weighted = (KSVMClassifier(class_weight={1: w}, landmarks=landmarks).fit(X, y).predict(X) for w in (1, 10))
    assert recall_score(y, weighted) > recall_score(y, plain) + 0.2


def test_a_rare_class_keeps_landmarks_of_its_own():
    X = np.random.default_rng(0).standard_normal((8000, 5))
    y = np.arange(8000) < 12
    X[y] += 6
    np.testing.assert_array_equal(KSVMClassifier(C=100, gamma=0.3, landmarks=60).fit(X, y).predict(X), y)


def test_a_fit_that_would_never_end_stops_says_so_and_is_still_useful():
    X, y = make_moons(300, noise=0.4, random_state=0)
    with pytest.warns(ConvergenceWarning, match="libsvm did not converge"):
        model = KSVMClassifier(C=1e12, gamma=1e-9).fit(1e4 * X, y)
    assert not model.converged_
    assert model.score(1e4 * X, y) > 0.8


def test_an_unfinished_landmark_fit_is_reported():
    with pytest.warns(ConvergenceWarning, match="landmarks did not converge"):
        model = KSVMClassifier(C=100, landmarks=40, max_iter=1).fit(*make_moons(500, noise=0.1, random_state=0))
    assert not model.converged_
