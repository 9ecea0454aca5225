"""`mpcsim report`."""

from pathlib import Path
from typing import Annotated

import typer


def report(
    folder: Annotated[Path, typer.Argument(help="A folder that `mpcsim run` or `mpcsim study` wrote.")],
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="Also write the figures as svg or pdf. May be repeated.")
    ] = None,
    animate: Annotated[bool, typer.Option("--animate", help="Also write run.gif, with the MPC's plan.")] = False,
    depths: Annotated[
        tuple[float, float] | None, typer.Option(metavar="FROM TO", help="Animate only between these depths, in m.")
    ] = None,
) -> None:
    """Draw a saved run or study again."""
    from mpcsim.errors import InputError
    from mpcsim.report.animation import save_animation
    from mpcsim.report.publish import write_report
    from mpcsim.study.results import INDEX
    from mpcsim.study.run_folder import load_run

    if (animate or depths) and (folder / INDEX).is_file():
        raise InputError(f"{folder} holds a study, and only a run can be animated. Make one with `mpcsim run`.")
    print(write_report(folder, formats or ()))
    for name in dict.fromkeys(formats or ()):
        for figure in sorted([*folder.glob(f"run.{name}"), *folder.glob(f"figures/*.{name}")]):
            print(figure)
    if animate or depths:
        save_animation(load_run(folder), folder / "run.gif", depths)
        print(folder / "run.gif")
