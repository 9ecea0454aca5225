"""From a name, a TOML file or `file.py:Class` to a controller."""

import importlib
import inspect
import sys
import types
from pathlib import Path
from typing import Any

import cloudpickle

from mpcsim.control.base import Controller
from mpcsim.definitions import Definition, read_definition
from mpcsim.errors import InputError, suggestion
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.scenario.loading import tuned_name
from mpcsim.storage import content_key

# Imported on use: CasADi and torch are slow to load.
_KINDS = {
    "elm-mpc": "control.mpc:ElmMpc",
    "physics-mpc": "control.mpc:PhysicsMpc",
    "oracle": "control.mpc:Oracle",
    "empirical": "control.baselines:Empirical",
    "constant": "control.baselines:Constant",
    "pi": "control.baselines:Pi",
    "ppo": "rl.controller:StoredPolicy",
    "sac": "rl.controller:StoredPolicy",
    "policy": "rl.controller:StoredPolicy",
    "filtered": "rl.safety:Filtered",
}


def make_controller(controller: str | Path, scenario: ScenarioLike = "layered", **overrides: Any) -> Controller:
    """Build a controller from its name, its TOML file, or `file.py:Class`. Keywords override its file."""
    scenario = load_scenario(scenario)
    return build_controller(define_controller(controller, scenario, overrides), scenario)


def define_controller(controller: str | Path, scenario: Scenario, overrides: dict[str, Any]) -> Definition:
    """Resolve and check a controller's settings, defaults included, without building it."""
    text = str(controller)
    if text.endswith(".py"):
        raise InputError(f"{text}: name the class too, as in {text}:MyController.")
    if ".py:" in text:
        definition = Definition(text.rpartition(":")[2], text, dict(overrides), text)
    else:
        definition = read_definition("controller", controller, tuned_name(scenario), overrides)
    cls = controller_class(definition)
    if (options := getattr(cls, "Options", None)) is not None:
        return definition._replace(options=options.parse(definition.options, definition.source).to_dict())
    signature = inspect.signature(cls)
    try:
        signature.bind(scenario, **definition.options)
    except TypeError as error:
        raise InputError(
            f"{definition.source}: {error}. The class takes {signature}; the scenario comes first."
        ) from None
    return definition


def build_controller(definition: Definition, scenario: Scenario) -> Controller:
    known = scenario if definition.kind == "oracle" else scenario.surveyed()
    controller: Controller = controller_class(definition)(known, **definition.options)
    vars(controller).setdefault("definition", definition)
    return controller


def controller_class(definition: Definition) -> Any:
    if ".py:" in definition.kind:
        file, _, name = definition.kind.rpartition(":")
        return _users_class(Path(file), name)
    if definition.kind not in _KINDS:
        raise InputError(
            f"{definition.source}: unknown kind {definition.kind!r}. {suggestion(definition.kind, _KINDS)}"
        )
    module, _, name = _KINDS[definition.kind].partition(":")
    return getattr(importlib.import_module(f"mpcsim.{module}"), name)


def _users_class(file: Path, name: str) -> Any:
    if not file.is_file():
        raise InputError(f"{file}: no such file. Check the path.")
    source = file.read_bytes()
    # Named by content, so that an edited file is read again.
    module_name = f"mpcsim_user_{content_key(source.hex())}"
    if module_name not in sys.modules:
        module = sys.modules[module_name] = types.ModuleType(module_name)
        module.__file__ = str(file)
        cloudpickle.register_pickle_by_value(module)  # another process cannot import it by name
        try:
            exec(compile(source, file, "exec"), vars(module))
        except Exception as error:
            del sys.modules[module_name]
            raise InputError(f"{file}: {type(error).__name__}: {error}. Run the file by itself to see more.") from error
    classes = {key: value for key, value in vars(sys.modules[module_name]).items() if inspect.isclass(value)}
    if name not in classes:
        raise InputError(f"{file} has no class {name!r}. {suggestion(name, classes)}")
    for method in ("reset", "act"):
        if not callable(getattr(classes[name], method, None)) or inspect.isabstract(classes[name]):
            raise InputError(f"{file}: {name} needs reset(seed) and act(observation, info). Add what is missing.")
    return classes[name]
