"""A receding-horizon solver on CasADi. It knows nothing of rock."""

from mpcsim.optimizer.horizon import Optimizer, Status
from mpcsim.optimizer.problem import Problem, Tuning, growing_blocks

__all__ = ["Optimizer", "Problem", "Status", "Tuning", "growing_blocks"]
