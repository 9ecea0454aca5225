"""The nonlinear program of a horizon: its cost, rows and bounds, and the layout of its numbers."""

import math
from itertools import accumulate
from typing import Any

import casadi as ca

from mpcsim.optimizer.problem import Problem, Tuning
from mpcsim.optimizer.rollout import Rollout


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


class Transcription:
    """The nonlinear program in the variables (plan, one slack for each limit), and its quadratic model there."""

    def __init__(self, problem: Problem, tuning: Tuning) -> None:
        shapes = argument_shapes(problem, tuning)
        self.arguments = ca.SX.sym("a", sum(map(math.prod, shapes.values())))
        parts = split(self.arguments, shapes)
        rollout = Rollout(problem, tuning, parts)
        self.plan, self.outputs, self.limit_names = parts["plan"], rollout.outputs, rollout.limit_names
        self.slack = ca.SX.sym("slack", len(self.limit_names))

        count, width = len(tuning.blocks), problem.inputs
        least, most = parts["bounds"][:width], parts["bounds"][width:]
        previous = ca.fmin(ca.fmax(parts["previous"], least), most)
        moves = self.plan - ca.vertcat(previous, self.plan)[: count * width]
        penalty = ca.dot(ca.repmat(ca.DM(tuning.move_weights), count), moves**2)
        curvature, gradient = ca.hessian(penalty, self.plan)
        damping = ca.diag(ca.kron(ca.DM(tuning.blocks), ca.DM(tuning.damping)))
        slacks, weight = self.slack.numel(), tuning.limit_weight

        self.cost = (rollout.cost + penalty) / tuning.horizon + weight * ca.sum1(self.slack + self.slack**2 / 2)
        self.gradient = ca.vertcat((rollout.gradient + gradient) / tuning.horizon, weight * ca.DM.ones(slacks))
        self.hessian = ca.diagcat((rollout.hessian + curvature + damping) / tuning.horizon, weight * ca.SX.eye(slacks))

        # The first move is a bound, and the later ones are rows.
        later = slice(width, count * width)
        max_moves = ca.repmat(parts["max_move"], count)[later, 0]
        self.rows = ca.vertcat(rollout.excess - ca.repmat(self.slack, count), moves[later, 0])
        self.row_slope = ca.jacobian(ca.vertcat(-ca.repmat(self.slack, count), moves[later, 0]), self.variables)
        self.row_slope[: count * slacks, : count * width] = rollout.excess_slope
        self.row_lower = ca.vertcat(-ca.DM.inf(count * slacks), -max_moves)
        self.row_upper = ca.vertcat(ca.DM.zeros(count * slacks), max_moves)
        lower, upper = ca.repmat(least, count), ca.repmat(most, count)
        lower[:width] = ca.fmax(least, previous - parts["max_move"])
        upper[:width] = ca.fmin(most, previous + parts["max_move"])
        self.lower, self.upper = ca.vertcat(lower, ca.DM.zeros(slacks)), ca.vertcat(upper, ca.DM.inf(slacks))

    @property
    def variables(self) -> ca.SX:
        return ca.vertcat(self.plan, self.slack)
