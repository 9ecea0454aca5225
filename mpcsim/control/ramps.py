"""Learning the curve from the feed's climb after a stop, which sweeps it for free, a few seconds at a time."""

import math
from typing import Any

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import excitation, surrogate
from mpcsim.control.surrogate import Belief, Surrogate
from mpcsim.control.tracking import readings, rough_variance
from mpcsim.jit import compiled, jitable
from mpcsim.plant.channels import FORCE, RATE, SPEED, TORQUE

RAMP_SHARES = (0.3, 0.9)  # of the steady force
_BLOCK_S = 6
_RUBBING_SHARE = 0.5  # of the local operating point's force: the curve further down matters to no plan


def learn_from_ramp(tracker: Record, model: Surrogate, samples: Floats) -> None:
    """Learn from those of the 1 Hz `samples` that lie well under the tracker's steady force, in the same rock."""
    steady_point, blocks = model.point.tolist(), _ramp_blocks(tracker, model.belief.vector, samples)
    for index in range(len(blocks)):
        model.linearise()
        _learn(tracker, model.arrays, blocks, index)
    model.point[surrogate.SPEED], model.point[surrogate.FORCE] = steady_point[:2]


@jitable
def _point_at(vector: Floats, means: Floats) -> None:
    vector[surrogate.SPEED], vector[surrogate.FORCE] = math.log(means[SPEED]), math.log(means[FORCE])


@compiled
def _ramp_blocks(tracker: Record, vector: Floats, samples: Floats) -> Floats:
    """The means of the blocks that are part of a ramp. It points the surrogate at the first."""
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
    if found:
        _point_at(vector, means[0])
    return means[:found]


@compiled
def _learn(tracker: Record, arrays: Any, blocks: Floats, index: int) -> None:
    """Learn from one block, and point the surrogate at the next."""
    t, belief, means = tracker[0], Belief(*arrays), blocks[index]
    penetration, torque, penetration_variance, torque_variance = readings(
        t, means[RATE], means[SPEED], means[TORQUE], _BLOCK_S, rough_variance(t, _BLOCK_S)
    )
    # Here the force is a reading too, and its noise passes through the slopes.
    force_variance = 30 / _BLOCK_S * t.force_noise**2 + t.bias**2
    penetration_variance += force_variance * belief.rows[surrogate.FORCE_SLOPE, 0] ** 2
    torque_variance += force_variance * belief.rows[surrogate.FORCE_SLOPE + 1, 0] ** 2
    for output in (surrogate.PENETRATION, surrogate.TORQUE):
        excitation.at_held_level(belief, output)
    excitation.learn_at_held_level(belief, penetration, torque, (penetration_variance, torque_variance))
    _point_at(belief.vector, blocks[min(index + 1, len(blocks) - 1)])
