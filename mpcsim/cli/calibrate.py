"""`mpcsim calibrate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.cli import field_options as field


def calibrate(
    log: field.LogArgument,
    maps: field.MapOption = None,
    scenario: field.ScenarioOption = "layered",
    geology: common.GeologyOption = None,
    geology_map: field.GeologyMapOption = None,
    settings: common.SetOption = None,
    pull: field.PullOption = None,
    wear: Annotated[float | None, typer.Option(help="Mean wear over the log: 0 new, 1 spent. 0.5 if unknown.")] = None,
    length: Annotated[float | None, typer.Option(help="Scale the logged ground to this many metres.")] = None,
    out: Annotated[Path | None, typer.Option(help="The scenario to write. By default LOG-calibrated.toml.")] = None,
    as_json: common.JsonOption = False,
    force: common.ForceOption = False,
) -> None:
    """Fit a scenario to a log."""
    from mpcsim.scenario import load_scenario
    from mpcsim.settings import parse_assignments
    from mpcsim.storage import check_file, file_name, write_text

    path = out or Path(f"{file_name(log.stem)}-calibrated.toml")
    check_file(path, force)
    base = load_scenario(scenario, geology, parse_assignments(settings or []), geology_map or ())
    rows = field.read(log, maps)

    from mpcsim.field import calibration
    from mpcsim.report.field_text import calibration_text, calibration_toml

    result = calibration.calibrate(rows, base, pull=pull, wear=wear, length_m=length)
    write_text(path, calibration_toml(result))
    field.notes(result.notes)
    print(json.dumps(result.summary | {"scenario": str(path)}, indent=2) if as_json else calibration_text(result))
    common.note(f"Saved {path}")
