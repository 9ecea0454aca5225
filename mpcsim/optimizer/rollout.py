"""A Problem rolled out over its horizon by single shooting, with its Gauss-Newton derivatives."""

from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import casadi as ca

from mpcsim.optimizer.batching import across_columns
from mpcsim.optimizer.problem import Problem, Tuning


class Rollout:
    """The summed `cost`, every stage's `outputs`, and the limits' `excess` at each block's end, as functions of a plan.

    `gradient` and `excess_slope` are exact. In `hessian`, the curvature at a block's end serves for the whole block:
    that saves a third of the work, and does not move the optimum.
    """

    def __init__(self, problem: Problem, tuning: Tuning, given: dict[str, ca.SX]) -> None:
        self._shared = problem.expand(given["shared"])
        self._stages = ca.reshape(given["stages"], problem.stage_size, tuning.horizon)
        # The reference differentiates the model itself, so that it checks any shortcut.
        self._linearise = partial(Problem.linearise, problem) if tuning.solver == "ipopt" else problem.linearise
        self._trace(problem)

        points, chains, outputs, slopes = zip(*self._walk(problem, tuning, given), strict=True)
        columns = [ca.horzcat(*map(ca.vec, part)) for part in (points, outputs, slopes)]
        self.outputs = ca.vec(columns[1])
        self.cost = ca.sum2(self._cost(*columns, self._stages, self._shared))
        gradients = across_columns(self._gradient, *columns, self._stages, self._shared)
        self.gradient = ca.vertcat(*chains).T @ ca.vec(gradients)

        hessians, excesses, excess_slopes = [], [], []
        for length, end in zip(tuning.blocks, accumulate(tuning.blocks), strict=True):
            last = [column[:, end - 1] for column in (*columns, self._stages)]
            curvature, excess, excess_slope = self._block_end(*last, self._shared)
            hessians.append(_through(chains[end - length : end], curvature))
            excesses.append(excess)
            excess_slopes.append(excess_slope @ chains[end - 1])
        self.hessian = ca.triu2symm(ca.triu(sum(hessians)))
        self.excess, self.excess_slope = ca.vertcat(*excesses), ca.vertcat(*excess_slopes)

    def _trace(self, problem: Problem) -> None:
        """Each part of a stage as a function, so that it is differentiated once."""
        state, inputs = ca.SX.sym("x", problem.states), ca.SX.sym("u", problem.inputs)
        stage, shared = ca.SX.sym("s", problem.stage_size), ca.SX.sym("p", self._shared.numel())
        both, place = ca.vertcat(state, inputs), problem.point(state, inputs)
        self._point = ca.Function("point", [state, inputs], [place, ca.jacobian(place, both)])

        point = ca.SX.sym("z", place.numel())
        output = ca.SX.sym("y", problem.model(point, stage, shared).numel())
        following = problem.advance(state, inputs, output)
        slopes = [ca.jacobian(following, both), ca.jacobian(following, output)]
        self._advance = ca.Function("advance", [state, inputs, output], [following, *slopes])
        self._feeds_back = slopes[1].nnz() > 0

        joint = ca.vertcat(point, output)
        slope = ca.SX.sym("J", output.numel(), point.numel())
        lift = ca.vertcat(ca.SX.eye(point.numel()), slope)
        cost, limits = problem.cost(point, output, stage, shared), problem.limits(point, output, stage, shared)
        cost, excess = ca.cse([cost, ca.vertcat(ca.SX(0, 1), *limits.values())])
        hessian, gradient = ca.hessian(cost, joint)
        symbols = [point, output, ca.vec(slope), stage, shared]
        at_end = [lift.T @ hessian @ lift, excess, ca.jacobian(excess, joint) @ lift]
        self._cost = ca.Function("cost", symbols, [cost])
        self._gradient = _simplified(ca.Function("gradient", symbols, [ca.densify(lift.T @ gradient)]))
        self._block_end = _simplified(ca.Function("block_end", symbols, at_end))
        self.limit_names = tuple(limits)

    def _walk(self, problem: Problem, tuning: Tuning, given: dict[str, ca.SX]) -> Iterator[tuple[ca.SX, ...]]:
        """For each stage: its point, the point's slope in the plan, its output, and the output's slope in the point."""
        plan, width = given["plan"], problem.inputs
        state, sensitivity, output = given["state"], ca.SX(problem.states, plan.numel()), 0
        held = [slice(b * width, (b + 1) * width) for b, length in enumerate(tuning.blocks) for _ in range(length)]
        points, chains = [], []
        for k, block in enumerate(held):
            to_both = ca.vertcat(sensitivity, ca.SX.eye(plan.numel())[block, :])
            point, point_slope = self._point(state, plan[block])
            points.append(point)
            chains.append(_pruned(point_slope @ to_both))
            if self._feeds_back:
                output, slope = self._linearise(point, self._stages[:, k], self._shared)
                yield point, chains[k], output, slope
            state, direct, through_output = self._advance(state, plan[block], output)
            sensitivity = _pruned(direct @ to_both + (through_output @ slope @ chains[k] if self._feeds_back else 0))
        if not self._feeds_back:
            outputs, slopes = self._linearise(ca.horzcat(*points), self._stages, self._shared)
            yield from zip(points, chains, ca.horzsplit(outputs), ca.horzsplit_n(slopes, len(held)), strict=True)


def _simplified(function: ca.Function) -> ca.Function:
    return function.transform({"empty_inputs": False})


def _pruned(sensitivity: ca.SX) -> ca.SX:
    """Drop zeros, and constant sensitivities that have died away, as those through a linear lag soon do."""
    return ca.sparsify(sensitivity, 1e-9 if sensitivity.is_constant() else 0.0)


def _through(chains: tuple[ca.SX, ...], curvature: ca.SX) -> ca.SX:
    """The sum of `chain.T @ curvature @ chain`. Where the chains are constants, they are summed beforehand."""
    if not all(chain.is_constant() for chain in chains):
        return sum(chain.T @ (curvature @ chain) for chain in chains)
    summed = _pruned(sum(ca.kron(chain.T, chain.T) for chain in chains))
    return ca.reshape(summed @ ca.vec(curvature), chains[0].size2(), -1)
