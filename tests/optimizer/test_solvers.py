import casadi as ca
import numpy as np
import pytest
from scipy.optimize import minimize

from mpcsim.optimizer import Optimizer, Problem, Status, Tuning, growing_blocks, solvers

from .pendulum import STEP_S, pendulum, swing

SOLVERS = ["gauss-newton", "ipopt"]


def settled(optimizer):
    assert {optimizer.solve() for _ in range(30 if optimizer.tuning.solver != "ipopt" else 1)} == {Status.SOLVED}
    return optimizer.plan[:, 0]


def slsqp_plan(blocks):
    """The pendulum's problem, written again in NumPy with hard limits, and solved by SciPy."""

    def roll(plan):
        angle = speed = cost = 0.0
        speeds = []
        for torque in np.repeat(plan, blocks):
            cost += (angle - 1) ** 2 + 0.1 * speed**2 + 0.01 * torque**2
            angle, speed = angle + STEP_S * speed, speed + STEP_S * (torque - np.sin(angle) - 0.5 * speed)
            speeds.append(speed)
        moves = np.diff(plan, prepend=0.0)
        room = np.r_[0.6 - np.array(speeds)[np.cumsum(blocks) - 1], 0.6 - moves, 0.6 + moves]
        return cost + 0.1 * moves @ moves, room

    found = minimize(
        lambda plan: roll(plan)[0],
        np.zeros(len(blocks)),
        method="SLSQP",
        bounds=[(-1.5, 1.5)] * len(blocks),
        constraints={"type": "ineq", "fun": lambda plan: roll(plan)[1]},
        tol=1e-12,
    )
    assert found.success
    return found.x


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("blocks", [(1, 1, 2, 3, 5), (1,) * 12, (12,), (1,)])
def test_the_plan_is_the_one_that_scipy_finds(solver, blocks):
    assert settled(pendulum(blocks, solver=solver)) == pytest.approx(slsqp_plan(blocks), abs=1e-4)


def test_one_iteration_a_step_follows_ipopt_in_closed_loop():
    quick, converged = swing(pendulum(), 40), swing(pendulum(solver="ipopt"), 40)
    assert quick == pytest.approx(converged, abs=0.01)
    assert quick[-1, 0] == pytest.approx(1.0, abs=0.02)
    assert quick[:, 1].max() == pytest.approx(0.6, abs=1e-3)


def test_one_undamped_iteration_solves_a_linear_quadratic_problem():
    quick, converged = pendulum(linear=True, damping=0.0), pendulum(linear=True, solver="ipopt")
    quick.solve()
    quick.state[:] = converged.state[:] = 0.7, -0.4
    quick.solve()
    assert quick.plan[:, 0] == pytest.approx(settled(converged), abs=1e-5)


class Lag(Problem):
    """A state that ignores the output, no limits, and no numbers: the other path through the rollout."""

    states = inputs = 1

    def model(self, point, stage, shared):
        return 2 * point[0]

    def advance(self, state, inputs, output):
        return 0.5 * (state + inputs)

    def cost(self, point, output, stage, shared):
        return (output - 1) ** 2


def test_one_iteration_gives_the_least_squares_plan_through_a_lag():
    optimizer = Optimizer(Lag(), Tuning((1, 2, 3), (0.3,), (0.0,)))
    optimizer.solve()
    optimizer.state[:] = 2.0
    optimizer.solve()
    k = np.arange(6)
    response = np.tril(0.5 ** (k[:, None] - k), -1) @ np.repeat(np.eye(3), (1, 2, 3), axis=0)
    rows = np.vstack([2 * response, np.sqrt(0.3) * (np.eye(3) - np.eye(3, k=-1))])
    expected = np.linalg.lstsq(rows, np.r_[1 - 4 * 0.5**k, np.zeros(3)])[0]
    assert optimizer.plan[:, 0] == pytest.approx(expected, abs=1e-9)
    assert optimizer.binding() == ("", 0.0)


@pytest.mark.parametrize("solver", SOLVERS)
def test_an_impossible_limit_is_named_with_its_size(solver):
    optimizer = pendulum(solver=solver)
    optimizer.shared[1] = -5.0
    plan = settled(optimizer)
    # The first stage is the worst: one move of torque takes 0.6 × 0.2 off the speed.
    assert optimizer.binding() == ("speed", pytest.approx(5 - 0.6 * STEP_S, abs=1e-4))
    assert plan[0] == pytest.approx(-0.6, abs=1e-6)
    assert np.abs(plan).max() <= 1.5 + 1e-6


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(("top_speed", "name"), [(0.3, "speed"), (9.0, "")])
def test_a_limit_that_can_be_met_is_named_only_if_it_binds(solver, top_speed, name):
    optimizer = pendulum(solver=solver)
    optimizer.shared[1] = top_speed
    settled(optimizer)
    assert optimizer.binding() == (name, pytest.approx(0.0, abs=1e-6))


def test_a_soft_limit_does_not_drift_under_a_fifth_of_mismatch():
    optimizer = pendulum()
    optimizer.stages[:], optimizer.shared[1] = 2.5, 0.02
    excess = swing(optimizer, 100, gravity=0.8)[10:, 1] - 0.02
    # Each step may miss by that step's model error, and the misses must not add up.
    assert excess.min() > -1e-3
    assert excess.max() < 0.2 * STEP_S


def test_a_thousand_weight_updates_build_once(monkeypatch):
    optimizer, fresh = pendulum(), pendulum(solver="ipopt")
    monkeypatch.setattr(solvers, "Transcription", None)
    monkeypatch.setattr(ca, "Function", None)
    for gravity in np.linspace(1.0, 1.4, 1000):
        optimizer.shared[0] = fresh.shared[0] = gravity
        assert optimizer.solve() is Status.SOLVED
    assert optimizer.plan[:, 0] == pytest.approx(settled(fresh), abs=1e-3)
    assert pendulum().solve() is Status.SOLVED  # an equal problem shares the solver


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("mode", [-1, 0, 1])
def test_the_users_numpy_mode_is_left_alone(mode):
    before = ca.GlobalOptions.getNumpyMode()
    ca.GlobalOptions.setNumpyMode(mode)
    try:
        assert pendulum((2, 3 + mode)).solve() is Status.SOLVED
        assert ca.GlobalOptions.getNumpyMode() == mode
    finally:
        ca.GlobalOptions.setNumpyMode(before)


def test_blocks_cover_the_horizon_and_begin_with_one_stage():
    for horizon in range(1, 201):
        for count in range(1, 41):
            blocks = growing_blocks(horizon, count)
            assert (sum(blocks), len(blocks)) == (horizon, min(count, horizon))
            assert min(blocks) >= 1
            assert blocks[0] == 1 or count == 1
