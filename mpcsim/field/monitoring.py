"""Thrust phases, features, cutting ability and alarms over a log."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mpcsim.arrays import Floats, Ints
from mpcsim.errors import InputError
from mpcsim.field import labelled, site, watching
from mpcsim.field.events import Events, event_rows
from mpcsim.field.log import Log
from mpcsim.field.track import Track
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.supervisor.monitors import Monitors
from mpcsim.supervisor.planning import LearnedOptions
from mpcsim.supervisor.signals import thrust_phases
from mpcsim.supervisor.training import trained_monitors
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES

_DATED_S = 1e8  # later times are dates
_QUIET_S = {"fault": 180.0, "cutter": 3600.0}  # of cutting, before the same alarm is raised again


@dataclass(frozen=True)
class Monitoring:
    """A row for each thrust phase, window, alarm and given event. `trained` holds what was learned from the events."""

    phases: pl.DataFrame
    windows: pl.DataFrame
    alarms: pl.DataFrame
    events: pl.DataFrame
    trained: Monitors | None
    summary: dict[str, Any]


def monitor(
    log: Log,
    scenario: ScenarioLike = "layered",
    events: Events | None = None,
    supervisor: str | Path | None = None,
    *,
    pull: bool | None = None,
    progress: Callable[[float], object] | None = None,
) -> Monitoring:
    """Run the supervisor's monitors over a log of the scenario's rig.

    `supervisor` is a file of trained monitors. Without it they are trained on `events`, or else by simulation.
    """
    own = Monitors(None, None) if supervisor is None else Monitors.load(Path(supervisor))
    log, scenario = _at_most_1_hz(log), load_scenario(scenario).surveyed()
    track = Track.of(log)
    if log.time_s is None or track.clock_s is None or track.step_s is None or track.advance_m is None:
        raise InputError("The log has no time, so it has no phases or windows. Map time=COLUMN.")
    time_s, advance_m, notes = log.time_s, track.advance_m, list(track.notes)
    site.take_off_weights(track, log, scenario, pull)
    phases, fits = thrust_phases(track.thrusting, track.clock_s), _take_off_friction(track, scenario, notes)
    changes, faults = (np.zeros(0, int),) * 2 if events is None else event_rows(events, log, track, notes)
    windows = watching.cutter_windows(track, scenario, _depths_m(track, scenario, notes), changes, progress)
    fault_rows, fault_features = watching.fault_periods(track)
    if track.step_s > watching.SWING_STEP_S:
        notes.append(f"Rows are {track.step_s:g} s apart. Bit faults and broken cutters show only at about 1 Hz.")

    learned: dict[str, labelled.Trained | None] = {}
    if supervisor is None and len(changes):
        learned["cutter"] = labelled.train_cutter_monitor(windows, changes, advance_m)
    if supervisor is None and len(faults):
        onsets_s = track.clock_s[faults - 1]
        learned["fault"] = labelled.train_fault_monitor(track.clock_s[fault_rows], fault_features, onsets_s)
    scores = {}
    for role, features in (("fault", fault_features), ("cutter", windows.features)):
        if role in learned and learned[role] is None:
            notes.append(f"The {role} monitor was not trained: that takes {labelled.LEAST_EVENTS} events in view.")
        scores[role] = np.full(len(features), np.nan)
        if trained := learned.get(role):
            scores[role] = trained[2]
        elif len(features) and (own._asdict()[role] or fits):
            model = own._asdict()[role] or trained_monitors(scenario)._asdict()[role]
            scores[role] = model.scores(features) - model.threshold

    def table(rows: Ints, **columns: Any) -> pl.DataFrame:
        times = pl.Series("time_s", time_s[np.minimum(rows, len(log) - 1)])
        if time_s[0] > _DATED_S:
            times = (1000 * times).cast(pl.Int64).cast(pl.Datetime("ms")).alias("time")
        return pl.DataFrame({times.name: times, "advance_m": advance_m[np.minimum(rows, len(log) - 1)], **columns})

    cutting_s, alarms = track.step_s * np.cumsum(track.thrusting), []
    for role, rows, run in (("fault", fault_rows, 1), ("cutter", windows.rows, LearnedOptions().windows)):
        raised = _raised(scores[role], run, cutting_s[rows], _QUIET_S[role])
        alarms.append(
            table(rows[raised], alarm=pl.Series([role] * len(raised), dtype=pl.String), score=scores[role][raised])
        )
    first, last = phases[:, 0], phases[:, 1] - 1
    found = {role: trained for role, trained in learned.items() if trained}
    summary = {
        "rows": len(log),
        "step_s": track.step_s,
        "thrust_rows": int(track.thrusting.sum()),
        "phases": len(phases),
        "advance_m": float(advance_m[-1]),
        "windows": len(windows.rows),
        "window_s": watching.window_s(track.step_s),
        "alarms": {
            role: len(each) if np.isfinite(scores[role]).any() else None
            for role, each in zip(scores, alarms, strict=True)
        },
        "forward": {role: trained[1] for role, trained in found.items()},
        "dropped": log.dropped,
        "notes": notes,
    }
    return Monitoring(
        table(
            first,
            duration_s=track.clock_s[last] - track.clock_s[first] + track.step_s,
            length_m=advance_m[last] - advance_m[first],
        ),
        table(
            windows.rows,
            cutting_ability_kj_m=windows.cutting_ability_kj_m,
            cutter_score=pl.Series(scores["cutter"], nan_to_null=True),
            **dict(zip(MONITOR_FEATURE_NAMES, windows.features.T, strict=True)),
        ),
        pl.concat(alarms).sort(pl.nth(0)),
        table(
            np.r_[changes, faults],
            event=pl.Series(["cutter change"] * len(changes) + ["fault"] * len(faults), dtype=pl.String),
        ),
        Monitors(*(found[role][0] if role in found else None for role in Monitors._fields)) if found else None,
        summary,
    )


def _at_most_1_hz(log: Log) -> Log:
    """Means over each second, if the rows come faster: the monitors are made for 1 Hz."""
    if log.time_s is None or len(log) < 2 or np.median(np.diff(log.time_s)) > 0.7:
        return log
    starts = np.flatnonzero(np.diff(np.floor(log.time_s), prepend=np.nan) != 0)
    sizes = np.diff(starts, append=len(log))
    arrays = {name: values for name, values in vars(log).items() if isinstance(values, np.ndarray)}
    means: dict[str, Any] = {name: (np.add.reduceat(values, starts).T / sizes).T for name, values in arrays.items()}
    means["time_s"] = np.floor(log.time_s[starts])
    return replace(log, **means)


def _take_off_friction(track: Track, scenario: Scenario, notes: list[str]) -> bool:
    """Leave the net force in the track. Returns whether the scenario's rig could have made the log."""
    blocks = track.blocks(track.rows_in(30))
    past = site.outgrown(scenario, track.means(blocks), scenario.top_m) if len(blocks) else {}
    if past:
        notes.append(
            f"The logged loads are too high for {scenario.name} (its {', '.join(past)}), so the wear estimate and the "
            "ratios to its survey mean nothing, and its monitors were not run. If the force includes the weight of "
            "string and head, give --pull. Otherwise calibrate your rig's scenario, and give that."
        )
    site.take_off(track, scenario.rig.friction_kn)
    return not past


def _depths_m(track: Track, scenario: Scenario, notes: list[str]) -> Floats:
    depths_m = site.surveyed_depths_m(track, scenario)
    if depths_m is None:
        layer = scenario.geology[site.thickest_layer(scenario)]
        notes.append(f"The log is not placed in the survey, so it is taken to lie in the {layer.rock} at {layer.span}.")
        assert track.advance_m is not None
        # The depth must still move: the estimate of the rock drifts with it.
        thickness_m = layer.to_m - layer.from_m
        depths_m = layer.to_m - 0.999 * np.abs((track.advance_m + thickness_m) % (2 * thickness_m) - thickness_m)
    return depths_m


def _raised(margins: Floats, run: int, cutting_s: Floats, quiet_s: float) -> Ints:
    """Where `run` margins in a row are above 0, unless that was so within the last `quiet_s` too."""
    calls = np.flatnonzero(np.convolve(np.r_[margins > 0, False].astype(int), np.ones(run, int))[: len(margins)] == run)
    return calls[np.diff(cutting_s[calls], prepend=-np.inf) > quiet_s]
