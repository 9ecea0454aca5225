"""How calls are scored against the plant's labels."""

import numpy as np
from sklearn.metrics import precision_recall_fscore_support, roc_auc_score

from mpcsim.arrays import Bools, Floats, Record

MEASURES = ("Accuracy", "Precision", "Recall", "F1", "F1 of normal", "AUC")

_RESAMPLES = 2000


def percent(share: float) -> str:
    return f"{100 * share:.1f}"


def measures(due: Bools, scores: Floats) -> list[str]:
    """`MEASURES`, with replacement as the positive class."""
    if len(np.unique(due)) < 2:
        return ["too few changes"] + [""] * (len(MEASURES) - 1)
    called = scores > 0
    precision, recall, f1, _ = precision_recall_fscore_support(due, called, labels=[True, False], zero_division=0)
    shares = (np.mean(called == due), precision[0], recall[0], f1[0], f1[1])
    return [*map(percent, shares), f"{roc_auc_score(due, scores):.2f}"]


def error_ratio(windows: Record, ours: Bools, theirs: Bools) -> str:
    """Our wrong calls over theirs, with a 90% interval from resampling whole drives."""
    errors = np.array([np.bincount(windows["drive"], called != windows["due"]) for called in (ours, theirs)])
    drives = np.random.default_rng(0).integers(errors.shape[1], size=(_RESAMPLES, errors.shape[1]))
    resampled = errors[:, drives].sum(axis=2)
    low, high = np.quantile(resampled[0] / np.maximum(resampled[1], 1), [0.05, 0.95])
    return f"{errors[0].sum() / max(errors[1].sum(), 1):.2f} ({low:.2f}–{high:.2f})"
