"""What the commands that read a rig's log, or write a folder of tables, share."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mpcsim.cli import common

if TYPE_CHECKING:
    import polars as pl
    from matplotlib.figure import Figure

    from mpcsim.field.log import Log

LogArgument = Annotated[Path, typer.Argument(help="A rig's log: CSV, TSV, xlsx or Parquet.")]
MapOption = Annotated[
    list[str] | None,
    typer.Option("--map", metavar="NAME=COLUMN[:UNIT]", help="Name a column, as in force=Thrust:kN, or a TOML file."),
]
GeologyMapOption = Annotated[list[str] | None, typer.Option(help="The same as --map, for the borehole table.")]
ScenarioOption = Annotated[str, typer.Option(help="The rig and its survey: a scenario's name or TOML file.")]
PullOption = Annotated[
    bool | None,
    typer.Option("--pull/--no-pull", help="Whether the logged force includes the weight of string and head."),
]
FolderOption = Annotated[Path | None, typer.Option(help="The folder to save in. By default a new one under runs/.")]


def read(path: Path, maps: list[str] | None) -> "Log":
    """Read a log, and say what was assumed and what was dropped."""
    from mpcsim.field.log import read_log

    log = read_log(path, maps or [])
    notes(log.notes)
    notes(f"Dropped {count:,} row{'s' * (count > 1)}: {reason}." for reason, count in log.dropped.items())
    return log


def notes(lines: Iterable[str]) -> None:
    for line in lines:
        common.note(line)


def claim_folder(out: Path | None, name: str, files: Iterable[str], force: bool) -> Path:
    """The folder to save in. One where saving would replace something is refused before any time is spent."""
    from mpcsim.storage import check_folder, file_name, free_path

    folder = out or free_path(Path("runs") / file_name(name))
    check_folder(folder, files, force)
    return folder


def save(folder: Path, tables: "Mapping[str, pl.DataFrame]", picture: str, figure: "Figure", *others: str) -> None:
    import polars as pl

    from mpcsim.storage import atomic
    from mpcsim.tables import write_csv

    for name, table in tables.items():
        write_csv(
            table.with_columns((pl.selectors.float() - pl.selectors.ends_with("_s")).round_sig_figs(7)), folder / name
        )
    with atomic(folder / picture) as draft:
        figure.savefig(draft, dpi=110)
    common.note(f"Saved in {folder}: {', '.join([picture, *tables, *others])}")
