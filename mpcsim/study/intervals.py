"""Estimates over seeds, with 95% intervals."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from mpcsim.arrays import Floats

LEVEL = 0.95
BOOTSTRAP_FROM = 5
_RESAMPLES = 9999
_VALUES_AT_ONCE = 500_000


class Estimate(NamedTuple):
    """The ends are NaN where there are too few seeds for an interval."""

    value: float
    low: float = math.nan
    high: float = math.nan

    @property
    def spans_zero(self) -> bool:
        return not (self.low > 0 or self.high < 0)


def mean(values: Floats) -> Estimate:
    """The mean. Under five values a bootstrap is far too sure of itself, so the interval is then Student's."""
    count, centre = len(values), float(np.mean(values))
    if count >= BOOTSTRAP_FROM:
        return _bootstrap(values, np.mean)
    if count == 1:
        return Estimate(centre)
    half = float(_student(count) * stats.sem(values))
    return Estimate(centre, centre - half, centre + half)


def interquartile_mean(values: Floats) -> Estimate:
    """The mean of the middle half, which one wrecked head does not move."""
    statistic = partial(stats.trim_mean, proportiontocut=0.25)
    return _bootstrap(values, statistic) if len(values) >= BOOTSTRAP_FROM else Estimate(float(statistic(values)))


def percent_above(costs: Floats, reference: Floats) -> Estimate:
    """The mean of the paired differences, as a percentage of the reference's mean."""
    return mean(100 * (costs - reference) / np.mean(reference))


def probability_of_improvement(costs: Floats, reference: Floats) -> Estimate:
    """The chance of being the cheaper on one seed; a draw counts half. The interval is Clopper and Pearson's."""
    wins = float(np.sum(costs < reference) + np.sum(costs == reference) / 2)
    losses, tail = len(costs) - wins, (1 - LEVEL) / 2
    low = stats.beta.ppf(tail, wins, losses + 1) if wins else 0.0
    high = stats.beta.isf(tail, wins + 1, losses) if losses else 1.0
    return Estimate(wins / len(costs), float(low), float(high))


def _student(count: int) -> float:
    return float(stats.t.isf((1 - LEVEL) / 2, count - 1))


def _bootstrap(values: Floats, statistic: Callable[..., Any]) -> Estimate:
    """The expanded percentile interval: the plain one is too narrow for the few seeds that studies have."""
    count = len(values)
    level = 1 - 2 * stats.norm.sf(math.sqrt(count / (count - 1)) * _student(count))
    batch = max(_VALUES_AT_ONCE // count, 1)
    found = stats.bootstrap(
        (values,), statistic, n_resamples=_RESAMPLES, batch=batch, confidence_level=level, method="percentile", rng=0
    )
    return Estimate(float(statistic(values)), *map(float, found.confidence_interval))
