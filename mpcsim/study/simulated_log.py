"""A simulated raise as a rig's logger would record it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mpcsim.arrays import Floats
from mpcsim.control import Controller, make_controller
from mpcsim.plant.channels import CHANNELS, FORCE
from mpcsim.scenario import ScenarioLike, load_scenario
from mpcsim.study.loop import simulate


class _Listener:
    """A controller that keeps the samples that it is shown."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.blocks: list[Floats] = []

    def __getattr__(self, name: str) -> Any:
        return getattr(self._controller, name)

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        self.blocks.append(info["samples"])
        return self._controller.act(observation, info)


def simulated_log(
    scenario: ScenarioLike = "layered",
    controller: str | Path | Controller = "elm-mpc",
    seed: int = 0,
    supervisor: str | Path = "ideal",
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Ream a raise, and return its 1 Hz log and its table of cutter changes and faults.

    The logger pauses while the rig stands. Its force includes `rig.friction_kn`, and not the weight of string and head.
    """
    scenario = load_scenario(scenario)
    listener: Any = _Listener(
        make_controller(controller, scenario) if isinstance(controller, str | Path) else controller
    )
    run = simulate(scenario, listener, seed, supervisor)
    trace = run.trace.head(-1)  # no controller is shown the last period
    running_s, end_s = trace["running_s"].to_numpy(), 3600 * trace["time_h"].to_numpy()
    tripped = np.diff(trace["cutter_changes"].to_numpy(), prepend=0) > 0
    start_s = np.where(tripped, end_s - running_s, np.r_[0.0, end_s[:-1]]).round()
    period, second = np.nonzero(np.arange(scenario.control_period_s) < running_s[:, None])

    samples = np.array(listener.blocks)[period + 1, second].astype(float)
    samples[:, FORCE] += scenario.rig.friction_kn * (samples[:, FORCE] != 0)
    depths_m = np.r_[scenario.bottom_m, trace["depth_m"].to_numpy()]
    depth_m = depths_m[period] + np.diff(depths_m)[period] * (second + 1) / running_s[period]
    names = [*CHANNELS, *(f"current {motor + 1} (A)" for motor in range(scenario.rig.motors))]
    columns = {"time_s": start_s[period] + second + 1, "depth_m": depth_m.round(3)}
    log = pl.DataFrame(columns | dict(zip(names, samples.round(4).T, strict=True)))
    events = run.events.filter(pl.col("event").is_in(["cutter change", "bit bouncing"]))
    return log, events.select(time_s=(3600 * pl.col("time_h")).round(), event=pl.col("event"))
