"""Finished runs on disk, each under a key made from everything that decides it."""

import ast
import contextlib
import hashlib
import importlib.metadata
import json
import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from mpcsim.definitions import Definition
from mpcsim.storage import content_key, write_text
from mpcsim.study.job import File, Parcel, Result

FORMAT = 1
_LIBRARIES = ("numpy", "scipy", "numba", "casadi", "scikit-learn", "pywavelets", "gymnasium")


@cache
def library_versions() -> dict[str, str]:
    return {name: importlib.metadata.version(name) for name in _LIBRARIES}


def cell_key(parcel: Parcel) -> str:
    """A digest of all that decides a run but its seed. A scenario holds its geology table's values."""
    job = parcel.job
    roles = map(_by_content, (job.controller, job.supervisor), parcel.files)
    return content_key(FORMAT, parcel.code, library_versions(), job.scenario.to_dict(), *roles)


def _by_content(definition: Definition, files: dict[str, File]) -> Any:
    """Where a file lies decides nothing; what it holds does."""
    settings = definition.moved({key: Path(file.digest) for key, file in files.items()}).to_dict()
    imported: dict[Path, str] = {}
    if "kind" in files:
        _digest_imports(files["kind"].path, imported)
    return json.dumps(settings, sort_keys=True, default=repr), sorted(imported.values())


def _digest_imports(file: Path, digests: dict[Path, str]) -> None:
    """Add the user's own modules that a file imports, at any remove. Nothing is run."""
    names: set[str] = set()
    with contextlib.suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.add(node.module.partition(".")[0])
    for name in sorted(names - sys.stdlib_module_names - {"mpcsim"}):
        if (spec := PathFinder.find_spec(name, [str(file.parent), *sys.path])) is None:
            continue
        for place in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
            if {"site-packages", "dist-packages"} & set(place.parts):
                continue
            for source in sorted(place.rglob("*.py")) if place.is_dir() else [place]:
                if source not in digests:
                    digests[source] = hashlib.sha256(source.read_bytes()).hexdigest()
                    _digest_imports(source, digests)


class Store:
    """A JSON file for each run, in a folder for each cell."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def save(self, key: str, seed: int, result: Result) -> None:
        write_text(self._folder / key / f"{seed}.json", json.dumps({"format": FORMAT} | result._asdict()))

    def load(self, key: str, seed: int) -> Result | None:
        """The stored run, or None if it is missing or damaged."""
        try:
            stored = json.loads((self._folder / key / f"{seed}.json").read_bytes())
            return Result(**{name: stored[name] for name in Result._fields})
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
