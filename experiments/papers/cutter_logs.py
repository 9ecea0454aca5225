"""Simulated logs of whole cutter lives, as five-minute windows that the plant's own state labels."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from crews import PERIOD_S, Crews

from mpcsim.arrays import Bools, Floats, Ints, Record
from mpcsim.env.observation import PROGRESS, SINCE_CHANGE
from mpcsim.errors import InputError
from mpcsim.plant.state import RUNNING
from mpcsim.scenario import Scenario
from mpcsim.supervisor.features import FEATURE_NAMES, cutting_ability, log_features
from mpcsim.supervisor.signals import WINDOW_S, thrust_mask
from mpcsim.supervisor.training import SPENT_WEAR, review_window
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES, WearWatch

DAY_S = 86_400
DISTANCE = FEATURE_NAMES.index("since_change_m")

_CHANGE_WEAR = (0.95, 1.0)  # assumed: each set is run to a wear drawn from this range
_STROKES_ON_A_BROKEN_CUTTER = (1, 3)  # the paper's crews inspect after three
_SLIDE_S = 5
_NORMAL_PER_REPLACEMENT = 29_777 / 16_852  # the paper's windows

WINDOW = np.dtype(
    [("features", float, len(MONITOR_FEATURE_NAMES)), ("due", bool), ("drive", int), ("life", int)]
    + [(name, float) for name in ("time_s", "reamed_m", "wear", "ability")]
)


class Log(NamedTuple):
    """Drives (raises or tunnels) that follow each other on one calendar. Windows are records of `WINDOW`."""

    windows: Record
    """Every steady window, end to end."""
    before_changes: Record
    """Windows that slide by 5 s through the ten minutes before each change."""
    seconds: Floats
    """One raw thrust row from each of `windows`."""

    @property
    def changes(self) -> int:
        return len(np.unique(self.before_changes["life"]))

    def as_the_paper_samples(self) -> Record:
        """`before_changes`, and normal windows drawn from the days without a change, in the paper's proportion."""
        days, change_days = (rows["time_s"] // DAY_S for rows in (self.windows, self.before_changes))
        normal = self.windows[~self.windows["due"] & ~np.isin(days, change_days)]
        count = round(_NORMAL_PER_REPLACEMENT * len(self.before_changes))
        return np.concatenate([self.before_changes, np.random.default_rng(0).permutation(normal)[:count]])


class _Logger:
    """Follows one drive, and changes its cutters."""

    def __init__(self, scenario: Scenario, crews: Crews, index: int) -> None:
        self._scenario, self._fleet, self._index, self._rng = scenario, crews.fleet, index, crews.rngs[index]
        self._watch, self._state = WearWatch(scenario), crews.fleet.states[index]
        self.windows: list[tuple[Any, ...]] = []
        self.before_changes: list[tuple[Any, ...]] = []
        self.seconds: list[Floats] = []
        self._mount()

    def _mount(self) -> None:
        self._change_wear, self._change_m = self._rng.uniform(*_CHANGE_WEAR), np.inf
        self._previous: Floats | None = None

    def review(self, block: Floats, steady: bool, observation: Floats) -> None:
        scenario, s = self._scenario, self._state
        reamed_m, since_m = (observation.item(field) * scenario.length_m for field in (PROGRESS, SINCE_CHANGE))
        features = review_window(self._watch, block, steady, scenario.bottom_m - reamed_m, since_m)
        previous, self._previous = self._previous, None if features is None else block
        if features is None:
            return
        thrust, due = block[thrust_mask(block)], s["wear"] >= SPENT_WEAR or s["failed"] > 0
        ability = cutting_ability(thrust[None])[0]
        self.windows.append(
            (features, due, self._index, s["cutter_changes"], s["time_s"], reamed_m, s["wear"], ability)
        )
        self.seconds.append(thrust[-1].copy())
        if s["failed"] and self._change_m == np.inf:
            self._change_m = reamed_m + scenario.string.rod_length_m * self._rng.uniform(*_STROKES_ON_A_BROKEN_CUTTER)
        if previous is not None and (s["wear"] >= self._change_wear or reamed_m >= self._change_m):
            self._slide_through(np.concatenate([previous, block]))
            self._fleet.change_cutters(self._index)
            self._watch.fit_set()
            self._mount()

    def _slide_through(self, samples: Floats) -> None:
        """The physics features hold their values from the first of the two windows, as they would in a live run."""
        (first, *_), (last, *rest) = self.windows[-2:]
        since_m = np.interp(np.arange(len(samples)), [WINDOW_S, len(samples)], [first[DISTANCE], last[DISTANCE]])
        slid, _ = log_features(samples, first[0], first[1], since_m, step_s=_SLIDE_S)
        self.before_changes += [(np.r_[paper, first[len(paper) :]], *rest) for paper in slid]


def simulate(scenario: Scenario, seeds: Sequence[int]) -> Log:
    """Ream the scenario once for each seed."""
    crews = Crews(scenario, seeds)
    loggers, periods = [_Logger(scenario, crews, index) for index in range(len(seeds))], iter(crews)
    while block := list(islice(periods, int(WINDOW_S // PERIOD_S))):
        samples = np.concatenate([period.samples for period in block], axis=1, dtype=float)
        steady: Bools = np.all([period.steady for period in block], axis=0)
        for index in np.flatnonzero(crews.fleet.states["ending"] == RUNNING).tolist():
            loggers[index].review(samples[index], steady[index], block[-1].observations[index])

    states = crews.fleet.states
    windows = np.array([row for logger in loggers for row in logger.windows], WINDOW)
    before_changes = np.array([row for logger in loggers for row in logger.before_changes], WINDOW)
    for rows in (windows, before_changes):
        rows["time_s"] += _starts(states["time_s"])[rows["drive"]]
        rows["life"] += _starts(states["cutter_changes"] + 1)[rows["drive"]]
    log = Log(windows, before_changes, np.array([row for logger in loggers for row in logger.seconds]))
    if log.changes < 2:
        raise InputError(
            f"{scenario.name}: {len(seeds)} drives wore out {log.changes} cutter set(s), too few to learn from. "
            "Choose a scenario that wears cutters out, such as layered."
        )
    return log


def _starts(lengths: Floats | Ints) -> Any:
    return np.cumsum(lengths) - lengths
