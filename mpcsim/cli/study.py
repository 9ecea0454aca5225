"""`mpcsim study`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common

_FAILED, _INTERRUPTED = 3, 130


def study(
    file: Annotated[str, typer.Argument(help="A study's TOML file, or a shipped one's name (see `mpcsim list`).")],
    out: Annotated[Path | None, typer.Option(help="The folder to save in. By default studies/NAME.")] = None,
    workers: Annotated[int | None, typer.Option(help="Local processes. By default one for each core.")] = None,
    cluster: Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Run the short form in its [quick] table.")] = False,
    force: common.ForceOption = False,
) -> None:
    """Compare controllers on paired seeds. The same command resumes a study that was stopped."""
    from mpcsim.storage import file_name
    from mpcsim.study.design import load_design
    from mpcsim.study.engine import Engine
    from mpcsim.study.runner import Runner

    design = load_design(file, quick)
    folder = out or Path("studies") / file_name(design.name + "-quick" * quick)
    try:
        with Engine(workers, cluster) as engine:
            runner = Runner(design, folder, force)
            common.note(f"{runner.total:,} runs: {runner.total - runner.to_run:,} stored, {runner.to_run:,} to do.")
            if runner.to_run:
                if not engine.capacity():
                    common.note(f"Waiting for a worker. Start one with: dask worker {cluster} --nthreads 1")
                with common.progress_bar("Running", runner.to_run, "runs") as show:
                    runner.run(engine, show)
    except KeyboardInterrupt:
        common.note(f"Stopped. The finished runs are kept in {folder}, and the same command goes on from there.")
        raise typer.Exit(_INTERRUPTED) from None

    from mpcsim.report.study_page import write_study_report
    from mpcsim.report.study_tables import failures_line, study_text
    from mpcsim.study.standings import standings

    results = runner.gather(shlex.join(["mpcsim", *sys.argv[1:]]))
    found = standings(results)
    print(study_text(found), flush=True)
    write_study_report(results, found, folder)
    common.note(f"Saved in {folder}: report.html, results.csv, statistics.csv")
    if errors := results.runs["error"].drop_nulls().to_list():
        common.note(f"{failures_line(results.runs)} The first error: {errors[0]}")
        raise typer.Exit(_FAILED)
