"""What every controller is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from mpcsim.arrays import Floats
from mpcsim.env.observation import Panel
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings


class Controller(ABC):
    """Picks speed and force once a control period.

    Subclassing is optional: any class that takes the scenario (and its settings as keywords) and has `reset` and `act`
    will do. The scenario that it gets holds the survey, and none of the truth.
    """

    Options: ClassVar[type[Settings] | None] = None
    """Validates the keywords of a shipped controller."""

    solver_fallbacks = 0

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.panel = Panel(scenario)

    def reset(self, seed: int | None = None) -> None:  # noqa: B027
        """Forget the last raise."""

    @abstractmethod
    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        """Return the action: speed and force, each in [-1, 1]."""

    def diagnostics(self) -> dict[str, Any]:
        """More columns for the trace, about the last action: numbers, text or flat arrays."""
        return {}
