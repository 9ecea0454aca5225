import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from mpcsim.errors import InputError
from mpcsim.learning import (
    ELMClassifier,
    ELMRegressor,
    KELMClassifier,
    KELMRegressor,
    KSVMClassifier,
    OnlineELMRegressor,
)

CLASSIFIERS = [ELMClassifier(), KELMClassifier(), KSVMClassifier(), KSVMClassifier(landmarks=40)]
REGRESSORS = [ELMRegressor(), OnlineELMRegressor(), KELMRegressor(), KELMRegressor(landmarks=40)]
every_model = pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS, ids=repr)
X = np.random.default_rng(0).standard_normal((200, 3))


def target(model):
    y = X[:, 0] + np.sin(X[:, 1])
    return y > 0 if is_classifier(model) else y


def outputs(model, X_fit, X_new):
    fitted = clone(model).fit(X_fit, target(model))
    return fitted.decision_function(X_new) if is_classifier(model) else fitted.predict(X_new)


@every_model
def test_the_units_of_the_inputs_do_not_matter(model):
    raw = X * [1e6, 1e-6, 1] + [1e7, 0, 1.7e9]
    np.testing.assert_allclose(outputs(model, raw, raw), outputs(model, X, X), atol=5e-3)


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
def test_the_units_of_the_target_do_not_matter(model):
    predicted = clone(model).fit(X, 1e9 + 1e3 * target(model)).predict(X)
    np.testing.assert_allclose((predicted - 1e9) / 1e3, outputs(model, X, X), atol=1e-4)


@every_model
def test_a_channel_that_was_constant_in_training_has_no_effect(model):
    stuck, moved = (np.column_stack([X, np.full(200, value)]) for value in (0.1, 5000.0))
    np.testing.assert_allclose(outputs(model, stuck, moved), outputs(model, stuck, stuck), atol=1e-12)
    assert clone(model).fit(stuck, target(model)).score(moved, target(model)) > 0.9


@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSORS[::2] + REGRESSORS[3:], ids=repr)
def test_with_no_moving_channel_the_answer_is_the_majority_or_the_mean(model):
    y = (np.arange(200) % 4 > 0).astype(int)
    assert clone(model).fit(np.ones((200, 2)), y).predict([[1, 2]]) == pytest.approx(
        1 if is_classifier(model) else 0.75
    )


@pytest.mark.parametrize("model", REGRESSORS, ids=repr)
@pytest.mark.parametrize("rows", [1, 200])
def test_a_constant_target_is_predicted(model, rows):
    np.testing.assert_allclose(clone(model).fit(X[:rows], np.full(rows, 7.1)).predict(X), 7.1)


@every_model
def test_nan_is_refused_by_its_place(model):
    holed = X.copy()
    holed[5, 2] = np.nan
    for X_fit, X_new in ((holed, X), (X, holed)):
        with pytest.raises(InputError, match="row 5, column 2"):
            outputs(model, X_fit, X_new)


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
def test_one_class_is_refused(model):
    with pytest.raises(InputError, match=r"one class only \(worn\)"):
        clone(model).fit(X, ["worn"] * 200)


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (ELMRegressor, "activation", "sin"),
        (ELMRegressor, "neurons", 10**6),
        (ELMRegressor, "random_state", -1),
        (ELMClassifier, "C", 0),
        (OnlineELMRegressor, "memory", 0),
        (KELMRegressor, "gamma", "wide"),
        (KELMRegressor, "landmarks", 10**6),
        (KELMClassifier, "standardize", "yes"),
        (KSVMClassifier, "C", np.nan),
        (KSVMClassifier, "max_iter", -1),
        (KSVMClassifier, "class_weight", {"worn": 3}),
        (KSVMClassifier, "class_weight", {True: -3}),
    ],
)
def test_a_bad_setting_is_refused_by_name(kind, name, value):
    with pytest.raises(InputError, match=f"^{name}"):
        kind(**{name: value}).fit(X, target(kind()))


@every_model
def test_a_grid_search_over_a_pipeline_rejects_a_crushing_penalty(model):
    key = f"{type(model).__name__.lower()}__C"
    search = GridSearchCV(make_pipeline(MinMaxScaler(), model), {key: [1e-7, 10]}, cv=3, error_score="raise")
    assert search.fit(X, target(model)).best_params_ == {key: 10}
    assert search.best_score_ > 0.85
