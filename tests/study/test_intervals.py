import numpy as np
import pytest
from scipy import stats

from mpcsim.study import intervals


@pytest.mark.parametrize("count", [3, 5, 12])
def test_an_interval_covers_the_true_mean_about_as_often_as_it_claims(count):
    samples = np.random.default_rng(0).normal(7, 2, (400, count))
    covered = np.mean([found.low < 7 < found.high for found in map(intervals.mean, samples)])
    # The plain percentile bootstrap covers 84% with five values.
    assert 0.9 < covered < 0.98


def test_with_many_seeds_the_interval_is_students():
    values = np.random.default_rng(1).normal(0, 1, 200)
    assert intervals.mean(values)[1:] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.01)


def test_the_interquartile_mean_ignores_a_wreck():
    assert intervals.interquartile_mean(np.array([1.0, 2, 3, 4, 5, 6, 7, 1e6])).value == 4.5


def test_pairing_finds_a_difference_that_the_ground_would_hide():
    rng = np.random.default_rng(2)
    reference = rng.normal(500, 50, 10)
    costs = reference + rng.normal(5, 1, 10)
    assert stats.ttest_ind(costs, reference).pvalue > 0.5
    above = intervals.percent_above(costs, reference)
    assert above.value == pytest.approx(100 * (costs.mean() / reference.mean() - 1))
    assert not above.spans_zero


def test_the_probability_of_improvement_is_a_binomial_proportion():
    found = intervals.probability_of_improvement(np.array([1.0] * 7 + [3.0] * 3), np.full(10, 2.0))
    assert found == pytest.approx((0.7, *stats.binomtest(7, 10).proportion_ci()))
    assert intervals.probability_of_improvement(np.ones(4), np.ones(4)).value == 0.5


def test_one_seed_shows_no_difference():
    assert intervals.percent_above(np.array([900.0]), np.array([100.0])).spans_zero
