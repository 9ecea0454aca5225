from sklearn.utils.estimator_checks import parametrize_with_checks

from mpcsim.learning import (
    ELMClassifier,
    ELMRegressor,
    KELMClassifier,
    KELMRegressor,
    KSVMClassifier,
    OnlineELMRegressor,
)

DEFAULTS = [ELMRegressor(), ELMClassifier(), OnlineELMRegressor(), KELMRegressor(), KELMClassifier(), KSVMClassifier()]


@parametrize_with_checks([*DEFAULTS, KELMClassifier(landmarks=25), KSVMClassifier(landmarks=25)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)
