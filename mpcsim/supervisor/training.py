"""Training the monitors on simulated raises drawn from a scenario's survey, on seeds that are never scored."""

import contextlib
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.control.steady import best_setpoints
from mpcsim.env.fleet import TIME_S, Fleet
from mpcsim.env.observation import PROGRESS, SINCE_CHANGE
from mpcsim.errors import InputError
from mpcsim.plant.ground import survey_profile
from mpcsim.scenario import Scenario
from mpcsim.seeds import TRAINING_SEEDS
from mpcsim.storage import cache_dir, content_key, source_key
from mpcsim.supervisor.bounce import FAULT_FEATURE_NAMES, FAULT_WINDOW_S, fault_features
from mpcsim.supervisor.monitors import Monitor, Monitors
from mpcsim.supervisor.scaling import TukeyScaler
from mpcsim.supervisor.signals import WINDOW_S, thrust_mask
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES, WearWatch

# A set needs replacing from this wear on, or once a cutter has failed.
SPENT_WEAR = 0.92

CUTTER_FEATURES = ("wear_estimate", "wear_spread", "ripple")
_REPLACEMENT_WEIGHT = 3.0  # the cutter paper's
_BOUNCE_SEEN_S = 8  # a period with less bouncing than this is of neither class
_FALSE_ALARM_SHARE = 1e-4


class Examples(NamedTuple):
    """Model-labelled rows: the labels are the simulated plant's own state."""

    features: Floats
    labels: Bools
    raises: Ints


def review_window(
    watch: WearWatch, samples: Floats, steady: bool, depth_m: float, since_change_m: float
) -> Floats | None:
    """Add the samples' wear, and return their features if they make a window."""
    watch.roll(samples, depth_m)
    window = samples[thrust_mask(samples)] if steady else samples[:0]
    return watch.features(window, depth_m, since_change_m) if len(window) > WINDOW_S / 2 else None


def _usual_actions(fleet: Fleet, rng: np.random.Generator) -> Floats:
    """For each raise, setpoints scattered about the best ones for the survey at its face."""
    c, depths_m = fleet.c, fleet.c.bottom_m - fleet.states["reamed_m"]
    best = best_setpoints(c, survey_profile(c, fleet.layers, depths_m), depths_m, np.array([c.cutter_set]), 0.0)
    shares = np.column_stack([best.speed_rpm[0] / c.speed_limit_rpm, best.force_kn[0] / c.force_limit_kn])
    return np.asarray(shares * rng.uniform([0.4, 0.5], [1.4, 1.05], shares.shape))


def _start(scenario: Scenario, count: int, seed: int, overrides: dict[str, float]) -> tuple[Fleet, np.random.Generator]:
    """Raises that begin at random depths, and that no fault can end."""
    lasting = {"control_period_s": FAULT_WINDOW_S, "faults.stalls_to_break": 100, "time_limit_h": 1e6}
    fleet = Fleet(scenario.surveyed().changed(lasting | overrides), count, section_m=min(scenario.length_m / 2, 10))
    rng = np.random.default_rng(seed)
    for index in range(count):
        fleet.begin(index, rng)
    return fleet, rng


