import numpy as np
import pytest

from mpcsim.errors import InputError
from mpcsim.supervisor.scaling import TukeyScaler


def test_fences_lie_three_ranges_outside_the_quartiles_whatever_the_outlier():
    scaler = TukeyScaler.fit([[1], [2], [3], [4], [1e9]])
    assert (scaler.low[0], scaler.high[0]) == (-4, 10)
    assert scaler.transform([[-50], [-4], [3], [10], [1e9]]).ravel().tolist() == [0, 0, 0.5, 1, 1]


def test_a_rare_value_stays_distinct_and_a_constant_column_is_ignored():
    training = np.array([[2, 0.3, 0]] * 9 + [[5, 0.1 + 0.2, 0]])
    assert TukeyScaler.fit(training).transform([[2, 0.3, 0], [5, 7, -1]]).tolist() == [[0, 0, 0], [1, 0, 0]]


def test_bad_tables_are_refused():
    with pytest.raises(InputError, match="row 1, column 0"):
        TukeyScaler.fit([[1], [np.nan]])
    with pytest.raises(InputError, match="no rows"):
        TukeyScaler.fit(np.empty((0, 2)))
    with pytest.raises(InputError, match="Give the 2 used"):
        TukeyScaler.fit(np.eye(2)).transform([[1]])
