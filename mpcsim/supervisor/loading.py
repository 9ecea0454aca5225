"""From a name, a TOML file or a file of trained monitors to a supervisor."""

from pathlib import Path
from typing import Any

from mpcsim.definitions import Definition, read_definition
from mpcsim.errors import InputError, suggestion
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.scenario.loading import tuned_name
from mpcsim.supervisor.base import Supervisor
from mpcsim.supervisor.odometer import Odometer
from mpcsim.supervisor.planning import Ideal, Learned

KINDS: dict[str, type[Supervisor]] = {"learned": Learned, "odometer": Odometer, "ideal": Ideal, "none": Supervisor}


def make_supervisor(supervisor: str | Path, scenario: ScenarioLike = "layered", **overrides: Any) -> Supervisor:
    """Build a supervisor from its name, its TOML file, or monitors saved as `.npz`. Keywords override its file."""
    scenario = load_scenario(scenario)
    return build_supervisor(define_supervisor(supervisor, scenario, overrides), scenario)


def define_supervisor(supervisor: str | Path, scenario: Scenario, overrides: dict[str, Any]) -> Definition:
    """Resolve and check a supervisor's settings, defaults included, without building it."""
    if Path(supervisor).suffix == ".npz":
        definition = Definition(
            Path(supervisor).stem, "learned", {"monitors_file": str(supervisor)} | overrides, str(supervisor)
        )
    else:
        definition = read_definition("supervisor", supervisor, tuned_name(scenario), overrides)
    if definition.kind not in KINDS:
        raise InputError(f"{definition.source}: unknown kind {definition.kind!r}. {suggestion(definition.kind, KINDS)}")
    options = KINDS[definition.kind].Options.parse(definition.options, definition.source)
    return definition._replace(options=options.to_dict())


def build_supervisor(definition: Definition, scenario: Scenario) -> Supervisor:
    supervisor = KINDS[definition.kind](scenario.surveyed(), **definition.options)
    supervisor.definition = definition
    return supervisor
