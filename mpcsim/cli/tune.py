"""`mpcsim tune`."""

from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.errors import InputError


def tune(
    scenario: common.ScenarioArgument = "layered",
    geology: common.GeologyOption = None,
    maps: common.GeologyMapOption = None,
    controller: common.ControllerOption = "constant",
    supervisor: common.SupervisorOption = "ideal",
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="KEY=LOW:HIGH", help="A setting to search: risk=0.01:0.3, horizon=2:30."),
    ] = None,
    trials: Annotated[int, typer.Option(help="Settings to try.")] = 40,
    seeds: Annotated[int, typer.Option(help="Raises to try each on. They are never scored.")] = 8,
    workers: Annotated[int | None, typer.Option(help="Processes. By default one for each core.")] = None,
    settings: common.SetOption = None,
    out: Annotated[Path | None, typer.Option(help="A TOML file to write. By default it is printed.")] = None,
    force: common.ForceOption = False,
) -> None:
    """Tune a controller's settings, or the odometer's, for a scenario."""
    import tomli_w

    from mpcsim.scenario import load_scenario
    from mpcsim.storage import check_file, write_text
    from mpcsim.study import tuning

    if out is not None:
        check_file(out, force)
    overrides = common.split_overrides(settings)
    raise_ = load_scenario(scenario, geology, overrides.scenario, maps or ())
    with common.progress_bar("Tuning", trials, "trials") as show:
        tuned = tuning.tune(
            raise_,
            controller,
            supervisor,
            ranges=dict(map(_parse_range, ranges or [])),
            trials=trials,
            seeds=seeds,
            workers=workers,
            controller_settings=overrides.controller,
            supervisor_settings=overrides.supervisor,
            progress=show,
        )
    common.note(f"{tuned.cost_per_m:,.1f} a metre on the tuning seeds, from {tuned.first_cost_per_m:,.1f} (simulated).")
    anchored = tuned.definition.moved({key: path.resolve() for key, path in tuned.definition.files().items()})
    text = tomli_w.dumps(anchored.to_dict())
    print(text, end="")
    if out is not None:
        write_text(out, text)


def _parse_range(text: str) -> tuple[str, tuple[float, float]]:
    key, _, ends = text.partition("=")
    try:
        low, high = (int(end) if end.strip().lstrip("-").isdigit() else float(end) for end in ends.split(":"))
    except ValueError:
        raise InputError(f"--range {text}: write KEY=LOW:HIGH, as in speed_rpm=3.0:6.0.") from None
    return key.strip(), (low, high)
