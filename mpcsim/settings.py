"""Declarations in TOML: finding the file, applying overrides, and saying plainly what is wrong."""

import copy
import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic_core import ErrorDetails

from mpcsim.errors import InputError, suggestion

PresetKind = Literal["scenario", "controller", "supervisor", "study"]
_FOLDERS = {
    "scenario": "envs",
    "controller": "controllers",
    "supervisor": "controllers/supervisors",
    "study": "experiments/studies",
}
_MISTAKEN = {
    ("scenario", ".csv"): "Give a borehole table with --geology.",
    ("scenario", ".xlsx"): "Give a borehole table with --geology.",
    ("controller", ".zip"): "Export an SB3 model with mpcsim.save_policy(model, 'own.toml'), and name that file.",
    ("controller", ".npz"): "Name the .toml that was saved beside it.",
}
MAX_TOML_BYTES = 5_000_000


class Settings(BaseModel):
    """A frozen declaration that refuses unknown keys, NaN and infinity."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _plain(cls, value: Any, info: ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and {int, float} & {kind, *get_args(kind)}:
            raise ValueError(f"{str(value).lower()} is not a number. Give one.")
        return value.tolist() if hasattr(value, "tolist") else value

    @classmethod
    def parse(cls, data: Mapping[str, Any], source: object) -> Self:
        """Validate `data`, or raise one line that names `source`, the field and the way out."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
            raise InputError(f"{source}: {_explain(cls, problems[0])}") from None

    def to_dict(self) -> dict[str, Any]:
        """Every setting, in a form that JSON and TOML can hold."""
        return self.model_dump(mode="json", exclude_none=True)

    def to_commented_toml(self) -> str:
        """Every setting as TOML, under a comment that says what it means. Those that are not set are commented out."""
        import tomli_w

        data, lines, tables = self.to_dict(), [], []
        for name, field in type(self).model_fields.items():
            key, value = field.alias or name, getattr(self, name)
            if isinstance(value, Settings):
                tables.append(f"\n[{key}]\n{value.to_commented_toml()}")
            elif isinstance(value, tuple) and value and isinstance(value[0], Settings):
                tables += [f"\n[[{key}]]\n{tomli_w.dumps(row)}" for row in data[key]]
            else:
                lines.append(f"# {field.description}\n" if field.description else "")
                lines.append(tomli_w.dumps({key: data[key]}) if key in data else f"# {key} =\n")
        return "".join(lines + tables)


def _explain(model: type[BaseModel], problem: ErrorDetails) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        named = ".".join(part for part in problem["loc"] if isinstance(part, str))
        return f"unknown key {key!r}. {_nearest_key(named, list(_keys(model)))}"
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    if problem["type"] == "value_error":
        return (f"{key}: " if key else "") + str(problem["ctx"]["error"])
    return f"{key} is {problem['input']!r:.60}. {problem['msg'].replace('Input should', 'It should')}."


def _nearest_key(named: str, known: list[str]) -> str:
    """The same name in another table; else one of this table's keys, and of the same unit if any has it."""
    table, _, name = named.rpartition(".")
    if elsewhere := [other for other in known if other.endswith(f".{name}")]:
        return suggestion(elsewhere[0], known)
    beside = [other for other in known if other.rpartition(".")[0] == table] or known
    # By spelling alone, thrust_kn is nearest to torque_limit_knm.
    alike = [other for other in beside if "_" in name and other.endswith(f"_{name.rpartition('_')[2]}")]
    if len(alike) > 1 and not difflib.get_close_matches(name, [each.rpartition(".")[2] for each in alike], cutoff=0.8):
        return f"Those in that unit are: {', '.join(alike)}."
    return suggestion(named, alike or beside)


def _keys(model: type[BaseModel]) -> Iterable[str]:
    for name, field in model.model_fields.items():
        key = field.alias or name
        yield key
        for inner in (field.annotation, *get_args(field.annotation)):
            if isinstance(inner, type) and issubclass(inner, BaseModel):
                yield from (f"{key}.{below}" for below in _keys(inner))


def presets(kind: PresetKind) -> dict[str, Path]:
    """The shipped TOML files by name: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    root = package / "presets" if (package / "presets").is_dir() else package.parent
    return {file.stem: file for file in sorted((root / _FOLDERS[kind]).glob("*.toml"))}


def locate(kind: PresetKind, name: str | Path) -> Path:
    """The file of a preset's name, or a path as given."""
    shipped, path = presets(kind), Path(name)
    if isinstance(name, str) and name.lower() in shipped:
        return shipped[name.lower()]
    if path.is_file():
        if way_out := _MISTAKEN.get((kind, path.suffix.lower())):
            raise InputError(f"{path} is not a {kind}'s TOML file. {way_out}")
        return path
    if path.suffix or len(path.parts) > 1:
        raise InputError(f"{path}: no such file. Check the path.")
    raise InputError(f"Unknown {kind} {str(name)!r}. {suggestion(str(name), shipped)}")


def read_toml(path: Path) -> dict[str, Any]:
    """The contents of a TOML file."""
    try:
        if path.stat().st_size > MAX_TOML_BYTES:
            raise InputError(f"{path}: a TOML file may hold at most {MAX_TOML_BYTES // 10**6} MB.")
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: TOML must be UTF-8 text. Save the file as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        hint = " Write a Windows path with / or in single quotes." * bool(re.search("hex value|Unescaped", str(error)))
        raise InputError(f"{path}: not valid TOML. {error}.{hint}") from None


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Turn `KEY=VALUE` strings into overrides. A value is read as TOML, or else as text."""
    overrides = {}
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"{assignment!r} sets nothing. Write KEY=VALUE, as in rig.torque_limit_knm=200.")
        try:
            overrides[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            overrides[key.strip()] = text.strip()
    return overrides


def owner_of(key: str) -> tuple[str, str]:
    """Whose setting a key of `--set` or of a study names, and its own name. Without a prefix it is the scenario's."""
    owner, _, rest = key.partition(".")
    return (owner, rest) if rest and owner in ("scenario", "controller", "supervisor") else ("scenario", key)


def overridden(data: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """A copy of `data` with dotted keys set, as in `rig.motors` or `geology.0.cai`. Tables are merged."""
    result = copy.deepcopy(dict(data))
    for key, value in overrides.items():
        if isinstance(value, Mapping):
            result = overridden(result, {f"{key}.{inner}": each for inner, each in value.items()})
            continue
        *parents, last = key.split(".")
        table: Any = result
        try:
            for part in parents:
                table = table[int(part)] if isinstance(table, list) else table.setdefault(part, {})
            table[int(last) if isinstance(table, list) else last] = value
        except (AttributeError, IndexError, TypeError, ValueError):
            raise InputError(f"Cannot set {key!r}: there is no such table or item. Lists count from 0.") from None
    return result
