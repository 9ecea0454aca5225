"""A CasADi function as machine code, from the C that CasADi generates for it."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from pathlib import Path

import casadi as ca
from numba.core.codegen import get_host_cpu_features

from mpcsim.errors import InputError
from mpcsim.storage import atomic, cache_dir, content_key

# CasADi's wheel ships the QP solver, DAQP, with its headers. Each thread that is in it at one time needs a slot.
_CASADI = Path(ca.__file__).parent
_FLAGS = (
    *("-O3", "-march=native", "-fno-semantic-interposition", "-fPIC", "-shared", "-pthread"),
    # The parts of -ffast-math that keep the tests for NaN. The macro has glibc offer its vector exponential.
    *("-fno-math-errno", "-fno-trapping-math", "-fassociative-math", "-fno-signed-zeros", "-D__FAST_MATH__"),
    *("-DCASADI_MAX_NUM_THREADS=256", f"-I{_CASADI / 'include'}", f"-L{_CASADI}", f"-Wl,-rpath,{_CASADI}"),
    *("-ldaqp", "-lm"),
)
# A matrix product never writes over its factors. Told so, the compiler keeps its sums in vector registers.
_UNALIASED = ("casadi_real* z, casadi_int tr)", "casadi_real* __restrict z, casadi_int tr)")


def compile_cached(function: ca.Function) -> ca.Function:
    processor = get_host_cpu_features()  # machines of several kinds may share one cache folder
    key = content_key(function.serialize(), ca.__version__, platform.system(), processor, _FLAGS, _UNALIASED)
    folder = cache_dir() / "casadi" / key
    # Loading a truncated library kills the process, so each is named by its digest, and checked first.
    library = next((file for file in folder.glob("*.so") if file.name == _name(file.read_bytes())), None)
    if library is None:
        code = _compile(function)
        library = folder / _name(code)
        with atomic(library) as draft:
            draft.write_bytes(code)
    return ca.external(function.name(), str(library))


def _name(code: bytes) -> str:
    return f"{hashlib.sha256(code).hexdigest()[:20]}.so"


def _compile(function: ca.Function) -> bytes:
    compiler, source = os.environ.get("CC") or "cc", ca.CodeGenerator("step.c", {"thread_safe": True})
    source.add(function)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "step.c").write_text(source.dump().replace(*_UNALIASED), encoding="utf-8")
        try:
            command = [*shlex.split(compiler), "step.c", *_FLAGS, "-o", "step.so"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            return Path(folder, "step.so").read_bytes()
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise InputError(
                f"compile = true needs a C compiler, and {compiler!r} did not work. Set CC, or set compile = false."
            ) from None
