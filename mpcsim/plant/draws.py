"""Random numbers as pure functions of (raise, stream, index).

Nothing is consumed, so the ground at a depth is the same whatever a controller did before it got there.
"""

from statistics import NormalDist

import numpy as np

from mpcsim.jit import jitable

(
    LAYER_ERROR,
    CONTACT_ERROR,
    COARSE_ROCK,
    FINE_ROCK,
    ROUGHNESS,
    BOUNCE,
    BREAK,
    BLOCK,
    CUTTER_LIFE,
    SENSOR_NOISE,
    SENSOR_BIAS,
    SENSOR_FAULT,
    CURRENT_NOISE,
) = range(13)

# Looking up equally likely quantiles is several times as fast as transforming. The tails end at 4 sigma.
_LEVELS = 2**14
_QUANTILES = np.array([NormalDist().inv_cdf((i + 0.5) / _LEVELS) for i in range(_LEVELS)], dtype=np.float32)


@jitable
def bits(key: int, stream: int, index: int) -> np.uint64:
    """64 random bits: the SplitMix64 generator's output at a position."""
    x = np.uint64(key) + ((np.uint64(stream) << np.uint64(48)) + np.uint64(index)) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@jitable
def normal(drawn: np.uint64, part: int) -> float:
    """One of the four independent standard normals in 64 bits."""
    return float(_QUANTILES[(drawn >> np.uint64(16 * part)) & np.uint64(_LEVELS - 1)])


@jitable
def uniform(drawn: np.uint64, part: int) -> float:
    """One of the two independent uniforms in (0, 1) in 64 bits."""
    return (float((drawn >> np.uint64(32 * part)) & np.uint64(2**32 - 1)) + 0.5) / 2**32
