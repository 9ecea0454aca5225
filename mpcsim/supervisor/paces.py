"""How fast cutters wear against the plan's tables: a factor for the whole site, and one for each layer.

The survey errs independently in each layer. So a layer's first metres say much about the rest of it, and little about
the next.
"""

import math
from types import SimpleNamespace

import numpy as np

from mpcsim.arrays import Floats, Ints, Record
from mpcsim.jit import compiled

# Wear per metre grows with strength and with abrasivity, so it is off by this many times the rock's error.
_WEAR_ERROR_RATIO = 1.8
_SITE_SPREAD = 0.15  # of the wear per metre in all layers alike (assumed)


class Paces:
    """For stretches at `depths_m`. Without surveyed `layers` the rock is known, and only the tables can be off."""

    def __init__(self, c: SimpleNamespace, depths_m: Floats, layers: Record | None) -> None:
        contacts_m, error = (np.zeros(0), 0.0) if layers is None else (layers["to_m"][:-1], c.survey_error)
        self._layers = np.unique(np.searchsorted(contacts_m, depths_m), return_inverse=True)[1]
        self._records = np.zeros((self._layers.max() + 1, 3))
        metre_variance = (_WEAR_ERROR_RATIO * max(c.variation, 0.03)) ** 2 * 2 * c.correlation_m
        self._variances = (_WEAR_ERROR_RATIO * error) ** 2, metre_variance

    def record(self, stretch: int, met: float, planned: float, length_m: float) -> None:
        """Take in the wear of some more advance."""
        self._records[self._layers[stretch]] += met, planned, length_m

    def applied(self, wear: Floats, stretch: int) -> tuple[Floats, float]:
        """Running totals of `wear` at each layer's pace, and the relative doubt in what comes from `stretch` on."""
        return _applied(self._layers, self._records, *self._variances, wear, min(stretch, len(self._layers) - 1))


@compiled
def _applied(
    layers: Ints, records: Floats, layer_variance: float, metre_variance: float, wear: Floats, here: int
) -> tuple[Floats, float]:
    errors, trusts = np.zeros(len(records)), np.zeros(len(records))
    weighted, weights = 0.0, 1 / _SITE_SPREAD**2
    for i in range(len(records)):
        met, planned, length_m = records[i, 0], records[i, 1], records[i, 2]
        if met > 0 and planned > 0:
            errors[i], trusts[i] = math.log(met / planned), 1 / (layer_variance + metre_variance / length_m)
            weighted, weights = weighted + errors[i] * trusts[i], weights + trusts[i]
    site, paced, ahead = weighted / weights, np.zeros(wear.shape), np.zeros(len(records))
    for stretch in range(len(layers)):
        i = layers[stretch]
        pace = math.exp(site + layer_variance * trusts[i] * (errors[i] - site))
        for rung in range(len(wear)):
            gain = pace * (wear[rung, stretch + 1] - wear[rung, stretch])
            paced[rung, stretch + 1] = paced[rung, stretch] + gain
            ahead[i] += gain * (stretch >= here)
    total = variance = 0.0
    for i in range(len(records)):
        total, variance = total + ahead[i], variance + ahead[i] ** 2 * layer_variance * (1 - layer_variance * trusts[i])
    return paced, math.sqrt(variance) / total
