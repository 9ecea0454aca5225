"""The fields of a study file."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator

from mpcsim.seeds import SCORING_SEEDS
from mpcsim.settings import Settings

MAX_RUNS = 1_000_000


class Changes(Settings):
    set: dict[str, Any] = Field(default_factory=dict)
    """Settings to change."""
    sweep: dict[str, Any] = Field(default_factory=dict)
    """A list of values for each setting. Every combination is run."""

    @field_validator("set", "sweep")
    @classmethod
    def _dotted(cls, table: dict[str, Any]) -> dict[str, Any]:
        """TOML reads an unquoted `rig.motors` as a table within a table."""
        flat: dict[str, Any] = {}
        for key, value in table.items():
            if isinstance(value, Mapping):
                flat |= {f"{key}.{inner}": each for inner, each in cls._dotted(dict(value)).items()}
            else:
                flat[key] = _plain(value)
        return flat

    @field_validator("sweep")
    @classmethod
    def _lists(cls, table: dict[str, Any]) -> dict[str, Any]:
        for key, values in table.items():
            if not isinstance(values, list) or not values:
                raise ValueError(f"{key} is {values!r}. Give a list of values, as in [5, 10, 20].")
        return table


class Entry(Changes):
    """A scenario, controller or supervisor. Its name or path alone is short for `{ use = ... }`."""

    use: str = Field(min_length=1)
    name: str | None = Field(None, min_length=1, max_length=200)
    """What the results call it."""


class ScenarioEntry(Entry):
    geology: str | None = None
    """A borehole table in place of its layers."""
    geology_map: tuple[str, ...] = ()
    """As `--map`, for that table."""


class Declaration(Changes):
    description: str = ""
    scenarios: list[ScenarioEntry] = Field(min_length=1)
    controllers: list[Entry] = Field(min_length=1)
    supervisors: list[Entry] = Field(default_factory=lambda: [Entry(use="learned")], min_length=1)
    seeds: Annotated[Any, Field(description="How many, counting from 0; or a list.")]
    baseline: str | None = None
    """The controller that the others are compared with. By default, the cheapest in each scenario."""
    quick: dict[str, Any] = Field(default_factory=dict)
    """Keys that replace those above under `--quick`."""

    @field_validator("scenarios", "controllers", "supervisors", mode="before")
    @classmethod
    def _entries(cls, entries: Any) -> Any:
        if not isinstance(entries, list | tuple):
            raise ValueError(f'{entries!r:.60} is not a list. Put it in brackets, as in ["first", "second"].')
        return [_entry(entry) for entry in entries]

    @field_validator("seeds")
    @classmethod
    def _scoring_seeds(cls, seeds: Any) -> int | list[int]:
        seeds = seeds if isinstance(seeds, range) and len(seeds) > MAX_RUNS else _plain(seeds)
        if type(seeds) is int and 1 <= seeds <= MAX_RUNS:
            return seeds
        if not isinstance(seeds, list) or not seeds:
            raise ValueError(f"{seeds!r:.60} should be a count from 1 to {MAX_RUNS:,}, or a list of seeds.")
        for seed in seeds:
            if type(seed) is not int or seed not in SCORING_SEEDS:
                raise ValueError(
                    f"{seed!r:.60} should be a whole number from 0 to {SCORING_SEEDS[-1]}. "
                    "Higher seeds are kept for tuning and training."
                )
        if len(set(seeds)) < len(seeds):
            raise ValueError("a seed is listed twice, and would count twice. Remove one.")
        return seeds


def _entry(entry: Any) -> Any:
    if isinstance(entry, Mapping):
        return {key: _plain(value) for key, value in entry.items()}
    if not isinstance(_plain(entry), str):
        raise ValueError(f"{entry!r:.60} should be a name, a file's path, or a table with the key `use`.")
    return {"use": _plain(entry)}


def _plain(value: Any) -> Any:
    """What a caller in Python may pass, as what TOML would give."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(each) for each in value]
    return value.__fspath__() if hasattr(value, "__fspath__") else value
