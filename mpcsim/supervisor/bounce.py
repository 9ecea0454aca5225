"""Bit bouncing: the features that the KELM watches, and the unload, ramp-back and resume that answers it."""

import math

import numpy as np

from mpcsim.arrays import Floats, Value
from mpcsim.env.observation import Panel
from mpcsim.jit import compiled, finite, jitable
from mpcsim.plant.channels import FORCE, SPEED, TORQUE
from mpcsim.scenario import Scenario

FAULT_FEATURE_NAMES = (
    "force_spread",
    "force_swing",
    "torque_spread",
    "force_torque_swing",
    "force_trend",
    "revolutions",
)
FAULT_WINDOW_S = 30

_LEAST_ROWS = 10
_LARGEST_DEPARTURE = 0.6  # of the mean; more than this is a spike
_UNLOADED_SHARE = 0.2  # of the force that frees a block in the surveyed rock
_RAMP_SHARE, _RAMP_S = 0.7, 30.0


@jitable
def _departures(values: Floats) -> tuple[Floats, float]:
    """What is left of a signal after a parabola, which follows the drives' ramps, and its slope; over its mean."""
    x = np.linspace(-1.0, 1.0, len(values))
    bow = x * x - np.mean(x * x)
    left = values / np.mean(values) - 1
    slope = np.sum(left * x) / np.sum(x * x)
    left -= slope * x + np.sum(left * bow) / np.sum(bow * bow) * bow
    return np.minimum(np.maximum(left, -_LARGEST_DEPARTURE), _LARGEST_DEPARTURE), slope


@jitable
def _signed_root(value: Value) -> float:
    return math.copysign(math.sqrt(abs(value)), value)


@compiled
def fault_features(samples: Floats, features: Floats) -> bool:
    """Describe the last 30 loaded rows of 1 Hz samples. Returns False where there are too few to judge."""
    force, torque = np.empty(FAULT_WINDOW_S), np.empty(FAULT_WINDOW_S)
    rows, revolutions = 0, 0.0
    for row in range(len(samples) - 1, -1, -1):
        if rows < FAULT_WINDOW_S and samples[row, FORCE] > 0 and samples[row, TORQUE] > 0 and samples[row, SPEED] > 0:
            force[rows], torque[rows] = samples[row, FORCE], samples[row, TORQUE]
            revolutions += samples[row, SPEED] / 60
            rows += 1
    if rows < _LEAST_ROWS:
        return False
    (force_left, force_slope), (torque_left, _) = _departures(force[:rows]), _departures(torque[:rows])
    features[0] = math.sqrt(np.mean(force_left**2))
    features[1] = _signed_root(np.mean(force_left[1:] * force_left[:-1]))
    features[2] = math.sqrt(np.mean(torque_left**2))
    features[3] = _signed_root(np.mean(force_left * torque_left))
    features[4], features[5] = min(abs(force_slope), 1.0), revolutions
    return finite(np.sum(features))


class FaultResponse:
    """Unload and keep turning until the block has worked loose, ramp back, and hand the rig back."""

    def __init__(self, scenario: Scenario) -> None:
        self._panel, self._faults, self._period_s = Panel(scenario), scenario.faults, scenario.control_period_s
        self.active = False
        self._loose_revs = self._ramp_s = self._free_kn = 0.0

    def start(self, observation: Floats) -> None:
        self.active, self._loose_revs, self._ramp_s = True, 0.0, 0.0
        self._free_kn = self._faults.release_share * self._panel.read(observation).survey_force_kn

    @property
    def _unloading(self) -> bool:
        return self._loose_revs < self._faults.release_revs

    def follow(self, observation: Floats) -> None:
        """Take in the last period. `active` turns False when the rig is handed back."""
        reading = self._panel.read(observation)
        if not self._unloading:
            self._ramp_s += self._period_s
            self.active = self._ramp_s < _RAMP_S
        elif reading.force_kn < 0.7 * self._free_kn:  # the rock may be weaker than surveyed
            self._loose_revs += reading.speed_rpm * reading.signal * self._period_s / 60

    def override(self, action: Floats) -> Floats:
        """The action to apply in place of the controller's."""
        speed, force = np.clip(action, -1, 1).tolist()
        if not self._unloading:
            return np.array([speed, _RAMP_SHARE * (force + 1) - 1], np.float32)
        unloaded = self._panel.action(self._panel.speed_limit_rpm / 2, _UNLOADED_SHARE * self._free_kn)
        return np.array([np.maximum(speed, unloaded[0]), np.minimum(force, unloaded[1])], np.float32)
