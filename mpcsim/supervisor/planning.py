"""The supervisors that follow a cutter plan: `learned`, from the sensors, and `ideal`, from the truth."""

import copy
import math
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from mpcsim.arrays import Floats
from mpcsim.env.fleet import Fleet
from mpcsim.errors import InputError
from mpcsim.plant.constants import as_record, constants, layer_table
from mpcsim.plant.ground import survey_profile, true_profile
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings
from mpcsim.supervisor.base import Call, Supervisor
from mpcsim.supervisor.bounce import FAULT_FEATURE_NAMES, fault_features
from mpcsim.supervisor.features import FEATURE_NAMES
from mpcsim.supervisor.monitors import Monitor, Monitors
from mpcsim.supervisor.plan import CutterPlan, Decision, Outlook
from mpcsim.supervisor.training import SPENT_WEAR, review_window, trained_monitors
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES, Life, WearWatch, life_left

_ESTIMATE, _SPREAD, _RIPPLE = map(MONITOR_FEATURE_NAMES.index, ("wear_estimate", "wear_spread", "ripple"))
_PRICE_GAIN = 0.3  # each review, towards the plan's price: its ladder is coarse
_REPLAN_LIFE, _WATCHFUL_LIFE = 0.005, 0.03
_RIPPLE_NOISE, _RIPPLE_GAIN = 0.02, 0.3
_NEIGHBOURS_LIFE = 0.03  # what the next cutter lasts, overloaded, once the outermost has failed
_WORTHWHILE = 0.01  # of a set's price, for an early change


class Planner(Supervisor):
    plan: CutterPlan
    life, _planned_left = Life(0.0, 1.0, 0.0), 1.0
    decision = Decision(0.0, 0.0, math.inf, 1.0, math.inf, 0.0)

    def _replan(self, life: Life, gain: float = _PRICE_GAIN) -> None:
        # Far from the end of a life, the plan moves slowly.
        if (
            gain == 1
            or life.left < _WATCHFUL_LIFE + 2 * life.spread
            or abs(life.left - self._planned_left) > _REPLAN_LIFE
        ):
            self.decision, self._planned_left = self.plan.decide(self.reamed_m, life), life.left
        self.life = life
        self.wear_price += gain * (self.decision.wear_price - self.wear_price)

    def _plan_call(self, reserve: float) -> Call | None:
        """A change that the plan asks for by itself: with only `reserve` of the life left, or early because it pays."""
        if self.decision.change_at_m == math.inf:
            return None
        if self.life.left < reserve:
            return Call(1 - self.life.left, 1 - reserve, "the set is nearly spent, and will not finish the raise")
        worthwhile = _WORTHWHILE * self.scenario.prices.cutter_set
        if self.decision.saving > worthwhile and self.life.wear > 0.05:
            return Call(self.decision.saving, worthwhile, "a trip now is cheaper than one higher up")
        return None

    def diagnostics(self) -> dict[str, float]:
        return {
            "wear_estimate": self.life.wear,
            "wear_spread": self.life.spread,
            "life_left_m": self.decision.life_m,
            "finish_chance": self.decision.finish_chance,
        }


@lru_cache(maxsize=64)
def _true_plan(scenario: Scenario, key: int) -> CutterPlan:
    """Kept, because a study meets each raise once with each controller."""
    c = constants(scenario)
    return CutterPlan(
        c, partial(true_profile, c, layer_table(scenario), key), Outlook(0.01, 1.0, 1.0, _NEIGHBOURS_LIFE)
    )


class Ideal(Planner):
    """Sees faults, wear and the rock ahead as they are. A yardstick, not a supervisor that could be built."""

    _fleet: Fleet | None = None

    def reveal(self, fleet: Fleet, index: int = 0) -> None:
        """Show it the raise that the environment has just been reset to."""
        self._fleet, self._index, self._record = fleet, index, as_record(fleet.c)
        self.plan = copy.copy(_true_plan(fleet.scenario, fleet.states["key"].item(index)))
        self.plan.reset()

    def _true_life(self) -> Life:
        if self._fleet is None:
            raise InputError("ideal has not seen the truth. Use Supervised, or call reveal(env.unwrapped.fleet).")
        left = life_left(self._fleet.states, self._record, self._fleet.cutters, self._index)
        states = self._fleet.states
        return Life(states["wear"].item(self._index), left, 0.0, states["failed"].item(self._index) > 0)

    def reset(self, observation: Floats, initial_wear: float) -> None:
        super().reset(observation, initial_wear)
        self._replan(self._true_life(), 1.0)

    def _check_fault(self, samples: Floats) -> Call | None:
        bouncing = self._fleet is not None and self._fleet.states["bouncing"].item(self._index)
        return Call(1.0, 0.5, "the bit is bouncing") if bouncing else None

    def _review_cutters(self, samples: Floats, steady: bool) -> Call | None:
        before, life = self.life, self._true_life()
        self._replan(life)
        return self._plan_call(0.004 + 2 * max(life.wear - before.wear, 0.0))


