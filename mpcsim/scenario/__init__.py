"""What a user declares: the raise, rig, geology, sensors and prices, validated and frozen."""

from mpcsim.scenario.equations import OperatingPoint, operating_point
from mpcsim.scenario.layer import Layer
from mpcsim.scenario.loading import ScenarioLike, load_scenario
from mpcsim.scenario.model import Scenario
from mpcsim.scenario.rocks import ROCKS

__all__ = ["ROCKS", "Layer", "OperatingPoint", "Scenario", "ScenarioLike", "load_scenario", "operating_point"]
