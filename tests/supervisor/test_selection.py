import numpy as np
import pytest
from scipy import stats

from mpcsim.errors import InputError
from mpcsim.supervisor.selection import correlations, select_columns


def test_correlations_match_scipy():
    table = np.random.default_rng(0).random((50, 3))
    table[:, 1] = 0.1
    matrix = correlations(table)
    assert matrix[0, 2] == pytest.approx(stats.pearsonr(table[:, 0], table[:, 2]).statistic)
    assert not matrix[1].any()


def test_strong_correlation_of_either_sign_keeps_the_earlier_column():
    a, b, c = np.random.default_rng(0).standard_normal((3, 20_000))
    table = np.column_stack([a, -0.82 * a + np.sqrt(1 - 0.82**2) * b, 0 * a, 0.78 * a + np.sqrt(1 - 0.78**2) * c])
    assert select_columns(table) == [0, 3]
    assert select_columns(table, threshold=0.9) == [0, 1, 3]


def test_constant_columns_are_never_kept():
    assert select_columns(np.ones((5, 2))) == []
    assert select_columns([[1, 1], [1, 2]]) == [1]


@pytest.mark.parametrize("table", [[[1, 2]], [[1, 2], [np.nan, 3]]])
def test_one_row_or_nan_is_refused(table):
    with pytest.raises(InputError):
        select_columns(table)
