"""Options and terminal output that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from mpcsim.seeds import SCORING_SEEDS

ScenarioArgument = Annotated[str, typer.Argument(help="A scenario's name (see `mpcsim list`) or TOML file.")]
GeologyOption = Annotated[Path | None, typer.Option(help="A borehole table (CSV or xlsx) in place of its layers.")]
GeologyMapOption = Annotated[
    list[str] | None,
    typer.Option(
        "--map", metavar="NAME=COLUMN", help="Name a column of the borehole table, or settle a reading option."
    ),
]
ControllerOption = Annotated[str, typer.Option(help="A controller's name or TOML file, or file.py:Class.")]
SupervisorOption = Annotated[str, typer.Option(help="A supervisor's name or TOML file, or trained monitors (.npz).")]
SeedOption = Annotated[int, typer.Option(min=0, max=SCORING_SEEDS[-1], help="Picks the ground, faults and noise.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Change a setting: rig.torque_limit_knm=200, controller.horizon=10."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
ForceOption = Annotated[bool, typer.Option("--force", help="Overwrite what the output's place already holds.")]


class Overrides(NamedTuple):
    scenario: dict[str, Any]
    controller: dict[str, Any]
    supervisor: dict[str, Any]


def split_overrides(assignments: list[str] | None) -> Overrides:
    """Sort `--set` options by what they belong to."""
    from mpcsim.settings import owner_of, parse_assignments

    overrides = Overrides({}, {}, {})
    for key, value in parse_assignments(assignments or []).items():
        owner, name = owner_of(key)
        getattr(overrides, owner)[name] = value
    return overrides


def note(text: str) -> None:
    """Tell the user something, outside the result."""
    print(text, file=sys.stderr)


@contextmanager
def progress_bar(description: str, total: float, unit: str) -> Iterator[Callable[[float], None]]:
    """A bar with the time left, on a terminal's stderr. Yields the function that moves it."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    amount = TextColumn(f"{{task.completed:,.0f}} of {{task.total:,.0f}} {unit}")
    columns = TextColumn("{task.description}", markup=False), BarColumn(), amount, TimeRemainingColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda done: bar.update(task, completed=done)
