"""Numba compilation with one cache policy."""

import contextlib
import math
import pickle
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

from mpcsim.storage import cache_dir, source_key

F = TypeVar("F", bound=Callable[..., Any])

# NaN and infinity keep their meaning; only the order of sums is left to the compiler.
_OPTIONS = {"fastmath": {"reassoc", "contract", "arcp", "nsz"}, "error_model": "numpy"}

# Compiled code in a subpackage inlines code from these others.
_INLINES = {"env": ("plant",), "control": ("plant", "env", "learning"), "supervisor": ("plant", "control", "learning")}


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, except that a damaged file or a full disk costs only the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
            super().save_overload(sig, data)


def compiled(function: F) -> F:
    """Compile on first call, and keep the result in the cache folder.

    Numba notices edits only to a function's own file, so the folder is keyed by all the code that it may inline.
    """
    subpackage = function.__module__.split(".")[1]
    dispatcher, users_folder = numba.njit(**_OPTIONS)(function), numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_dir() / "numba" / source_key(subpackage, *_INLINES.get(subpackage, ())))
    try:
        with contextlib.suppress(RuntimeError):  # no folder can be written to
            dispatcher._cache = _Cache(function)
    finally:
        numba.config.CACHE_DIR = users_folder
    return cast(F, dispatcher)


def jitable(function: F) -> F:
    """Leave a function as plain Python, and let compiled code call it too."""
    # Unless inlined, it is rounded one way in the process that compiles it, and another when read from the cache.
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


@jitable
def finite(value: Any) -> bool:
    """Numba's `isfinite` tests `value - value`, which the compiler may reorder to zero."""
    return bool(abs(value) < math.inf)
