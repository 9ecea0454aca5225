"""The closed loop: a controller and a supervisor on one raise."""

import inspect
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller
from mpcsim.definitions import Definition
from mpcsim.env import ReamingEnv
from mpcsim.errors import InputError
from mpcsim.scenario import ScenarioLike, load_scenario
from mpcsim.study.recorder import Recorder
from mpcsim.study.run import Run, summarise
from mpcsim.supervisor.base import Supervisor
from mpcsim.supervisor.wrapper import Supervised

_PROGRESS_STEPS = 200
_WIDEST_ACTION = 10


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a run. `run` holds what was simulated."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.run = run


def simulate(
    scenario: ScenarioLike = "layered",
    controller: str | Path | Controller = "elm-mpc",
    seed: int = 0,
    supervisor: str | Path | Supervisor = "learned",
    *,
    record: bool = True,
    progress: Callable[[float], object] | None = None,
) -> Run:
    """Ream one raise. With one seed, every controller meets the same rock.

    Without `record` the trace is empty and the events are the supervisor's alone, which is quicker. `progress` is
    called now and then with the metres reamed. Ctrl-C raises `Interrupted`, which holds the run so far.
    """
    scenario = load_scenario(scenario)
    if isinstance(seed, bool) or not hasattr(seed, "__index__") or seed < 0:
        raise InputError(f"The seed is {seed!r}. It should be a whole number, 0 or more.")
    seed = int(seed)
    if isinstance(controller, str | Path):
        controller = make_controller(controller, scenario)
    plant = ReamingEnv(scenario)
    env, fleet, recorder = Supervised(plant, supervisor), plant.fleet, Recorder(plant.fleet.c)
    observation, info = start(env, controller, seed)
    diagnostics = getattr(controller, "diagnostics", dict)

    steps = 0
    with _deferred_interrupt() as interrupts:
        while "ending" not in info and not interrupts:
            try:
                action, price = controller.act(observation, info), info["wear_price"]
            except KeyboardInterrupt:
                interrupts.append(True)
                break
            if not steps:
                _check_scale(fleet.as_actions(action)[0])
            observation, _, _, _, info = env.step(action)
            if record:
                extras = {"wear_price": price, "supervising": info["supervising"]}
                recorder.add(fleet.states, diagnostics() | env.supervisor.diagnostics() | extras)
            steps += 1
            if progress is not None and (steps % _PROGRESS_STEPS == 0 or "ending" in info):
                progress(fleet.states["reamed_m"].item(0))

    summary = summarise(fleet.states[0], fleet.c, bool(interrupts))
    summary["fault_calls"] = sum(event.event == "fault" for event in env.supervisor.events)
    summary["solver_fallbacks"] = int(getattr(controller, "solver_fallbacks", 0))
    run = Run(
        scenario,
        _definition_of(controller),
        _definition_of(env.supervisor),
        seed,
        summary,
        *recorder.tables(env.supervisor.events),
    )
    if interrupts:
        raise Interrupted(run)
    return run


def start(env: Supervised, controller: Controller, seed: int) -> tuple[Floats, dict[str, Any]]:
    """Reset the environment and the controller. Only `oracle` is shown the plant."""
    try:
        inspect.signature(controller.reset).bind(seed=seed)
    except (AttributeError, TypeError):
        way_out = "Export it with mpcsim.save_policy." if hasattr(controller, "predict") else "Define it so."
        raise InputError(f"{type(controller).__name__} has no method reset(self, seed=None). {way_out}") from None
    observation, info = env.reset(seed=seed)
    if _definition_of(controller).kind == "oracle":
        controller.reveal(env.get_wrapper_attr("fleet"))  # type: ignore[attr-defined]
    controller.reset(seed=seed)
    return observation, info


def _check_scale(action: Floats) -> None:
    """The environment clips, so an action in rpm and kN would pass for full speed and full force."""
    if abs(action).max() > _WIDEST_ACTION:
        raise InputError(
            f"The controller's action is {action}, far outside [-1, 1]. Convert it with self.panel.action."
        )


def _definition_of(built: Any) -> Definition:
    name = type(built).__name__
    return getattr(built, "definition", None) or Definition(name, name, {}, name)


@contextmanager
def _deferred_interrupt() -> Iterator[list[bool]]:
    """Note a first Ctrl-C, so that the period in hand ends cleanly. A second one interrupts at once."""
    noted: list[bool] = []
    if (
        threading.current_thread() is not threading.main_thread()
        or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
    ):
        yield noted
        return

    def note(*_: object) -> None:
        noted.append(True)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
