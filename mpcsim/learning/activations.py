"""The hidden layer's activations (Eq. 2–4, and tanh), for NumPy, compiled code and CasADi symbols alike."""

from typing import Literal, get_args

import numpy as np

from mpcsim.arrays import Value
from mpcsim.jit import jitable

Activation = Literal["tanh", "sigmoid", "sine", "tan"]
ACTIVATIONS: tuple[str, ...] = get_args(Activation)


@jitable
def activate(kind: int, x: Value) -> Value:
    """Apply `ACTIVATIONS[kind]`."""
    if kind == 0:
        return np.tanh(x)
    if kind == 1:
        return 0.5 + 0.5 * np.tanh(0.5 * x)
    if kind == 2:
        return np.sin(x)
    return np.tan(x)
