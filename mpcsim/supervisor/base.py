"""What all supervisors share: events, the response to a fault, and the five-minute review of the cutters."""

from typing import ClassVar, NamedTuple

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.definitions import Definition
from mpcsim.env.observation import PROGRESS, SINCE_CHANGE
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings
from mpcsim.supervisor.bounce import FAULT_WINDOW_S, FaultResponse
from mpcsim.supervisor.signals import WINDOW_S

_SETTLING_S = 60  # for the feed to come back up after a stop


class Call(NamedTuple):
    """Why something is done: `score` passed `threshold`."""

    score: float
    threshold: float
    reason: str


class Event(NamedTuple):
    time_h: float
    depth_m: float
    event: str
    source: str
    score: float | None
    threshold: float | None
    reason: str


class Supervisor:
    """Watches one raise. This base class is `none`: it calls nothing.

    Each period, pass the controller's action through `filter`, and the result to `observe`.
    """

    Options: ClassVar[type[Settings]] = Settings
    definition: Definition

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._length_m, self._period_s = scenario.length_m, scenario.control_period_s
        self._start(0.0)

    def _start(self, reamed_m: float) -> None:
        self.events: list[Event] = []
        self.wear_price = self.scenario.prices.cutter_set
        self.response = FaultResponse(self.scenario)
        self.reamed_m, self.since_change_m = reamed_m, 0.0
        self._blocks: list[Floats] = []
        self._recent: Floats | None = None
        self._time_s = self._steady_s = 0.0

    def reset(self, observation: Floats, initial_wear: float) -> None:
        """Start a raise, on cutters whose wear was measured when they were mounted."""
        self._start(observation.item(PROGRESS) * self._length_m)

    def filter(self, action: Floats) -> Floats:
        """The action to apply."""
        return self.response.override(action) if self.response.active else action

    def observe(self, observation: Floats, samples: Floats, time_s: float) -> bool:
        """Take in a period. Returns True to order a cutter change."""
        stopped, self._time_s = time_s - self._time_s > self._period_s + 0.5, time_s
        self.reamed_m = observation.item(PROGRESS) * self._length_m
        if self._period_s < FAULT_WINDOW_S and self._recent is not None:
            self._recent = np.concatenate([self._recent[-FAULT_WINDOW_S:], samples])
        else:
            self._recent = samples
        if self.response.active:
            self.response.follow(observation)
            self._recent = None
            if not self.response.active:
                self.log("resume", None)
        elif call := self._check_fault(self._recent):
            self.log("fault", call)
            self.response.start(observation)
        if stopped:
            self._recent = None
        self._steady_s = 0.0 if stopped or self.response.active else self._steady_s + self._period_s

        self._blocks.append(samples)
        if len(self._blocks) * self._period_s < WINDOW_S:
            return False
        block, self._blocks = np.concatenate(self._blocks, dtype=float), []
        self.since_change_m = observation.item(SINCE_CHANGE) * self._length_m
        if call := self._review_cutters(block, self._steady_s >= len(block) + _SETTLING_S):
            self.log("cutter change", call)
            self.response.active = False
        return call is not None

    @property
    def depth_m(self) -> float:
        return self.scenario.bottom_m - self.reamed_m

    def log(self, event: str, call: Call | None) -> None:
        why = call or (None, None, "the block has had time to work loose")
        self.events.append(Event(self._time_s / 3600, self.depth_m, event, "supervisor", *why))

    def diagnostics(self) -> dict[str, float]:
        """More columns for the trace."""
        return {}

    def _check_fault(self, samples: Floats) -> Call | None:
        return None

    def _review_cutters(self, samples: Floats, steady: bool) -> Call | None:
        """`samples` are all since the last review. They are `steady` if no stop or fault fell in them."""
        return None
