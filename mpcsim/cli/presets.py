"""`mpcsim list` and `mpcsim show`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mpcsim.errors import InputError, suggestion

if TYPE_CHECKING:
    from mpcsim.settings import PresetKind

_KINDS: "tuple[PresetKind, ...]" = ("scenario", "controller", "supervisor", "study")


def list_presets() -> None:
    """List the shipped scenarios, controllers, supervisors, studies and rocks."""
    from mpcsim.scenario.rocks import PROPERTIES, ROCKS
    from mpcsim.settings import presets, read_toml

    for kind in _KINDS:
        print("Studies" if kind == "study" else f"{kind.capitalize()}s")
        for name, path in presets(kind).items():
            print(f"  {name:<14}{read_toml(path).get('description', '')}")
        print()
    print(f"{'Rocks':<16}" + "".join(f"{column:>9}" for column in PROPERTIES))
    for name, rock in ROCKS.items():
        print(f"  {name:<14}" + "".join(f"{value:>9}" for value in rock.values()))


def show(
    name: Annotated[str, typer.Argument(help="A name from `mpcsim list`, or `example` for a controller in Python.")],
    full: Annotated[bool, typer.Option("--full", help="Print every setting, with its meaning.")] = False,
) -> None:
    """Print a preset as TOML, to copy and edit."""
    import tomli_w

    from mpcsim.scenario.rocks import ROCKS
    from mpcsim.settings import presets

    shipped = {each: (kind, path) for kind in _KINDS for each, path in presets(kind).items()}
    name = name.lower()
    if name in shipped:
        kind, path = shipped[name]
        print(_in_full(kind, name) if full and kind != "study" else _to_copy(path), end="")
    elif name == "example":
        print(presets("controller")["pi"].with_name("example.py").read_text(encoding="utf-8"), end="")
    elif name in ROCKS:
        print("[[geology]]\n" + tomli_w.dumps({"from_m": 0, "to_m": 10, "rock": name} | ROCKS[name]), end="")
    else:
        raise InputError(f"Unknown name {name!r}. {suggestion(name, {*shipped, *ROCKS})}")


def _to_copy(path: Path) -> str:
    """The file, with whole paths to those beside it, so that a copy works in any folder."""
    import tomli_w

    text = path.read_text(encoding="utf-8")
    return re.sub(
        r'(?m)^(\w+_file) = "(.+)"\n', lambda line: tomli_w.dumps({line[1]: str(path.parent / line[2])}), text
    )


def _in_full(kind: "PresetKind", name: str) -> str:
    from mpcsim.scenario import load_scenario

    if kind == "scenario":
        return load_scenario(name).to_commented_toml()
    from mpcsim.control.loading import controller_class
    from mpcsim.definitions import read_definition
    from mpcsim.supervisor.loading import KINDS

    definition = read_definition(kind, name, "", {})
    cls = controller_class(definition) if kind == "controller" else KINDS[definition.kind]
    return f'kind = "{definition.kind}"\n{cls.Options.parse(definition.options, name).to_commented_toml()}'
