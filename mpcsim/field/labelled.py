"""Monitors trained on a user's own events, and scored forward in time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.field.watching import Windows
from mpcsim.supervisor.bounce import FAULT_WINDOW_S
from mpcsim.supervisor.monitors import Monitor
from mpcsim.supervisor.training import CUTTER_FEATURES, SPENT_WEAR, fit_cutter_monitor, fit_fault_monitor
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES

LEAST_EVENTS = 3
_MOST_FOLDS = 5
# The wear law may be wrong for a user's cutters, so the distance joins the live supervisor's features.
_CUTTER_FEATURES = (*CUTTER_FEATURES, "since_change_m")
_SINCE_CHANGE = MONITOR_FEATURE_NAMES.index("since_change_m")
_SEEN_S, _AFTERMATH_S = 10.0, 180.0

Trained = tuple[Monitor, dict[str, Any], Floats]


def train_cutter_monitor(windows: Windows, changes: Ints, advance_m: Floats) -> Trained | None:
    """A set needs replacing over the last 8% of the advance that it made. Its rival knows only earlier sets' lives.

    Returns the monitor fitted to every life, the forward scores' summary, and those scores. None with too few lives.
    """
    lives_m = np.diff(advance_m[np.r_[0, np.minimum(changes, len(advance_m) - 1)]])
    life, since_change_m = np.searchsorted(changes, windows.rows, side="right"), windows.features[:, _SINCE_CHANGE]
    known = life < len(changes)  # nobody knows yet how long the last set lasts
    due = known & (since_change_m >= SPENT_WEAR * np.r_[lives_m, np.inf][life])
    ended = np.unique(life[due])
    if len(ended) < LEAST_EVENTS:
        return None

    def fit(rows: Bools) -> Monitor:
        return fit_cutter_monitor(windows.features[rows], due[rows], _CUTTER_FEATURES)

    scores, by_distance = np.full(len(life), np.nan), np.zeros(len(life), bool)
    for first in _fold_starts(ended):
        scores[life >= first] = _margins(fit, life < first, windows.features[life >= first])
        by_distance[life >= first] = since_change_m[life >= first] >= SPENT_WEAR * np.median(
            lives_m[ended[ended < first]]
        )
    scored = known & np.isfinite(scores)
    summary = {"events": len(ended), **_rates(scores[scored] > 0, due[scored])}
    return fit(known), summary | {"distance_rule": _rates(by_distance[scored], due[scored])}, scores


def train_fault_monitor(end_s: Floats, features: Floats, onsets_s: Floats) -> Trained | None:
    """The first half minute that holds 10 s of a fault is faulty. The rest of the next three minutes is unknown."""
    last = np.searchsorted(onsets_s, end_s) - 1
    since_s = np.where(last >= 0, end_s - onsets_s[last], np.inf)
    faulty = (since_s >= _SEEN_S) & (since_s < _SEEN_S + FAULT_WINDOW_S)
    known, seen = faulty | (since_s > _AFTERMATH_S), np.flatnonzero(faulty)
    if len(seen) < LEAST_EVENTS or known[: seen[0]].sum() + known[seen[0] : seen[1]].sum() < 3:
        return None

    def fit(rows: Bools) -> Monitor:
        return fit_fault_monitor(features[rows & known], faulty[rows & known])

    scores, order = np.full(len(end_s), np.nan), np.arange(len(end_s))
    for first in _fold_starts(np.r_[0, (seen[:-1] + seen[1:] + 1) // 2]):
        scores[first:] = _margins(fit, order < first, features[first:])
    scored = known & np.isfinite(scores)
    return fit(known), {"events": len(seen), **_rates(scores[scored] > 0, faulty[scored])}, scores


def _fold_starts(starts: Ints) -> list[int]:
    """Where to retrain, among the starts of the events' stretches. At least two events come before the first."""
    return [int(fold[0]) for fold in np.array_split(starts[LEAST_EVENTS - 1 :], _MOST_FOLDS) if len(fold)]


def _margins(fit: Callable[[Bools], Monitor], past: Bools, ahead: Floats) -> Floats:
    monitor = fit(past)
    return monitor.scores(ahead) - monitor.threshold


def _rates(called: Bools, true: Bools) -> dict[str, Any]:
    hits, calls, wanted = int((called & true).sum()), int(called.sum()), int(true.sum())
    return {
        "windows": len(true),
        "precision": hits / calls if calls else None,
        "recall": hits / wanted,
        "f1": 2 * hits / (calls + wanted),
    }
