"""`mpcsim plan`."""

import json
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.cli import field_options as field

_TABLES = ("setpoints", "outcomes", "changes", "raises")


def plan(
    scenario: common.ScenarioArgument = "layered",
    geology: common.GeologyOption = None,
    maps: common.GeologyMapOption = None,
    controller: common.ControllerOption = "elm-mpc",
    supervisor: common.SupervisorOption = "learned",
    raises: Annotated[int, typer.Option(help="How many raises to simulate.")] = 40,
    settings: common.SetOption = None,
    workers: Annotated[int | None, typer.Option(help="Processes. By default one for each core.")] = None,
    out: field.FolderOption = None,
    as_json: common.JsonOption = False,
    force: common.ForceOption = False,
) -> None:
    """P10, P50 and P90 of days, cutters and cost, and setpoints by depth."""
    from mpcsim.scenario import load_scenario

    overrides = common.split_overrides(settings)
    raise_ = load_scenario(scenario, geology, overrides.scenario, maps or ())
    folder = field.claim_folder(out, f"plan-{raise_.name}", ["plan.png", *(f"{name}.csv" for name in _TABLES)], force)

    from mpcsim.control.loading import define_controller
    from mpcsim.report.plan_figure import plan_figure, plan_text
    from mpcsim.study import planning
    from mpcsim.supervisor.loading import define_supervisor

    control = define_controller(controller, raise_, overrides.controller)
    supervision = define_supervisor(supervisor, raise_, overrides.supervisor)
    if geology is not None or scenario != raise_.name:
        field.notes(raise_.filled_in())
    with common.progress_bar("Planning", raises, "raises") as show:
        result = planning.plan(raise_, raises, control, supervision, workers=workers, progress=show)
    print(json.dumps(result.summary, indent=2) if as_json else plan_text(result))
    field.save(folder, {f"{name}.csv": getattr(result, name) for name in _TABLES}, "plan.png", plan_figure(result))
