"""The cutter paper's classifiers. Each is fitted to windows, and scores above 0 where it calls a replacement."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cutter_logs import DISTANCE
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from mpcsim.arrays import Floats, Record
from mpcsim.scenario import Scenario
from mpcsim.supervisor.features import FEATURE_NAMES
from mpcsim.supervisor.scaling import TukeyScaler
from mpcsim.supervisor.training import trained_monitors
from mpcsim.supervisor.tuning import KSVMSettings, fit_ksvm, tune_ksvm

Scorer = Callable[[Floats], Floats]

PAPERS = slice(len(FEATURE_NAMES))
NO_GEOLOGY = slice(FEATURE_NAMES.index("ucs_mpa") + 1, len(FEATURE_NAMES))

_TUNING_ROWS = 3000


def thinned(windows: Record, most: int) -> Record:
    return windows[:: -(-len(windows) // most)]


def tuned_settings(windows: Record, trials: int, columns: slice = PAPERS) -> KSVMSettings:
    """Optuna's choice, judged on whole drives held out of `windows`."""
    rows = thinned(windows, _TUNING_ROWS)
    return tune_ksvm(rows["features"][:, columns], rows["due"], rows["drive"], trials=trials, folds=4)[0]


def ksvm(windows: Record, settings: KSVMSettings, columns: slice = PAPERS) -> Scorer:
    model = fit_ksvm(windows["features"][:, columns], windows["due"], settings)
    return lambda features: model.scores(features[:, columns])


def shipped_monitor(scenario: Scenario) -> Scorer:
    """The `learned` supervisor's own, which has seen none of these logs."""
    monitor = trained_monitors(scenario).cutter
    assert monitor is not None
    return lambda features: monitor.scores(features) - monitor.threshold


def distance_rule(windows: Record) -> Scorer:
    """Calls past the distance since the last change that gives the best F1 on `windows`."""
    order = np.argsort(-windows["features"][:, DISTANCE])
    hits = np.cumsum(windows["due"][order])
    best = np.argmax(hits / (np.arange(1, len(hits) + 1) + hits[-1]))
    threshold_m = np.nextafter(windows["features"][order[best], DISTANCE], -np.inf)
    return lambda features: features[:, DISTANCE] - threshold_m


def rivals(windows: Record) -> dict[str, Scorer]:
    """The rest of Table 5, with its settings where scikit-learn has them."""
    scaler = TukeyScaler.fit(windows["features"][:, PAPERS])

    def fitted(model: Any) -> Scorer:
        model.fit(scaler.transform(windows["features"][:, PAPERS]), windows["due"])
        return lambda features: model.predict_proba(scaler.transform(features[:, PAPERS]))[:, 1] - 0.5

    network = MLPClassifier((64, 64), learning_rate_init=0.005, max_iter=1000, tol=1e-3, random_state=0)
    return {
        "Decision tree": fitted(DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=694, random_state=0)),
        "k-NN": fitted(KNeighborsClassifier(3, weights="distance")),
        "Naive Bayes": fitted(GaussianNB()),
        "MLP, for the CNN and SAE": fitted(network),
    }
