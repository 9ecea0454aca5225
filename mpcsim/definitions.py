"""A controller or a supervisor as data: what to build, and with which settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mpcsim.errors import InputError
from mpcsim.settings import PresetKind, locate, read_toml


class Definition(NamedTuple):
    name: str
    kind: str
    """A shipped class's name, or `file.py:Class`."""
    options: dict[str, Any]
    source: str
    """Where it came from, for messages."""

    def to_dict(self) -> dict[str, Any]:
        """The contents of a file that defines the same thing."""
        return {"kind": self.kind, **self.options}

    def files(self) -> dict[str, Path]:
        """The user's files that it reads, by the key that names each."""
        named = {key: Path(value) for key, value in self.options.items() if key.endswith("_file")}
        return named | ({"kind": Path(self.kind.rpartition(":")[0])} if ".py:" in self.kind else {})

    def moved(self, paths: Mapping[str, Path]) -> "Definition":
        """The same, with `files` at other paths."""
        kind = f"{paths['kind']}:{self.kind.rpartition(':')[2]}" if "kind" in paths else self.kind
        return self._replace(kind=kind, options=self.options | {k: str(p) for k, p in paths.items() if k != "kind"})


def read_definition(what: PresetKind, name: str | Path, scenario_name: str, overrides: Mapping[str, Any]) -> Definition:
    """Read a preset or a TOML file. Its table `[scenarios.NAME]` applies to that scenario alone."""
    path = locate(what, name)
    data = read_toml(path)
    data.pop("description", None)
    kind, tuned = data.pop("kind", None), data.pop("scenarios", {})
    if not isinstance(kind, str):
        raise InputError(f"{path}: kind is missing. `mpcsim list` names the {what}s that a file can start from.")
    if not isinstance(tuned, dict) or not all(isinstance(table, dict) for table in tuned.values()):
        raise InputError(f"{path}: scenarios should hold one table for each scenario, as in [scenarios.granite].")
    options = data | {name.casefold(): table for name, table in tuned.items()}.get(scenario_name.casefold(), {})
    for key, value in (options | dict(overrides)).items():
        if key.endswith("_file") and not isinstance(value, str | Path | None):
            raise InputError(f"{path}: {key} is {value!r:.60}. Give one file's path, in quotes.")
    # Files that a definition names lie beside it.
    options |= {key: str(path.parent / value) for key, value in options.items() if key.endswith("_file")}
    kind = str(path.parent / kind) if ".py:" in kind else kind
    return Definition(path.stem, kind, options | dict(overrides), str(name))
