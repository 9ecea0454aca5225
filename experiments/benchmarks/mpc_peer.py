"""The product's own problem as a peer takes it, behind the Optimizer's arrays, so that the same controller feeds it."""

import time

import casadi as ca
import numpy as np

from mpcsim.optimizer import Optimizer, Status
from mpcsim.optimizer.calls import bind, numpy_on_symbols


class Peer(Optimizer):
    """Its state is the problem's, then the last input less its upper bound. Its input is the move.

    So every bound is a constant, and a step has only to set the state and the parameters. Work that the stages share
    is done once, outside the peer. There is no move blocking, and the limits hold at every stage.
    """

    def __init__(self, ours):
        super().__init__(ours.problem, ours.tuning)
        self.span, self.largest_move = ours.upper - ours.lower, ours.max_move.copy()
        self.solve_s = []
        problem, raw = self.problem, ca.SX.sym("raw", self.problem.shared_size)
        with numpy_on_symbols():
            expanded = problem.expand(raw)
        self.expanded = np.zeros(expanded.numel())
        self._expand = bind(ca.Function("expand", [raw], [ca.densify(expanded)]), self.shared, self.expanded)
        # A row for each stage: its own numbers, the upper bounds, and the shared numbers.
        self.parameters = np.zeros((self.tuning.horizon, problem.stage_size + problem.inputs + expanded.numel()))
        self.initial = np.zeros(problem.states + problem.inputs)

        # The controller also wants the first stage's prediction.
        sizes = self.initial.size, problem.inputs, self.parameters.shape[1]
        self._first = np.zeros(sum(sizes))
        first = ca.SX.sym("first", self._first.size)
        output = self.stage(*ca.vertsplit(first, np.cumsum([0, *sizes]).tolist()))["output"]
        self._predict = bind(ca.Function("predict", [first], [output]), self._first, self.outputs[0])

    def stage(self, x, move, p):
        """One stage in a peer's own symbols. `hessian` is the damped Gauss-Newton one, in (move, x)."""
        problem, tuning, ends = self.problem, self.tuning, [self.problem.stage_size, -len(self.expanded)]
        stage, upper, shared = p[: ends[0]], p[ends[0] : ends[1]], p[ends[1] :]
        state, inputs = x[: problem.states], x[problem.states :] + move + upper
        with numpy_on_symbols():
            point = problem.point(state, inputs)
            output = problem.model(point, stage, shared)
            z, y = ca.SX.sym("z", point.numel()), ca.SX.sym("y", output.numel())
            cost, limits = problem.cost(z, y, stage, shared), problem.limits(z, y, stage, shared)
        joint, both = ca.vertcat(point, output), ca.vertcat(move, x)
        cost, limits, curvature = ca.substitute(
            [cost, ca.vertcat(*limits.values()), ca.hessian(cost, ca.vertcat(z, y))[0]], [ca.vertcat(z, y)], [joint]
        )
        penalty = ca.dot(ca.DM(tuning.move_weights), move**2)
        damping = ca.dot(ca.DM(tuning.damping), inputs**2) / 2
        slope = ca.jacobian(joint, both)
        expressions = {
            "following": ca.vertcat(problem.advance(state, inputs, output), inputs - upper),
            "output": output,
            "cost": cost + penalty,
            "limits": limits,
            "hessian": slope.T @ curvature @ slope + ca.hessian(penalty + damping, both)[0],
        }
        return dict(zip(expressions, ca.cse(list(expressions.values())), strict=True))

    def solve(self):
        start, size, states = time.thread_time(), self.problem.stage_size, self.problem.states
        self._expand()
        self.parameters[:, :size] = self.stages
        self.parameters[:, size:] = np.concatenate([self.upper, self.expanded])
        self.initial[:states], self.initial[states:] = self.state, self.previous - self.upper
        move, solved = self.step(first=not self.solve_s)
        self.solve_s.append(time.thread_time() - start)

        self.fallbacks += not solved
        self.plan[0] = self.previous + move
        self._first[:] = np.concatenate([self.initial, move, self.parameters[0]])
        self._predict()
        return Status.SOLVED

    def step(self, first):
        """Solve from `initial` with `parameters`. Returns the first move, and whether the solver was content."""
        raise NotImplementedError


def hand_over(driver, peer_class, *arguments):
    """Put a peer in place of the driver's optimizer, and start the raise again."""
    driver.drive(1)
    driver.controller.optimizer = peer_class(driver.controller.optimizer, *arguments)
    driver.start(driver.seed)
    return driver
