"""An exponential that the compiler can vectorise. The C library's takes one number at a time."""

import math

import numpy as np

from mpcsim.jit import jitable

_TAYLOR = tuple(1.0 / math.factorial(power) for power in range(12, -1, -1))
_LOG_2 = math.log(2.0)

# Beyond this the result is taken as zero, so that products of two results are never slow subnormal numbers.
_CUTOFF = 300.0


@jitable
def decay(x: float) -> float:
    """exp(−x) for x ≥ 0, to 13 digits. For compiled code."""
    bounded = x if x < _CUTOFF else _CUTOFF
    halvings = np.rint(bounded / _LOG_2)
    rest = halvings * _LOG_2 - bounded
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    power_of_two = np.int64((1023 - np.int32(halvings)) << 52).view(np.float64)
    return series * power_of_two if x < _CUTOFF else 0.0
