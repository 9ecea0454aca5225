"""A Problem rolled out over its horizon by single shooting, with its Gauss-Newton derivatives."""

import math
from itertools import accumulate
from typing import Any

import casadi as ca

from mpcsim.optimizer.problem import Problem, Tuning


def split(vector: Any, shapes: dict[str, tuple[int, ...]]) -> dict[str, Any]:
    """Cut a flat array or symbol into named parts."""
    ends = list(accumulate(map(math.prod, shapes.values())))
    return {name: vector[start:end] for name, start, end in zip(shapes, [0, *ends], ends, strict=False)}


def argument_shapes(problem: Problem, tuning: Tuning) -> dict[str, tuple[int, ...]]:
    """The layout of a solver's one input vector."""
    return {
        "plan": (len(tuning.blocks), problem.inputs),
        "state": (problem.states,),
        "previous": (problem.inputs,),
        "bounds": (2, problem.inputs),
        "max_move": (problem.inputs,),
        "shared": (problem.shared_size,),
        "stages": (tuning.horizon, problem.stage_size),
    }


def _stage_function(problem: Problem, shared_size: int) -> tuple[ca.Function, tuple[str, ...]]:
    """One stage's values, and its derivatives with respect to the point, so that the model is differentiated once."""
    state, inputs = ca.SX.sym("x", problem.states), ca.SX.sym("u", problem.inputs)
    stage, shared = ca.SX.sym("s", problem.stage_size), ca.SX.sym("p", shared_size)
    both = ca.vertcat(state, inputs)
    point_value = problem.point(state, inputs)
    point = ca.SX.sym("z", point_value.numel())
    output_value = problem.model(point, stage, shared)
    output = ca.SX.sym("y", output_value.numel())
    slope = ca.SX.sym("J", output.numel(), point.numel())

    joint, lift = ca.vertcat(point, output), ca.vertcat(ca.SX.eye(point.numel()), slope)
    cost, limits = problem.cost(point, output, stage, shared), problem.limits(point, output, stage, shared)
    excess, following = ca.vertcat(ca.SX(0, 1), *limits.values()), problem.advance(state, inputs, output)
    hessian, gradient = ca.hessian(cost, joint)
    point_slope = ca.jacobian(point_value, both)
    values = [
        following,
        output,
        cost,
        excess,
        point_slope,
        ca.jacobian(following, both) + ca.jacobian(following, output) @ slope @ point_slope,
        lift.T @ gradient,
        lift.T @ hessian @ lift,
        ca.jacobian(excess, joint) @ lift,
    ]
    values = ca.substitute(values, [output, slope], [output_value, ca.densify(ca.jacobian(output_value, point))])
    values = ca.substitute(values, [point], [point_value])
    return ca.Function("stage", [state, inputs, stage, shared], ca.cse(values)), tuple(limits)


class Transcription:
    """The nonlinear program in the variables (plan, one slack for each limit), and its quadratic model there."""

    def __init__(self, problem: Problem, tuning: Tuning) -> None:
        shapes = argument_shapes(problem, tuning)
        self.arguments = ca.SX.sym("a", sum(map(math.prod, shapes.values())))
        self._parts = split(self.arguments, shapes)
        self.plan = self._parts["plan"]
        self._shared = problem.expand(self._parts["shared"])
        stage, self.limit_names = _stage_function(problem, self._shared.numel())
        self.slack = ca.SX.sym("slack", len(self.limit_names))
        self._roll_out(problem, tuning, stage)
        self._add_moves(problem, tuning)

    def _roll_out(self, problem: Problem, tuning: Tuning, stage: ca.Function) -> None:
        size, width = self.plan.numel(), problem.inputs
        state, sensitivity = self._parts["state"], ca.SX(problem.states, size)
        table = ca.reshape(self._parts["stages"], problem.stage_size, tuning.horizon)
        stages = (table[:, k] for k in range(tuning.horizon))
        self.cost, self.gradient, hessian = ca.SX(0), ca.SX(size, 1), ca.SX(size, size)
        outputs, excesses, excess_slopes = [], [], []
        for block, length in enumerate(tuning.blocks):
            held = slice(block * width, (block + 1) * width)
            for _ in range(length):
                chain = ca.vertcat(sensitivity, ca.SX.eye(size)[held, :])
                state, output, cost, excess, point_slope, state_slope, gradient, curvature, excess_slope = stage(
                    state, self.plan[held], next(stages), self._shared
                )
                to_point, sensitivity = _pruned(point_slope @ chain), _pruned(state_slope @ chain)
                self.cost += cost
                self.gradient += to_point.T @ gradient
                hessian += to_point.T @ (curvature @ to_point)
                outputs.append(output)
            excesses.append(excess)
            excess_slopes.append(excess_slope @ to_point)
        self.hessian = ca.triu2symm(ca.triu(hessian))
        self.outputs = ca.vertcat(*outputs)
        self.excess, self.excess_slope = ca.vertcat(*excesses), ca.vertcat(*excess_slopes)

    def _add_moves(self, problem: Problem, tuning: Tuning) -> None:
        parts, count, width = self._parts, len(tuning.blocks), problem.inputs
        least, most = parts["bounds"][:width], parts["bounds"][width:]
        previous = ca.fmin(ca.fmax(parts["previous"], least), most)
        moves = self.plan - ca.vertcat(previous, self.plan)[: count * width]
        penalty = ca.dot(ca.repmat(ca.DM(tuning.move_weights), count), moves**2)
        curvature, gradient = ca.hessian(penalty, self.plan)
        damping = ca.diag(ca.kron(ca.DM(tuning.blocks), ca.DM(tuning.damping)))
        slacks, weight = self.slack.numel(), tuning.limit_weight

        self.cost = (self.cost + penalty) / tuning.horizon + weight * ca.sum1(self.slack + self.slack**2 / 2)
        self.gradient = ca.vertcat((self.gradient + gradient) / tuning.horizon, weight * ca.DM.ones(slacks))
        self.hessian = ca.diagcat((self.hessian + curvature + damping) / tuning.horizon, weight * ca.SX.eye(slacks))

        # The first move is a bound, and the later ones are rows.
        later = slice(width, count * width)
        max_moves = ca.repmat(parts["max_move"], count)[later, 0]
        self.rows = ca.vertcat(self.excess - ca.repmat(self.slack, count), moves[later, 0])
        self.row_slope = ca.jacobian(ca.vertcat(-ca.repmat(self.slack, count), moves[later, 0]), self.variables)
        self.row_slope[: count * slacks, : count * width] = self.excess_slope
        self.row_lower = ca.vertcat(-ca.DM.inf(count * slacks), -max_moves)
        self.row_upper = ca.vertcat(ca.DM.zeros(count * slacks), max_moves)
        lower, upper = ca.repmat(least, count), ca.repmat(most, count)
        lower[:width] = ca.fmax(least, previous - parts["max_move"])
        upper[:width] = ca.fmin(most, previous + parts["max_move"])
        self.lower, self.upper = ca.vertcat(lower, ca.DM.zeros(slacks)), ca.vertcat(upper, ca.DM.inf(slacks))

    @property
    def variables(self) -> ca.SX:
        return ca.vertcat(self.plan, self.slack)


def _pruned(sensitivity: ca.SX) -> ca.SX:
    """Drop constant sensitivities that have died away, as those through a linear lag soon do."""
    return ca.sparsify(sensitivity, 1e-9) if sensitivity.is_constant() else sensitivity
