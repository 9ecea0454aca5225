"""Trained models on disk: arrays and JSON in one `.npz` file, never a pickle."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.storage import atomic, check_format

_DAMAGE = (OSError, EOFError, LookupError, TypeError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)


def write_archive(path: Path, about: Mapping[str, Any], parts: Mapping[str, Mapping[str, Floats]]) -> None:
    arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, about=json.dumps(about), **arrays)


@contextmanager
def read_archive(
    path: Path, latest_format: int, if_missing: str, if_damaged: str
) -> Iterator[tuple[dict[str, Any], dict[str, dict[str, Floats]]]]:
    """Yield what `write_archive` was given. A failure to make sense of it in the block counts as damage too."""
    try:
        parts: dict[str, dict[str, Floats]] = {}
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            about = json.loads(stored["about"].item())
            check_format(path, about["format"], latest_format)
            for key in stored.keys() - {"about"}:
                part, _, name = key.partition(".")
                parts.setdefault(part, {})[name] = stored[key]
        yield about, parts
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. {if_missing}") from None
    except InputError:
        raise
    except _DAMAGE:
        raise InputError(f"{path} is damaged, or {if_damaged}") from None
