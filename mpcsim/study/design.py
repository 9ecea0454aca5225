"""From a study file to its cells: every combination of scenario, controller and supervisor, checked."""

import inspect
import json
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from mpcsim.control.loading import controller_class, define_controller
from mpcsim.definitions import Definition
from mpcsim.errors import InputError, suggestion
from mpcsim.scenario import Scenario, load_scenario
from mpcsim.scenario.loading import beside
from mpcsim.settings import PresetKind, locate, owner_of, presets, read_toml
from mpcsim.study.declaration import MAX_RUNS, Declaration, Entry
from mpcsim.supervisor.loading import KINDS, define_supervisor

StudyLike: TypeAlias = str | Path | Mapping[str, Any]

MAX_CELLS = 5000


class Cell(NamedTuple):
    """What is run once for each seed."""

    scenario: Scenario
    controller: Definition
    supervisor: Definition
    labels: dict[str, Any]
    """Its first columns in the results: `scenario`, `controller`, `supervisor` and the swept settings."""


class Design(NamedTuple):
    name: str
    source: str
    declaration: Declaration
    cells: list[Cell]
    seeds: Sequence[int]


class _Variant(NamedTuple):
    label: str
    value: Any
    swept: dict[str, Any]


def load_design(study: StudyLike, quick: bool = False) -> Design:
    """Read a shipped study's name, a file or a dictionary, and resolve all that it names."""
    if isinstance(study, Mapping):
        name, source, folder, data = "study", "The study", Path(), dict(study)
    else:
        path = locate("study", study)
        name, source, folder, data = path.stem, str(study), path.parent, read_toml(path)
    declaration = Declaration.parse(data, source)
    brief = Declaration.parse(data | declaration.quick | {"quick": {}}, f"{source}, [quick]")
    if quick and not declaration.quick:
        raise InputError(f"{source} has no [quick] table. Add one, with seeds = 5 for example, or leave out --quick.")
    declaration = brief if quick else declaration.model_copy(update={"quick": {}})
    seeds = range(declaration.seeds) if isinstance(declaration.seeds, int) else declaration.seeds
    try:
        cells = _Resolver(declaration, folder).cells(len(seeds))
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    return Design(name, source, declaration, cells, seeds)


class _Resolver:
    def __init__(self, declaration: Declaration, folder: Path) -> None:
        self._declaration, self._folder = declaration, folder
        self._unused = {key for key in (*declaration.set, *declaration.sweep) if owner_of(key)[0] != "scenario"}
        self._offered: set[str] = set()

    def cells(self, seeds: int) -> list[Cell]:
        declared, cells = self._declaration, list[Cell]()
        scenarios = self._scenarios()
        for scenario in scenarios:
            controllers = self._definitions("controller", declared.controllers, scenario.value)
            supervisors = self._definitions("supervisor", declared.supervisors, scenario.value)
            _check_size(len(scenarios) * len(controllers) * len(supervisors), seeds)
            for controller, supervisor in product(controllers, supervisors):
                labels = {"scenario": scenario.label, "controller": controller.label, "supervisor": supervisor.label}
                labels |= scenario.swept | controller.swept | supervisor.swept
                cells.append(Cell(scenario.value, controller.value, supervisor.value, labels))
        for key in sorted(self._unused):
            raise InputError(f"no {owner_of(key)[0]} here has the setting {key!r}. {suggestion(key, self._offered)}")
        names = {cell.labels["controller"] for cell in cells}
        if declared.baseline is not None and declared.baseline not in names:
            raise InputError(
                f"baseline {declared.baseline!r} is not one of the controllers. {suggestion(declared.baseline, names)}"
            )
        return cells

    def _scenarios(self) -> list[_Variant]:
        variants = []
        for entry in self._declaration.scenarios:
            geology = None if entry.geology is None else self._folder / entry.geology
            base = load_scenario(
                self._place("scenario", entry.use), geology, maps=beside(self._folder, entry.geology_map)
            )
            for suffix, changes, swept in self._combinations("scenario", entry, None):
                try:
                    scenario = base.changed(changes) if changes else base
                except InputError as error:
                    bare = [key for key in changes if "." not in key and f"unknown key {key!r}" in str(error)]
                    hint = f" For a controller's setting, write controller.{bare[0]}." if bare else ""
                    raise InputError(f"{error}{hint}") from None
                variants.append(_Variant((entry.name or scenario.name) + suffix, scenario, swept))
        return _distinct("scenario", variants)

    def _definitions(self, role: PresetKind, entries: list[Entry], scenario: Scenario) -> list[_Variant]:
        define, variants = define_controller if role == "controller" else define_supervisor, []
        for entry in entries:
            place = self._place(role, entry.use)
            own = self._with_files(entry.set | {key: values[0] for key, values in entry.sweep.items()})
            base = define(place, scenario, own)
            for suffix, changes, swept in self._combinations(role, entry, _setting_names(role, base)):
                definition = define(place, scenario, self._with_files(changes))
                variants.append(_Variant((entry.name or definition.name) + suffix, definition, swept))
        return _distinct(role, variants)

    def _combinations(
        self, role: str, entry: Entry, known: set[str] | None
    ) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
        """Each one's addition to the label, its settings, and its columns. An entry's own settings come first."""
        self._offered |= {f"{role}.{name}" for name in known or ()}

        def shared(table: dict[str, Any]) -> dict[str, Any]:
            mine = {key: name for key in table for owner, name in [owner_of(key)] if owner == role}
            mine = {key: name for key, name in mine.items() if known is None or name in known}
            self._unused -= set(mine)
            return {name: table[key] for key, name in mine.items() if name not in entry.set}

        fixed, sweep = shared(self._declaration.set) | entry.set, shared(self._declaration.sweep) | entry.sweep
        _check_size(math.prod(map(len, sweep.values())), 1)
        prefix = "" if role == "scenario" else f"{role}."
        for values in product(*sweep.values()):
            chosen = dict(zip(sweep, values, strict=True))
            texts = {key: v if isinstance(v, str) else json.dumps(v, default=str) for key, v in chosen.items()}
            columns = {prefix + key: v if isinstance(v, int | float) else texts[key] for key, v in chosen.items()}
            yield "".join(f", {key}={text}" for key, text in texts.items()), fixed | chosen, columns

    def _place(self, role: PresetKind, name: str) -> str:
        """A preset's name as it is; a path from the study file's folder."""
        is_path = Path(name).suffix or len(Path(name).parts) > 1 or (self._folder / name).is_file()
        return str(self._folder / name) if is_path and name.lower() not in presets(role) else name

    def _with_files(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {key: str(self._folder / str(v)) if key.endswith("_file") else v for key, v in settings.items()}


def _setting_names(role: PresetKind, definition: Definition) -> set[str]:
    cls = controller_class(definition) if role == "controller" else KINDS[definition.kind]
    options = getattr(cls, "Options", None)
    return set(options.model_fields if options else list(inspect.signature(cls).parameters)[1:])


def _distinct(role: str, variants: list[_Variant]) -> list[_Variant]:
    label, count = Counter(variant.label for variant in variants).most_common(1)[0]
    if count > 1:
        raise InputError(f'two {role}s are called {label!r}. Remove one, or name it: {{ use = "...", name = "..." }}.')
    return variants


def _check_size(cells: int, seeds: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{cells:,} combinations is past the limit of {MAX_CELLS:,}. Sweep fewer values.")
    if cells * seeds > MAX_RUNS:
        raise InputError(f"{cells * seeds:,} runs is past the limit of {MAX_RUNS:,}. Use fewer seeds.")
