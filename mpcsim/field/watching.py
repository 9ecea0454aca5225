"""The live supervisor's features, over a log."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Ints
from mpcsim.field.track import Track
from mpcsim.scenario import Scenario
from mpcsim.supervisor.bounce import FAULT_FEATURE_NAMES, FAULT_WINDOW_S, fault_features
from mpcsim.supervisor.features import cutting_ability
from mpcsim.supervisor.signals import WINDOW_S, window_batches
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES, WearWatch

# Slower rows cannot show a swing that comes once, or three times, in a revolution.
SWING_STEP_S = 1.5
_LEAST_WINDOW_ROWS = 4
_RIPPLE = MONITOR_FEATURE_NAMES.index("ripple")


class Windows(NamedTuple):
    """For each window: its last row, `MONITOR_FEATURE_NAMES`, and Eq. 2."""

    rows: Ints
    features: Floats
    cutting_ability_kj_m: Floats


def window_s(step_s: float) -> float:
    return max(WINDOW_S, _LEAST_WINDOW_ROWS * step_s)


def cutter_windows(
    track: Track, scenario: Scenario, depths_m: Floats, changes: Ints, progress: Callable[[float], object] | None
) -> Windows:
    """Follow the cutters through the log. `changes` are the first rows on new sets."""
    assert track.step_s is not None
    assert track.advance_m is not None
    watch, step_s, span_s = WearWatch(scenario), track.step_s, window_s(track.step_s)
    rolled = changed = 0
    rows, features, abilities, waiting = [], [], [], changes.tolist()
    for windows, last_rows in window_batches(track.samples, track.clock_s, window_s=span_s, step_s=span_s):
        abilities.append(cutting_ability(windows))
        for window, row in zip(windows, last_rows.tolist(), strict=True):
            while waiting and waiting[0] <= row:
                rolled = changed = waiting.pop(0)
                watch.fit_set()
            watch.roll(track.samples[rolled : row + 1], depths_m[row], step_s)
            rolled, since_change_m = row + 1, track.advance_m[row] - track.advance_m[changed]
            features.append(watch.features(window, depths_m[row], since_change_m, step_s))
            rows.append(row)
        if progress is not None:
            progress(rolled / len(track.samples))
    table = np.array(features).reshape(-1, len(MONITOR_FEATURE_NAMES))
    table[:, _RIPPLE] *= step_s <= SWING_STEP_S
    return Windows(np.array(rows, dtype=int), table, np.concatenate(abilities))


def fault_periods(track: Track) -> tuple[Ints, Floats]:
    """The last row and the `FAULT_FEATURE_NAMES` of each half minute of cutting. None in a slow log."""
    blocks = track.blocks(FAULT_WINDOW_S)
    if track.step_s is None or track.step_s > SWING_STEP_S:
        blocks = blocks[:0]
    features = np.zeros((len(blocks), len(FAULT_FEATURE_NAMES)))
    judged = np.array([fault_features(track.samples[b], row) for b, row in zip(blocks, features, strict=True)], bool)
    return blocks[judged, -1], features[judged]