def fault_examples(scenario: Scenario, seed: int, raises: int = 200, periods: int = 300) -> Examples:
    """Periods with and without bouncing, under setpoints that wander, jump, and unload as the supervisor does."""
    blocky = {f"geology.{i}.rqd": 50.0 for i, layer in enumerate(scenario.geology) if layer.rqd > 90}
    speeds = {
        f"geology.{i}.speed_rpm": scenario.operating_point(layer).speed_rpm for i, layer in enumerate(scenario.geology)
    }
    fleet, rng = _start(
        scenario, raises, seed, {"faults.bounces_per_m": 3.0, "faults.breaks_per_m": 0.0} | blocky | speeds
    )
    states, usual, unload = fleet.states, _usual_actions(fleet, rng), np.zeros(raises, int)
    features, rows = np.zeros((raises, len(FAULT_FEATURE_NAMES))), []
    for _ in range(periods):
        # A head that has lost cutters swings the torque too, and that is no bit fault.
        for index in np.flatnonzero((rng.random(raises) < 0.003) & (states["failed"] < 3)).tolist():
            fleet.break_cutter(index, scenario.cutters - 1 - rng.integers(scenario.cutters // 2).item())
        jumps = np.where(
            rng.random((raises, 1)) < 0.1, rng.normal(0, 0.25, (raises, 2)), rng.normal(0, 0.02, (raises, 2))
        )
        shares = usual * np.exp(jumps)
        shares[:, 1] *= np.where(unload > 1, 0.05, np.where(unload == 1, 0.7, 1.0))
        was_bouncing, began_s, bounces = states["bouncing"] > 0, states["time_s"].copy(), states["bounces"].copy()
        _, samples, _ = fleet.step(2 * shares - 1)
        bounced_s = began_s + states["running_s"] - np.maximum(states["bounce_since_s"], began_s)
        faulty = (states["bouncing"] > 0) & (bounced_s >= _BOUNCE_SEEN_S)
        sound = ~was_bouncing & (states["bounces"] == bounces)
        judged = np.array([fault_features(samples[i], features[i]) for i in range(raises)])
        kept = np.flatnonzero(judged & (faulty | sound) & (unload == 0))
        rows.append((features[kept], faulty[kept], kept))
        unload = np.where(unload > 0, unload - 1, 5 * (faulty & was_bouncing))
        for index in np.flatnonzero(states["ending"]).tolist():
            fleet.begin(index, rng)
    return Examples(*map(np.concatenate, zip(*rows, strict=True)))


def cutter_examples(scenario: Scenario, seed: int, raises: int = 100, rounds: int = 12, reviews: int = 6) -> Examples:
    """Windows from short stretches on sets of every age, whose wear estimate is off as it would be by that age."""
    fleet, rng = _start(scenario, raises, seed, {"faults.bounces_per_m": 0.0, "faults.breaks_per_m": 0.0})
    watch, length_m, rows = WearWatch(scenario, describes=False), scenario.length_m, []
    least_spread = max(scenario.wear.cutter_scatter, 0.02)
    for turn in range(rounds):
        wears = np.where(rng.random(raises) < 0.6, rng.uniform(0.65, 0.99, raises), rng.uniform(0, 0.99, raises))
        for index in range(raises):
            fleet.begin(index, rng, wears[index])
            if rng.random() < 0.15:
                fleet.break_cutter(index, int(scenario.cutters * np.sqrt(rng.random())))
        actions = 2 * _usual_actions(fleet, rng) - 1
        steps = [fleet.step(actions) for _ in range(10 * reviews + 2)][2:]
        observations, samples, outcomes = map(np.array, zip(*steps, strict=True))
        steady = np.diff(outcomes[..., TIME_S], axis=0, prepend=0) == FAULT_WINDOW_S
        steady[0] = True
        due = (fleet.states["wear"] >= SPENT_WEAR) | (fleet.states["failed"] > 0)
        for index in range(raises):
            spread = rng.uniform(least_spread, np.hypot(least_spread, watch.layer_spread))
            estimate = min(wears[index] * np.exp(spread * rng.normal()), 0.995)
            watch.reset(estimate, spread * estimate)
            features = None
            for end in range(10, len(steps) + 1, 10):
                block, seen = (
                    samples[end - 10 : end, index].reshape(-1, samples.shape[-1]),
                    observations[end - 1, index],
                )
                depth_m, clean = (
                    scenario.bottom_m - seen[PROGRESS] * length_m,
                    steady[max(end - 12, 0) : end, index].all(),
                )
                features = review_window(watch, block.astype(float), clean, depth_m, seen[SINCE_CHANGE] * length_m)
                if features is not None and end > len(steps) - 30:
                    rows.append((features, due[index], turn * raises + index))
    return (
        Examples(*map(np.array, zip(*rows, strict=True)))
        if rows
        else Examples(np.empty(0), np.empty(0, bool), np.empty(0, int))
    )


def fit_fault_monitor(features: Floats, labels: Bools) -> Monitor:
    """A KELM, with a threshold that about one sound period in 10,000 passes."""
    from mpcsim.learning import KELMClassifier  # scikit-learn is slow to import, and a warm start needs none

    scaler = TukeyScaler(features.min(axis=0), features.max(axis=0))
    kelm = KELMClassifier(C=10.0, gamma=4.0, standardize=False, landmarks=150).fit(scaler.transform(features), labels)
    monitor = Monitor(FAULT_FEATURE_NAMES, FAULT_FEATURE_NAMES, scaler, kelm.expansion_, 0.0)
    monitor.threshold = max(float(np.quantile(monitor.scores(features[~labels]), 1 - _FALSE_ALARM_SHARE)), -0.3)
    return monitor


def fit_cutter_monitor(features: Floats, labels: Bools, names: tuple[str, ...] = CUTTER_FEATURES) -> Monitor:
    """A cost-sensitive KSVM on the named ones of `MONITOR_FEATURE_NAMES`."""
    from mpcsim.learning import KSVMClassifier

    chosen = features[:, [MONITOR_FEATURE_NAMES.index(name) for name in names]]
    scaler = TukeyScaler.fit(chosen)
    ksvm = KSVMClassifier(C=100.0, gamma=2.0, class_weight={0: 1.0, 1: _REPLACEMENT_WEIGHT}, standardize=False)
    ksvm.fit(scaler.transform(chosen), labels.astype(int))
    return Monitor(MONITOR_FEATURE_NAMES, names, scaler, ksvm.expansion_, 0.0)


def trained_monitors(scenario: Scenario) -> Monitors:
    """The monitors for a scenario: from the cache, or else trained now, which takes a few seconds."""
    return _trained(scenario.surveyed().model_copy(update={"name": "survey", "description": ""}))


@lru_cache(maxsize=16)
def _trained(scenario: Scenario) -> Monitors:
    from threadpoolctl import threadpool_limits

    code = source_key("scenario", "plant", "env", "learning", "control", "supervisor")
    path = cache_dir() / "monitors" / f"{content_key(scenario.to_dict(), code)}.npz"
    with contextlib.suppress(InputError):  # missing or damaged
        return Monitors.load(path)
    faults, cutters = fault_examples(scenario, TRAINING_SEEDS[0]), cutter_examples(scenario, TRAINING_SEEDS[1])
    if min(len(np.unique(examples.labels)) for examples in (faults, cutters)) < 2:
        raise InputError(
            f"{scenario.name}: the rig makes too little steady headway to train the monitors on. "
            "Check its limits against the rock, or use the supervisor 'ideal' or 'none'."
        )
    with threadpool_limits(1):  # the order of sums, and so the model, must not depend on the cores at hand
        monitors = Monitors(fit_fault_monitor(*faults[:2]), fit_cutter_monitor(*cutters[:2]))
    with contextlib.suppress(OSError):  # a full disk costs only the next start's time
        monitors.save(path)
    return monitors
