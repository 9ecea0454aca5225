"""What the optimizer needs to know about a control problem."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from casadi import SX, Function, jacobian, vertcat


class Problem(ABC):
    """One stage of a receding-horizon problem, in CasADi symbols.

    The model is evaluated at a `point` made from the state and the input. Its output feeds the next state, the cost
    and the limits. `stage` holds numbers that change along the horizon, and `shared` those that do not, such as learned
    weights. Both may change between solves at no cost. A problem must be hashable, and equal ones share a solver.
    """

    states: int
    inputs: int
    stage_size: int = 0
    shared_size: int = 0

    def expand(self, shared: SX) -> SX:
        """Work on `shared` that every stage would repeat. The methods below get the result in its place."""
        return shared

    def point(self, state: SX, inputs: SX) -> SX:
        return vertcat(state, inputs)

    @abstractmethod
    def model(self, point: SX, stage: SX, shared: SX) -> SX:
        """The nonlinear part. Its curvature is left out of the Gauss-Newton Hessian."""

    def linearise(self, points: SX, stages: SX, shared: SX) -> tuple[SX, SX]:
        """The model's outputs at several points, one a column, and its Jacobians there, side by side.

        Where `advance` ignores the output, the whole horizon comes at once. Override this to make use of that.
        """
        point, stage, known = SX.sym("z", points.size1()), SX.sym("s", stages.size1()), SX.sym("p", shared.size1())
        output = self.model(point, stage, known)
        one = Function("model", [point, stage, known], [output, jacobian(output, point)], {"cse": True})
        return one(points, stages, shared)  # type: ignore[no-any-return]

    @abstractmethod
    def advance(self, state: SX, inputs: SX, output: SX) -> SX:
        """The next state."""

    @abstractmethod
    def cost(self, point: SX, output: SX, stage: SX, shared: SX) -> SX:
        """The stage's cost, which must be convex in `point` and `output`."""

    def limits(self, point: SX, output: SX, stage: SX, shared: SX) -> dict[str, SX]:
        """Soft limits by name, each met where it is at most zero. They are imposed at the end of each block."""
        return {}


@dataclass(frozen=True)
class Tuning:
    """The shape and weights of the horizon. The cost is the mean over its stages."""

    blocks: tuple[int, ...]
    """How many stages each input is held for. Their sum is the horizon."""
    move_weights: tuple[float, ...]
    """For each input, the weight on its squared change."""
    damping: tuple[float, ...]
    """For each input, a Levenberg term that stands in for the model's curvature. It does not move the optimum."""
    limit_weight: float = 100.0
    """The price of a unit of each limit's largest excess."""
    solver: Literal["gauss-newton", "ipopt"] = "gauss-newton"
    compile: bool = False
    """Turn the Gauss-Newton step into machine code. It has no effect on IPOPT."""

    @property
    def horizon(self) -> int:
        return sum(self.blocks)


def growing_blocks(horizon: int, count: int) -> tuple[int, ...]:
    """Split a horizon into at most `count` blocks that lengthen towards its end, the first one stage long."""
    count = min(count, horizon)
    if count == 1:
        return (horizon,)
    ends = [1 + i + round((horizon - count) * (i / (count - 1)) ** 2.5) for i in range(count)]
    return tuple(end - start for start, end in zip([0, *ends], ends, strict=False))
