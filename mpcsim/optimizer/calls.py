"""Building CasADi functions from NumPy code, and calling them without overhead."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import casadi as ca

from mpcsim.arrays import Floats


@contextmanager
def numpy_on_symbols() -> Iterator[None]:
    """Let NumPy functions take CasADi symbols without a warning, and put the user's mode back afterwards."""
    users_mode = ca.GlobalOptions.getNumpyMode()
    ca.GlobalOptions.setNumpyMode(-1)
    try:
        yield
    finally:
        ca.GlobalOptions.setNumpyMode(users_mode)


def bind(function: ca.Function, arguments: Floats, results: Floats) -> Callable[[], None]:
    """A call of a one-input, one-output function that reads `arguments` and fills `results` in place."""
    buffer, trigger = function.buffer()
    buffer.set_arg(0, arguments.data)
    buffer.set_res(0, results.data)
    trigger.keeps_alive = buffer, arguments, results
    return trigger  # type: ignore[no-any-return]
