"""A CasADi function as machine code, from the C that CasADi generates for it."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from pathlib import Path

import casadi as ca

from mpcsim.errors import InputError
from mpcsim.storage import atomic, cache_dir, content_key

# CasADi's wheel ships the QP solver, DAQP, with its headers. Each thread that is in it at one time needs a slot.
_CASADI = Path(ca.__file__).parent
_FLAGS = (
    *("-O3", "-fno-math-errno", "-fno-semantic-interposition", "-fPIC", "-shared", "-pthread"),
    *("-DCASADI_MAX_NUM_THREADS=256", f"-I{_CASADI / 'include'}", f"-L{_CASADI}", f"-Wl,-rpath,{_CASADI}"),
    *("-ldaqp", "-lm"),
)


def compile_cached(function: ca.Function) -> ca.Function:
    key = content_key(function.serialize(), ca.__version__, platform.system(), platform.machine(), _FLAGS)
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
        source.generate(f"{folder}/")
        try:
            command = [*shlex.split(compiler), "step.c", *_FLAGS, "-o", "step.so"]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            return Path(folder, "step.so").read_bytes()
        except (OSError, ValueError, subprocess.CalledProcessError):
            raise InputError(
                f"compile = true needs a C compiler, and {compiler!r} did not work. Set CC, or set compile = false."
            ) from None
