"""`mpcsim run`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common

_UNFINISHED, _INTERRUPTED = 3, 130


def run(
    scenario: common.ScenarioArgument = "layered",
    geology: common.GeologyOption = None,
    maps: common.GeologyMapOption = None,
    controller: common.ControllerOption = "elm-mpc",
    supervisor: common.SupervisorOption = "learned",
    seed: common.SeedOption = 0,
    settings: common.SetOption = None,
    out: Annotated[Path | None, typer.Option(help="The folder to save in. By default a new one under runs/.")] = None,
    as_json: common.JsonOption = False,
    force: common.ForceOption = False,
) -> None:
    """Ream one raise."""
    from mpcsim.scenario import load_scenario

    overrides = common.split_overrides(settings)
    raise_ = load_scenario(scenario, geology, overrides.scenario, maps or ())

    from mpcsim.control.loading import build_controller, define_controller
    from mpcsim.report.summary import summary_text
    from mpcsim.storage import file_name, free_path
    from mpcsim.study.loop import Interrupted, simulate
    from mpcsim.study.run_folder import check_run_folder, save_run
    from mpcsim.supervisor.loading import build_supervisor, define_supervisor

    control = define_controller(controller, raise_, overrides.controller)
    supervision = define_supervisor(supervisor, raise_, overrides.supervisor)
    if out is not None:
        check_run_folder(out, force)
    if geology is not None or Path(scenario).suffix:
        for line in raise_.filled_in():
            common.note(line)

    with common.progress_bar("Preparing", 2, "parts") as show:
        pilot = build_controller(control, raise_)
        show(1)
        watcher = build_supervisor(supervision, raise_)
        show(2)
    try:
        with common.progress_bar("Reaming", raise_.length_m, "m") as show:
            result = simulate(raise_, pilot, seed, watcher, progress=show)
    except Interrupted as interrupt:
        result = interrupt.run

    print(json.dumps(result.summary, indent=2) if as_json else summary_text(result))
    folder = out or free_path(Path("runs") / file_name(f"{raise_.name}-{control.name}-{seed}"))
    save_run(result, folder, force)

    from mpcsim.report.run_page import write_run_report

    write_run_report(result, folder)
    common.note(f"Saved in {folder}: report.html, run.png, trace.parquet, events.csv")
    if not result.summary["finished"]:
        raise typer.Exit(_INTERRUPTED if result.summary["ending"] == "interrupted" else _UNFINISHED)
