"""Fitting the cutter paper's KSVM: Bayesian tuning under grouped folds, and retraining on a rolling span of days.

Features are unscaled, since each fit scales by its own training rows. A label is 1 where a replacement is needed.
"""

from typing import Any, NamedTuple

import numpy as np
import optuna
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.errors import InputError
from mpcsim.learning import KSVMClassifier
from mpcsim.supervisor.scaling import TukeyScaler, as_table

_DAY_S = 86_400.0


class KSVMSettings(NamedTuple):
    """The defaults are the paper's (Table 5). `weight` is the cost of a missed replacement, against a false one."""

    C: float = 500.0
    gamma: float = 1 / 1.05**2
    weight: float = 3.0


PAPER = KSVMSettings()
_RANGES = {"C": (0.1, 1e4), "gamma": (0.01, 100.0), "weight": (1.0, 10.0)}


class ScaledKSVM(NamedTuple):
    scaler: TukeyScaler
    classifier: KSVMClassifier

    def scores(self, features: Floats) -> Floats:
        """Above 0 where a replacement is called."""
        return np.asarray(self.classifier.decision_function(self.scaler.transform(features)))


def fit_ksvm(features: Floats, labels: Ints | Bools, settings: KSVMSettings = PAPER) -> ScaledKSVM:
    """Fit the fences and the classifier to the same rows."""
    features, labels = _labelled(features, labels)
    scaler = TukeyScaler.fit(features)
    classifier = KSVMClassifier(C=settings.C, gamma=settings.gamma, class_weight={0: 1.0, 1: settings.weight})
    classifier.fit(scaler.transform(features), labels)
    return ScaledKSVM(scaler, classifier)


def tune_ksvm(
    features: Floats, labels: Ints | Bools, groups: NDArray[Any], *, trials: int = 30, folds: int = 5, seed: int = 0
) -> tuple[KSVMSettings, float]:
    """The settings with the best F1 over held-out groups (cutter lives or raises), and that F1.

    The first trial is the paper's settings. The F1 is the best of many, so score the result on other data.
    """
    features, labels = _labelled(features, labels)
    groups = _one_each(groups, "groups", len(labels))
    if trials < 1 or folds < 2:
        raise InputError(f"trials is {trials} and folds is {folds}. Give at least 1 trial and 2 folds.")
    fewest = min(len(np.unique(groups[labels == label])) for label in (0, 1))
    if fewest < 2:
        raise InputError("groups: one class lies in a single group. Give two or more cutter lives with each class.")
    splitter = StratifiedGroupKFold(min(folds, fewest), shuffle=True, random_state=seed % 2**32)
    splits = [(train, test) for train, test in splitter.split(features, labels, groups) if len(test)]

    def held_out_f1(trial: optuna.Trial) -> float:
        settings = KSVMSettings(**{name: trial.suggest_float(name, *ends, log=True) for name, ends in _RANGES.items()})
        called = np.zeros(len(labels), dtype=int)
        for train, test in splits:
            called[test] = fit_ksvm(features[train], labels[train], settings).scores(features[test]) > 0
        return float(f1_score(labels, called))

    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=min(10, trials // 2))
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.enqueue_trial(PAPER._asdict())
        study.optimize(held_out_f1, n_trials=trials)
    finally:
        optuna.logging.set_verbosity(verbosity)
    return KSVMSettings(**study.best_params), study.best_value


def rolling_scores(
    features: Floats,
    labels: Ints | Bools,
    time_s: Floats,
    *,
    train_days: float = 15.0,
    ahead_days: float = 2.0,
    settings: KSVMSettings = PAPER,
    known_s: Floats | None = None,
) -> Floats:
    """Each window's score from a model refitted every `ahead_days` to the `train_days` before (Table 7).

    A span with one class only keeps the model before it. Scores are NaN until there is a model. Where labels come
    from a later inspection, give its time as `known_s`: a window is trained on only once its label is known.
    """
    features, labels = _labelled(features, labels)
    time_s = _one_each(time_s, "time_s", len(labels))
    known_s = time_s if known_s is None else _one_each(known_s, "known_s", len(labels))
    if not (0 < train_days < np.inf and 0 < ahead_days < np.inf):
        raise InputError(f"train_days is {train_days} and ahead_days is {ahead_days}. Give positive numbers.")
    day, known_day = (time_s - time_s.min()) / _DAY_S, (known_s - time_s.min()) / _DAY_S
    if day.max() < train_days:
        raise InputError(f"time_s: the log spans {day.max():.3g} days. Set train_days ({train_days:g}) below that.")
    turns = np.floor((day - train_days) / ahead_days)
    scores, model = np.full(len(labels), np.nan), None
    for turn in np.unique(turns[turns >= 0]):
        start = turn * ahead_days
        train = (day >= start) & (turns < turn) & (known_day < start + train_days)
        if len(np.unique(labels[train])) == 2:
            model = fit_ksvm(features[train], labels[train], settings)
        if model is not None:
            scores[turns == turn] = model.scores(features[turns == turn])
    return scores


def _labelled(features: Floats, labels: Ints | Bools) -> tuple[Floats, Ints]:
    features = as_table(features, "features")
    found = np.unique(_one_each(labels, "labels", len(features))).tolist()
    if found != [0, 1]:
        raise InputError(f"labels: found {found[:5]}. Give windows of both 0 (normal) and 1 (replacement needed).")
    return features, np.asarray(labels, dtype=int)


def _one_each(values: NDArray[Any], name: str, count: int) -> NDArray[Any]:
    array = np.asarray(values)
    if array.shape != (count,):
        raise InputError(f"{name}: the shape is {array.shape}. Give one value for each of the {count} windows.")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise InputError(f"{name}, window {np.isfinite(array).argmin()}: the value is missing. Drop or fill it.")
    return array