class MonitorOptions(Settings):
    monitors_file: str | None = None
    """Monitors trained on your own logs. By default they are trained on simulated raises."""


class Watchful(Supervisor):
    """Calls bit faults with the KELM."""

    def _load_monitors(self, options: MonitorOptions) -> None:
        own = Monitors.load(Path(options.monitors_file)) if options.monitors_file else Monitors(None, None)
        fault, cutter = own if None not in own else trained_monitors(self.scenario)
        assert fault is not None
        assert cutter is not None
        self.fault_monitor: Monitor = own.fault or fault
        self.cutter_monitor: Monitor = own.cutter or cutter
        self._fault_features = np.zeros(len(FAULT_FEATURE_NAMES))

    def _check_fault(self, samples: Floats) -> Call | None:
        if not fault_features(samples, self._fault_features):
            return None
        score, threshold = self.fault_monitor.score(self._fault_features), self.fault_monitor.threshold
        return Call(score, threshold, "the KELM finds the bit bouncing") if score > threshold else None


class LearnedOptions(MonitorOptions):
    reserve_sigmas: float = Field(1.6, ge=0, le=6)
    """Spreads of the wear estimate to keep in hand at a change."""
    failure_weight: float = Field(1.5, ge=0, le=100)
    """How much more than its cost a failure counts, when the plan weighs finishing on this set."""
    windows: int = Field(3, ge=1, le=50)
    """Five-minute windows in a row on which the KSVM must agree."""


class Learned(Watchful, Planner):
    """The KELM calls faults, the KSVM says when the cutters need replacing, and the plan decides whether that pays."""

    Options = LearnedOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario)
        self.options = o = LearnedOptions.parse(options, "learned")
        self._load_monitors(o)
        c, layers = constants(scenario), layer_table(scenario)
        self.watch = WearWatch(scenario, not set(self.cutter_monitor.names).isdisjoint(FEATURE_NAMES))
        # No grace: after a failure the estimate is too rough to go on with.
        spread = math.hypot(0.5 * self.watch.layer_spread, c.cutter_scatter)
        outlook = Outlook(spread, float(o.reserve_sigmas), float(o.failure_weight), 0.0)
        self.plan = CutterPlan(c, partial(survey_profile, c, layers), outlook, layers)

    def reset(self, observation: Floats, initial_wear: float) -> None:
        super().reset(observation, initial_wear)
        self.watch.reset(initial_wear)
        self.plan.reset()
        self._windows: list[tuple[float, float]] = []
        self._ripple = 0.0  # since the last broken cutter
        self._replan(self.watch.life, 1.0)

    def _review_cutters(self, samples: Floats, steady: bool) -> Call | None:
        features = review_window(self.watch, samples, steady, self.depth_m, self.since_change_m)
        verdict = None if features is None else self._verdict(features)
        life = self.watch.life
        if verdict is not None:
            life = life._replace(left=min(life.left, 1 - SPENT_WEAR + 2 * life.spread))
        self._replan(life)
        call = verdict if verdict is not None and self.decision.change_at_m < math.inf else None
        call = call or self._plan_call(self.options.reserve_sigmas * life.spread + 0.004)
        if call is not None:
            self.watch.fit_set()
            self._windows, self._ripple = [], 0.0
        return call

    def _verdict(self, features: Floats) -> Call | None:
        """The KSVM's call for worn cutters. Where ripple shows a broken one, the wear estimate takes that in."""
        # Its labels keep a fixed margin. Where the estimate is rough, the rest of the reserve is added to that.
        features[_ESTIMATE] += max(self.options.reserve_sigmas * features[_SPREAD] - (1 - SPENT_WEAR), 0.0)
        window = self.cutter_monitor.score(features), features[_RIPPLE]
        self._windows = [*self._windows, window][-self.options.windows :]
        if len(self._windows) < self.options.windows:
            return None
        (scores, ripples), threshold = zip(*self._windows, strict=True), self.cutter_monitor.threshold
        if min(scores) <= threshold:
            return None
        # About the ripple that the cutter nearest the axis leaves. A change of that much is a new break.
        least = max(0.35 / self.scenario.cutters, _RIPPLE_NOISE)
        changed = [abs(ripple - self._ripple) > least + 0.15 * self._ripple for ripple in ripples]
        if self._ripple and not any(changed):  # the level drifts with the setpoints, and a drift is no break
            self._ripple += _RIPPLE_GAIN * (ripples[0] - self._ripple)
        if all(changed):
            self._ripple = float(np.median(ripples))  # a dropout shifts the phase, and its window reads low
            self.watch.break_cutter(self._ripple)
            self.log("broken cutter", Call(min(scores), threshold, "the KSVM finds the head out of balance"))
            self._windows = []
        if self._ripple:
            return None
        return Call(min(scores), threshold, "the KSVM finds the cutters worn, and the set will not finish the raise")

    def diagnostics(self) -> dict[str, float]:
        return super().diagnostics() | {"cutter_score": self._windows[-1][0] if self._windows else math.nan}
