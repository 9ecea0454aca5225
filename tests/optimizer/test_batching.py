import shutil
from dataclasses import replace

import casadi as ca
import numpy as np
import pytest

import mpcsim
from mpcsim.env import ReamingEnv
from mpcsim.optimizer import Optimizer, Problem, Status
from mpcsim.optimizer.calls import numpy_on_symbols


def drive(steps, **options):
    controller, env = mpcsim.make_controller("elm-mpc", "granite", **options), ReamingEnv("granite")
    observation, info = env.reset(seed=0)
    actions = []
    for _ in range(steps):
        actions.append(controller.act(observation, info))
        observation, _, _, _, info = env.step(actions[-1])
    assert controller.solver_fallbacks == 0
    return controller.optimizer, np.array(actions)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid", "sine"])
def test_the_elms_closed_form_equals_automatic_differentiation(activation):
    optimizer, _ = drive(20, activation=activation, horizon=12)
    problem, rng = optimizer.problem, np.random.default_rng(0)
    # Wide enough to leave the ELM's range on both sides.
    points = ca.SX(optimizer.previous[:, None] + rng.uniform(-3, 2, (2, 12)))
    stages = ca.SX(optimizer.stages.T + rng.normal(0, 0.3, optimizer.stages.T.shape))
    with numpy_on_symbols():
        raw = ca.SX.sym("shared", problem.shared_size)
        given = points, stages, problem.expand(raw)
        both = ca.Function("both", [raw], [*problem.linearise(*given), *Problem.linearise(problem, *given)])
    outputs, slopes, expected_outputs, expected_slopes = (part.full() for part in both(optimizer.shared))
    assert outputs == pytest.approx(expected_outputs, abs=1e-10)
    assert slopes == pytest.approx(expected_slopes, abs=1e-10)


@pytest.mark.parametrize("shape", [{}, {"horizon": 1}, {"blocks": 1}])
def test_iterating_on_one_reaming_problem_reaches_ipopts_plan(shape):
    quick, _ = drive(40, **shape)
    converged = Optimizer(quick.problem, replace(quick.tuning, solver="ipopt"))
    for name in ("state", "previous", "bounds", "max_move", "shared", "stages"):
        getattr(converged, name)[:] = getattr(quick, name)
    assert {converged.solve(), *(quick.solve() for _ in range(1000))} == {Status.SOLVED}
    assert quick.plan == pytest.approx(converged.plan, abs=1e-4)


@pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")
def test_compiled_reaming_equals_interpreted():
    assert drive(100, compile=True)[1] == pytest.approx(drive(100)[1], abs=1e-6)
