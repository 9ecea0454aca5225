"""A model predictive control simulator for raise boring. Importing it registers `mpcsim/Reaming-v0`."""

import importlib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mpcsim.errors import InputError
from mpcsim.registration import register
from mpcsim.version import __version__

if TYPE_CHECKING:
    from mpcsim.control import Controller, make_controller
    from mpcsim.env import Panel
    from mpcsim.field.calibration import calibrate
    from mpcsim.field.events import read_events
    from mpcsim.field.log import read_log
    from mpcsim.field.monitoring import monitor
    from mpcsim.field.replaying import replay
    from mpcsim.report.animation import save_animation
    from mpcsim.report.publish import run_study, write_report
    from mpcsim.rl.residual import Residual
    from mpcsim.rl.safety import SafetyFiltered
    from mpcsim.rl.supervised import SupervisedVector
    from mpcsim.rl.training import save_policy, train
    from mpcsim.scenario import Scenario, load_scenario, operating_point
    from mpcsim.study.checker import check_controller
    from mpcsim.study.loop import Interrupted, simulate
    from mpcsim.study.planning import plan
    from mpcsim.study.results import load_study
    from mpcsim.study.run import Run
    from mpcsim.study.run_folder import load_run, save_run
    from mpcsim.study.simulated_log import simulated_log
    from mpcsim.study.tuning import tune
    from mpcsim.supervisor.loading import make_supervisor
    from mpcsim.supervisor.wrapper import Supervised

# Each name is imported on first use, so that nobody waits for a library that they do not need.
_HOMES = {
    "Controller": "control",
    "make_controller": "control",
    "Panel": "env",
    "check_controller": "study.checker",
    "Residual": "rl.residual",
    "SafetyFiltered": "rl.safety",
    "SupervisedVector": "rl.supervised",
    "save_policy": "rl.training",
    "train": "rl.training",
    "Interrupted": "study.loop",
    "simulate": "study.loop",
    "Run": "study.run",
    "load_run": "study.run_folder",
    "save_run": "study.run_folder",
    "tune": "study.tuning",
    "run_study": "report.publish",
    "write_report": "report.publish",
    "save_animation": "report.animation",
    "load_study": "study.results",
    "make_supervisor": "supervisor.loading",
    "Supervised": "supervisor.wrapper",
    "read_log": "field.log",
    "read_events": "field.events",
    "replay": "field.replaying",
    "monitor": "field.monitoring",
    "plan": "study.planning",
    "calibrate": "field.calibration",
    "simulated_log": "study.simulated_log",
    "Scenario": "scenario",
    "load_scenario": "scenario",
    "operating_point": "scenario",
}

__all__ = [
    "Controller",
    "InputError",
    "Interrupted",
    "Panel",
    "Residual",
    "Run",
    "SafetyFiltered",
    "Scenario",
    "Supervised",
    "SupervisedVector",
    "__version__",
    "calibrate",
    "check_controller",
    "load_run",
    "load_scenario",
    "load_study",
    "make_controller",
    "make_supervisor",
    "monitor",
    "operating_point",
    "plan",
    "read_events",
    "read_log",
    "replay",
    "run_study",
    "save_animation",
    "save_policy",
    "save_run",
    "simulate",
    "simulated_log",
    "train",
    "tune",
    "write_report",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mpcsim' has no attribute {name!r}")
    return getattr(importlib.import_module(f"mpcsim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)


# Gymnasium alone takes longer to import than `mpcsim --help` may. Commands register when they import `mpcsim.env`.
if [Path(program).stem for program in sys.argv[:1]] != ["mpcsim"]:
    register()
