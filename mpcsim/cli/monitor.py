"""`mpcsim monitor`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.cli import field_options as field

_TABLES, _TRAINED = ("phases", "windows", "alarms"), "supervisor.npz"


def monitor(
    log: field.LogArgument,
    maps: field.MapOption = None,
    scenario: field.ScenarioOption = "layered",
    geology: common.GeologyOption = None,
    geology_map: field.GeologyMapOption = None,
    settings: common.SetOption = None,
    pull: field.PullOption = None,
    events: Annotated[Path | None, typer.Option(help="A table of your cutter changes and faults, to train on.")] = None,
    events_map: Annotated[list[str] | None, typer.Option(help="The same as --map, for that table.")] = None,
    supervisor: Annotated[Path | None, typer.Option(help="Trained monitors (.npz) to run; nothing is trained.")] = None,
    out: field.FolderOption = None,
    as_json: common.JsonOption = False,
    force: common.ForceOption = False,
) -> None:
    """Find a log's thrust phases, features and alarms, or train the monitors on it."""
    from mpcsim.scenario import load_scenario
    from mpcsim.settings import parse_assignments

    files = ["monitor.png", *(f"{name}.csv" for name in _TABLES), _TRAINED]
    folder = field.claim_folder(out, f"monitor-{log.stem}", files, force)
    rig = load_scenario(scenario, geology, parse_assignments(settings or []), geology_map or ())

    from mpcsim.field import monitoring
    from mpcsim.field.events import read_events
    from mpcsim.report.field_figures import monitor_figure
    from mpcsim.report.field_text import monitor_text

    known = None if events is None else read_events(events, events_map or [])
    field.notes(known.notes if known else ())
    rows = field.read(log, maps)
    with common.progress_bar("Watching", 100, "%") as show:
        result = monitoring.monitor(rows, rig, known, supervisor, pull=pull, progress=lambda share: show(100 * share))
    field.notes(result.summary["notes"])
    print(json.dumps(result.summary, indent=2) if as_json else monitor_text(result))
    if result.trained is not None:
        result.trained.save(folder / _TRAINED)
    tables, trained = {f"{name}.csv": getattr(result, name) for name in _TABLES}, [_TRAINED] * bool(result.trained)
    field.save(folder, tables, "monitor.png", monitor_figure(result, log.name), *trained)
