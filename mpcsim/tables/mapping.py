"""What a caller wants of a table, and what the user says about the file."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mpcsim.errors import InputError, suggestion
from mpcsim.tables.units import key, split_header

# Each option, the pattern of its values, and an example.
_OPTIONS = {
    "decimal": ("point|comma", "point or comma"),
    "dates": ("day-first|month-first|.*%.*", "day-first, month-first or a format such as %d.%m.%Y %H:%M"),
    "encoding": (".+", "a name such as cp1252"),
    "header": ("[1-9][0-9]?", "the header's row number, below 100"),
    "sheet": (".+", "a sheet's name"),
    "missing": (".+", "the text or number that marks a missing value"),
    "ignore": (".+", "a column's name"),
}


@dataclass(frozen=True)
class Column:
    """A column that a caller wants.

    `unit` is the unit to convert to: "" for a pure number, None for text, and "s" for seconds or dates.
    `aliases` are further headers that need no map. With `many`, a map may name several of the file's columns.
    """

    name: str
    unit: str | None
    aliases: tuple[str, ...] = ()
    required: bool = False
    many: bool = False

    @property
    def plain_name(self) -> str:
        """The name without its unit, as a map spells it."""
        return split_header(self.name, self.unit or "")[0]


@dataclass
class Mapping:
    """The `COLUMN[:UNIT]` texts given for each wanted column, and the values given for each option."""

    sources: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, list[str]] = field(default_factory=dict)

    def option(self, name: str) -> str | None:
        """The last value given for an option."""
        return self.options.get(name, [None])[-1]


def parse_maps(maps: Sequence[str | Path], columns: Sequence[Column]) -> Mapping:
    """Read `name=COLUMN[:UNIT]` and `option=VALUE` texts, and TOML files of the same. Texts override files."""
    entries = [maps] if isinstance(maps, str | Path) else list(maps)
    files = [entry for entry in entries if isinstance(entry, Path) or "=" not in entry]
    given: dict[str, list[str]] = {}
    by_key = {
        key(name): column.name for column in columns for name in (*column.aliases, column.plain_name, column.name)
    }
    by_key |= {option: option for option in _OPTIONS}
    texts = [str(entry).partition("=")[::2] for entry in entries if entry not in files]
    for pairs in (*(_read_toml(Path(file)) for file in files), texts):
        layer: dict[str, list[str]] = {}
        for name, value in pairs:
            if key(name) not in by_key:
                known = [*(column.plain_name for column in columns), *_OPTIONS]
                raise InputError(f"The map names {name!r}, which is no column or option. {suggestion(name, known)}")
            layer.setdefault(by_key[key(name)], []).append(value.strip())
        given |= layer
    for option, (pattern, example) in _OPTIONS.items():
        for index, value in enumerate(given.get(option, [])):
            if option in ("decimal", "dates") and "%" not in value:
                value = given[option][index] = value.lower()
            if not re.fullmatch(pattern, value):
                raise InputError(f"The map has {option}={value}. Give {example}.")
    options = {option: given.pop(option) for option in _OPTIONS if option in given}
    return Mapping(given, options)


def _read_toml(path: Path) -> list[tuple[str, str]]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Map {str(path)!r}: {error.strerror}. Give name=COLUMN, or a TOML file of such.") from None
    except ValueError as error:
        raise InputError(f'{path}: {error}. A map is UTF-8 TOML, with lines such as force = "Thrust:kN".') from None
    pairs = [(name, each) for name, value in table.items() for each in (value if isinstance(value, list) else [value])]
    for name, value in pairs:
        if isinstance(value, dict):
            raise InputError(f'{path}: {name!r} is a table. A map has only lines such as force = "Thrust:kN".')
    return [(name, str(value)) for name, value in pairs]
