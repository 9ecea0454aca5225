"""From a name, a TOML file and a geology table to a Scenario."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import ValidationError

from mpcsim.errors import InputError
from mpcsim.scenario.layer import Layer
from mpcsim.scenario.model import MAX_LAYERS, LayerError, Scenario
from mpcsim.settings import locate, overridden, presets, read_toml

ScenarioLike: TypeAlias = str | Path | Scenario

_TUNED_TO = ("raise_", "rig", "head", "string", "cutting", "wear", "prices", "truth", "geology")


def load_scenario(
    scenario: ScenarioLike = "layered",
    geology: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    maps: Sequence[str] = (),
) -> Scenario:
    """Load a scenario by name or path.

    `geology` is a table that replaces its layers, and `maps` names its columns where their headers do not.
    `overrides` sets dotted keys, as in `{"raise.diameter_m": 3.1}`.
    """
    overrides = dict(overrides or {})
    if isinstance(overrides.get("geology"), str | Path):
        geology = overrides.pop("geology")
    if isinstance(scenario, Scenario):
        if geology is None and not overrides:
            return scenario
        source, folder, data = scenario.name, Path(), scenario.declared()
    else:
        path = locate("scenario", scenario)
        source, folder, data = str(scenario), path.parent, {"name": path.stem} | read_toml(path)

    table, own_maps = None if geology is None else Path(geology), data.pop("geology_map", [])
    if not isinstance(own_maps, list) or not all(isinstance(entry, str) for entry in own_maps):
        raise InputError(f'{source}: geology_map should be a list of texts, as in ["ucs=Strength:psi"].')
    if table is not None:
        data |= {"name": f"{data['name']} rig, {table.stem}".replace("rig rig,", "rig,")[:200], "description": ""}
    elif isinstance(data.get("geology"), str):
        table, maps = folder / data["geology"], [*beside(folder, own_maps), *maps]
    rows = {} if table is None else _read_layers(table, maps)
    if table is not None:
        data["geology"] = [cells for cells, _ in rows.values()]
    data = overridden(data, overrides)
    try:
        return Scenario.model_validate(data)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
    for row, (_, layer) in reversed(rows.items()):
        if isinstance(cause, LayerError) and layer == cause.layer:
            raise InputError(f"{table}, row {row} ({layer.span}): {cause.problem}")
    return Scenario.parse(data, source)


def beside(folder: Path, maps: Sequence[str]) -> list[str]:
    """The maps that a file in `folder` lists. An entry that sets nothing names a TOML file beside it."""
    return [entry if "=" in entry else str(folder / entry) for entry in maps]


def tuned_name(scenario: Scenario) -> str:
    """The name under which settings tuned for this scenario are kept: none, if it is a shipped one that was altered."""
    if scenario.name not in presets("scenario"):
        return scenario.name
    shipped = load_scenario(scenario.name)
    return scenario.name if all(getattr(scenario, part) == getattr(shipped, part) for part in _TUNED_TO) else ""


def _read_layers(table: Path, maps: Sequence[str]) -> dict[int, tuple[Mapping[str, Any], Layer]]:
    from mpcsim.scenario.geology_table import read_geology_rows  # Polars is slow to import

    rows = read_geology_rows(table, maps)
    if len(rows) > MAX_LAYERS:
        raise InputError(f"{table}: {len(rows)} layers is past the limit of {MAX_LAYERS}. Merge thin ones.")
    return {row: (cells, Layer.parse(cells, f"{table}, row {row}")) for row, cells in rows}
