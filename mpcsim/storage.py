"""Atomic writes, content keys and the cache folder."""

import hashlib
import itertools
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from mpcsim.errors import InputError

_OR_OVERWRITE = "or ask to overwrite (--force; overwrite=True in Python)"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft path to write a file or a folder to; it becomes `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        draft.unlink(missing_ok=True)


def free_path(path: Path) -> Path:
    """`path`, or the first of `path-2`, `path-3`... that does not exist."""
    candidates = (path.with_name(f"{path.name}-{n}") if n > 1 else path for n in itertools.count(1))
    return next(candidate for candidate in candidates if not candidate.exists())


def check_file(path: Path, overwrite: bool) -> None:
    """Refuse, before any time is spent, a place where saving would fail or would replace something."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if path.exists() and not overwrite:
        raise InputError(f"{path} already exists. Name another file, {_OR_OVERWRITE}.")


def check_folder(folder: Path, names: Iterable[str], overwrite: bool) -> None:
    """The same, for a folder in which these names are to be written."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder.")
    if (taken := [name for name in names if (folder / name).exists()]) and not overwrite:
        raise InputError(f"{folder} already holds {taken[0]}. Name another folder, {_OR_OVERWRITE}.")


def check_format(path: Path, found: int, latest: int) -> None:
    if found > latest:
        raise InputError(f"{path} was saved by a later mpcsim (format {found}). Upgrade mpcsim.")


def file_name(text: str) -> str:
    """A user's name for something, made safe as part of a path."""
    return re.sub(r"[^\w]+", "-", text).strip("-")[:60] or "unnamed"


def write_text(path: Path, text: str) -> None:
    """Write a UTF-8 file atomically."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def content_key(*parts: object) -> str:
    """A short digest of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def source_key(*subpackages: str) -> str:
    """A digest of the named subpackages' code, so that cached results die with the code that made them."""
    digest = hashlib.sha256()
    for name in subpackages:
        for file in sorted((Path(__file__).parent / name).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:20]


def cache_dir() -> Path:
    """Where compiled code and trained monitors are kept. It is always safe to delete."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("MPCSIM_CACHE") or home / "mpcsim")
