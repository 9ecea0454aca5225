"""Building CasADi functions from NumPy code, compiling them, and calling them without overhead."""

import os
import platform
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import casadi as ca

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.storage import atomic, cache_dir, content_key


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


def compile_cached(function: ca.Function) -> ca.Function:
    """The same function as machine code, from the C that CasADi generates for it."""
    key = content_key(function.serialize(), ca.__version__, platform.machine())
    library = cache_dir() / "casadi" / f"{key}.so"
    if library.exists():
        try:
            return ca.external(function.name(), str(library))
        except RuntimeError:
            pass  # a damaged file is built again
    with tempfile.TemporaryDirectory() as folder, atomic(library) as draft:
        source = ca.CodeGenerator("step.c")
        source.add(function)
        compiler = os.environ.get("CC", "cc")
        command = [compiler, "-O1", "-fno-math-errno", "-fPIC", "-shared", source.generate(f"{Path(folder)}/"), "-lm"]
        try:
            subprocess.run([*command, "-o", str(draft)], check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            raise InputError(
                f"compile = true needs a C compiler, and {compiler!r} did not run. Set CC, or set compile = false."
            ) from None
    return ca.external(function.name(), str(library))
