import pickle

import numpy as np
import pytest

from mpcsim.optimizer import Status

from .pendulum import pendulum, pose, swing

pytestmark = pytest.mark.parametrize("solver", ["gauss-newton", "ipopt"])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_spoiled_plan_is_solved_again_from_cold(solver, bad):
    optimizer = pendulum(solver=solver)
    optimizer.solve()
    good = optimizer.plan.copy()
    optimizer.plan[:] = bad
    assert optimizer.solve() is Status.COLD_RETRY
    assert optimizer.plan == pytest.approx(good, abs=1e-4)
    assert optimizer.fallbacks == 1


@pytest.mark.parametrize(
    ("name", "index", "bad"),
    [("state", 0, np.nan), ("state", 1, np.inf), ("stages", 7, np.nan), ("shared", 0, np.nan), ("shared", 1, np.nan)],
)
def test_lasting_bad_numbers_run_out_the_last_plan_then_go_safe_then_recover(solver, name, index, bad, capfd):
    optimizer = pendulum(solver=solver)
    optimizer.solve()
    good, array = optimizer.plan.copy(), getattr(optimizer, name)
    array[index], kept = bad, array[index].copy()
    applied = [(optimizer.solve(), optimizer.plan.item(0)) for _ in range(13)]
    rest_of_plan = np.repeat(good, optimizer.tuning.blocks)[1:]
    expected = [(Status.LAST_PLAN, pytest.approx(torque, abs=1e-6)) for torque in rest_of_plan]
    assert applied == expected + [(Status.SAFE_INPUT, -0.25)] * 2
    assert optimizer.fallbacks == 13
    assert np.isfinite(optimizer.outputs).all()

    array[index] = kept
    assert {optimizer.solve() for _ in range(10)} == {Status.SOLVED}
    assert optimizer.plan == pytest.approx(good, abs=1e-4)
    assert capfd.readouterr() == ("", "")


def test_a_first_solve_that_cannot_start_from_the_previous_input_starts_from_the_safe_one(solver):
    optimizer = pendulum(solver=solver)
    optimizer.previous[:] = np.nan
    assert (optimizer.solve(), optimizer.fallbacks) == (Status.COLD_RETRY, 1)


def test_with_no_plan_yet_a_failure_gives_the_safe_input(solver):
    optimizer = pendulum(solver=solver)
    optimizer.state[:] = np.nan
    assert (optimizer.solve(), optimizer.plan.item(0), optimizer.fallbacks) == (Status.SAFE_INPUT, -0.25, 1)


def test_forced_infeasibility_gives_a_counted_fallback_within_the_bounds(solver, capfd):
    optimizer = pendulum(solver=solver)
    optimizer.solve()
    assert optimizer.plan[1] > 0.5
    optimizer.max_move[:], optimizer.upper[:] = -1.0, 0.5  # no move is small enough
    assert (optimizer.solve(), optimizer.plan.item(0), optimizer.fallbacks) == (Status.LAST_PLAN, 0.5, 1)
    assert capfd.readouterr() == ("", "")


def test_bounds_win_over_the_largest_move(solver):
    optimizer = pendulum(solver=solver)
    optimizer.previous[:], optimizer.upper[:] = 1.5, 0.1
    assert optimizer.solve() is Status.SOLVED
    assert optimizer.plan.item(0) == pytest.approx(0.1, abs=1e-6)


def test_after_a_reset_it_repeats_a_new_one_bit_for_bit(solver):
    expected, used = swing(pendulum(solver=solver), 10), pendulum(solver=solver)
    swing(used, 7, gravity=2.0)
    used.state[:] = np.nan
    used.solve()
    used.reset()
    assert np.array_equal(swing(pose(used), 10), expected)
    assert used.fallbacks == 0


def test_a_pickled_copy_goes_on_identically_and_apart(solver):
    optimizer = pendulum(solver=solver)
    swing(optimizer, 5)
    copy = pickle.loads(pickle.dumps(optimizer))
    assert copy.binding() == optimizer.binding()
    assert np.array_equal(swing(copy, 10), swing(optimizer, 10))
