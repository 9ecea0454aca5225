"""Learning the curve from the feed's climb after a stop, which sweeps it for free, a few seconds at a time."""

import math

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import excitation, surrogate
from mpcsim.control.surrogate import Belief, Surrogate
from mpcsim.control.tracking import readings, rough_variance
from mpcsim.jit import compiled
from mpcsim.plant.channels import FORCE, RATE, SPEED, TORQUE

RAMP_SHARES = (0.3, 0.9)  # of the steady force
_BLOCK_S = 6
_RUBBING_SHARE = 0.5  # of the local operating point's force: the curve further down matters to no plan


def learn_from_ramp(tracker: Record, model: Surrogate, samples: Floats) -> None:
    """Learn from those of the 1 Hz `samples` that lie well under the tracker's steady force, in the same rock."""
    steady_point = model.point[:2].copy()
    for means in _ramp_blocks(tracker, model.belief.vector, samples):
        model.point[:2] = math.log(means[SPEED]), math.log(means[FORCE])
        model.linearise()
        _learn(tracker, model.belief, means)
    model.point[:2] = steady_point


@compiled
def _ramp_blocks(tracker: Record, vector: Floats, samples: Floats) -> Floats:
    steady_kn, force0_kn = tracker[0].steady_force_kn, math.exp(vector[surrogate.FORCE0] + vector[surrogate.STRENGTH])
    least_kn = max(RAMP_SHARES[0] * steady_kn, _RUBBING_SHARE * force0_kn)
    means, found = np.zeros((len(samples) // _BLOCK_S, RATE + 1)), 0
    for start in range(0, len(means) * _BLOCK_S, _BLOCK_S):
        block, turning = means[found], True
        for channel in range(len(block)):
            block[channel] = 0.0
            for row in range(start, start + _BLOCK_S):
                block[channel] += samples[row, channel] / _BLOCK_S
                turning &= samples[row, SPEED] > 0
        found += turning and least_kn < block[FORCE] < RAMP_SHARES[1] * steady_kn
    return means[:found]


@compiled
def _learn(tracker: Record, belief: Belief, means: Floats) -> None:
    t, rows = tracker[0], belief.rows
    penetration, torque, penetration_variance, torque_variance = readings(
        t, means[RATE], means[SPEED], means[TORQUE], _BLOCK_S, rough_variance(t, _BLOCK_S)
    )
    # Here the force is a reading too, and its noise passes through the slopes.
    force_variance = 30 / _BLOCK_S * t.force_noise**2 + t.bias**2
    penetration_variance += force_variance * rows[surrogate.FORCE_SLOPE, 0] ** 2
    torque_variance += force_variance * rows[surrogate.FORCE_SLOPE + 1, 0] ** 2
    for output in (surrogate.PENETRATION, surrogate.TORQUE):
        excitation.at_held_level(belief, output)
    excitation.learn_at_held_level(belief, penetration, torque, (penetration_variance, torque_variance))
