"""The receding horizon: a warm start from the last plan, and what to do when a solve fails."""

from bisect import bisect_right
from enum import IntEnum
from itertools import accumulate
from typing import Any

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.optimizer.calls import bind
from mpcsim.optimizer.problem import Problem, Tuning
from mpcsim.optimizer.solvers import build
from mpcsim.optimizer.transcription import argument_shapes, split

_COLD_ITERATIONS = 10
_ACTIVE_PRICE = 1e-5


class Status(IntEnum):
    """Where a plan came from. All but the first count as fallbacks."""

    SOLVED = 0
    COLD_RETRY = 1
    LAST_PLAN = 2
    SAFE_INPUT = 3


class Optimizer:
    """Write the present into the arrays below, call `solve`, and apply `plan[0]`.

    In: `state`, `previous` (the input last applied), `bounds` (rows `lower` and `upper`), `max_move`,
    `shared`, `stages`, and `safe` (the input of last resort).
    Out: `plan` (blocks, inputs), `outputs` (horizon, outputs), and for each of `limit_names`
    its `excess` and its shadow `prices`. With Gauss-Newton, `outputs` are those of the plan that the step began from.
    """

    def __init__(self, problem: Problem, tuning: Tuning) -> None:
        self.problem, self.tuning = problem, tuning
        self._connect()
        self.safe = np.zeros(problem.inputs)
        self.reset()

    def _connect(self) -> None:
        solver = build(self.problem, self.tuning)
        self.limit_names = solver.limit_names
        self._arguments, self._results = np.zeros(solver.function.nnz_in(0)), np.zeros(solver.function.nnz_out(0))
        self._call = bind(solver.function, self._arguments, self._results)
        given = _views(self._arguments, argument_shapes(self.problem, self.tuning))
        self.plan, self.state, self.previous, self.bounds, self.max_move, self.shared, self.stages = given
        self.lower, self.upper = self.bounds
        _, self._new_plan, self.excess, self.prices, self.outputs = _views(self._results, solver.result_shapes)

    def reset(self) -> None:
        """Forget all but `safe`, bounds included. The next solve starts from `previous`, and iterates."""
        self._arguments[:] = self._results[:] = 0.0
        self.lower[:], self.upper[:], self.max_move[:] = -np.inf, np.inf, np.inf
        self.fallbacks = 0
        self._age: int | None = None  # stages since `plan` was solved for

    def solve(self) -> Status:
        if self._age is not None and self._iterate():
            self._age = 0
            return Status.SOLVED
        last_plan = self.plan.copy()
        if self._age is None and self._restart(self.previous):
            return Status.SOLVED

        self.fallbacks += 1
        if self._restart(self.safe):
            return Status.COLD_RETRY
        self._results[:] = 0.0
        self._age = self.tuning.horizon if self._age is None else self._age + 1
        if self._age >= self.tuning.horizon:
            self.plan[:], status = self.safe, Status.SAFE_INPUT
        else:
            self.plan[:], status = last_plan, Status.LAST_PLAN
            # Once a block's stages have gone by, the next one takes its place.
            self.plan[0] = last_plan[bisect_right(list(accumulate(self.tuning.blocks)), self._age)]
        # The bounds may have moved since. These pass over a bound that is NaN.
        self.plan[:] = np.fmin(np.fmax(self.plan, self.lower), self.upper)
        return status

    def _restart(self, inputs: Floats) -> bool:
        self.plan[:] = inputs
        if solved := all(self._iterate() for _ in range(_COLD_ITERATIONS)):
            self._age = 0
        return solved

    def _iterate(self) -> bool:
        self._results[0] = 0.0  # a solver that gives up writes nothing
        self._call()
        if self._results[0]:
            self.plan[...] = self._new_plan
            return True
        return False

    def binding(self) -> tuple[str, float]:
        """The limit that costs most, and by how much the plan exceeds it; or `("", 0)`."""
        prices = self.prices.tolist()
        dearest = max(prices, default=0.0)
        if dearest < _ACTIVE_PRICE:
            return "", 0.0
        return self.limit_names[prices.index(dearest)], float(self.excess[prices.index(dearest)])

    def __getstate__(self) -> dict[str, Any]:
        kept = ("problem", "tuning", "safe", "fallbacks", "_age", "_arguments", "_results")
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()
        self._arguments[:], self._results[:] = state["_arguments"], state["_results"]


def _views(vector: Floats, shapes: dict[str, tuple[int, ...]]) -> list[Floats]:
    return [part.reshape(shapes[name]) for name, part in split(vector, shapes).items()]
