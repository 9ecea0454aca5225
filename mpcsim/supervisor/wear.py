"""What the sensors and the survey say about the cutters: a wear estimate, and the features that the KSVM watches."""

import math
from typing import Any, NamedTuple

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import excitation, surrogate, tracking
from mpcsim.control.curves import PhysicsCurve
from mpcsim.control.options import MpcOptions
from mpcsim.control.ramps import RAMP_SHARES, learn_from_ramp
from mpcsim.jit import compiled
from mpcsim.plant import cutters as head
from mpcsim.plant import laws
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, TORQUE
from mpcsim.plant.constants import as_record, constants, layer_table
from mpcsim.plant.sensors import SAMPLE_NOISE_RATIO
from mpcsim.plant.state import CUTTER, STATE
from mpcsim.scenario import ROCKS, Scenario
from mpcsim.scenario.rocks import rock_key
from mpcsim.supervisor.features import FEATURE_NAMES, window_features

PHYSICS_FEATURE_NAMES = (
    "wear_estimate",
    "wear_spread",
    "log_strength_ratio",
    "log_energy_ratio",
    "log_penetration_index_ratio",
    "penetration_surprise",
    "ripple",
)
MONITOR_FEATURE_NAMES = FEATURE_NAMES + PHYSICS_FEATURE_NAMES

_UNDESCRIBED = np.full((1, len(FEATURE_NAMES)), np.nan)
_MEAN_S = 30
_SPENT_SIGMAS = 3.5
_DAMAGE_SPREAD = 0.1  # ripple tells only roughly which cutter failed, and so which are overloaded
_MODEL_SPREAD = 0.02  # of wear, beside what the ground and the cutters' scatter bring
_WINDOW_NOISE = (0.03**2, 0.01**2)


class Life(NamedTuple):
    """The state of a cutter set, in shares of the outermost cutter's life."""

    wear: float
    left: float
    """Until the next cutter fails. After a broken cutter this is less than `1 - wear`."""
    spread: float
    damaged: bool = False
    """A cutter has failed. Further failures would cascade towards a wrecked head."""


@compiled
def life_left(states: Record, constants: Record, cutters: Record, index: int) -> float:
    """The wear that a sound head's outermost cutter would gain before the first of these fails, at the present duty."""
    s, c = states[index], constants[0]
    force_kn, speed_rpm = max(s.force_kn, 1.5 * s.force0_kn), max(s.speed_rpm, 0.4 * c.speed_limit_rpm)
    rim_per_h, left = laws.rim_wear_per_h(c, force_kn, speed_rpm, s.cai), 1.0
    for cutter in cutters[index]:
        if not cutter.failed:
            per_m_rolled = cutter.frailty * laws.wear_per_m_rolled(c, cutter.share * force_kn, s.cai)
            left = min(
                left, (1 - cutter.wear) * rim_per_h / laws.wear_per_h(c, per_m_rolled, speed_rpm, cutter.radius_m)
            )
    return left


@compiled
def _fit(states: Record, constants: Record, cutters: Record, wear: float) -> None:
    head.fit_set(states[0], constants[0], cutters[0], wear)


@compiled
def _roll(states: Record, constants: Record, cutters: Record, samples: Floats, row_s: float, depth_m: float) -> None:
    s, c = states[0], constants[0]
    impedance, rows = laws.torsional_impedance_knm_rpm(c, depth_m), max(1, round(_MEAN_S / row_s))
    for start in range(0, len(samples), rows):
        live, speed, force, torque = 0, 0.0, 0.0, 0.0
        for row in range(start, min(start + rows, len(samples))):
            if samples[row, SPEED] > 0 and samples[row, FORCE] > 0 and samples[row, TORQUE] > 0:
                live += 1
                speed += samples[row, SPEED]
                force += samples[row, FORCE]
                torque += samples[row, TORQUE]
        if live:
            s.running_s, s.speed_rpm, s.force_kn = live * row_s, speed / live, force / live
            s.stick_slip_s = s.running_s * (s.speed_rpm < laws.stick_slip_onset_rpm(c, torque / live, impedance))
            head.wear_down(s, c, cutters[0])


@compiled
def load_ripple(window: Floats, row_s: float, idle_a: float) -> float:
    """The once-a-revolution swing of the load, over its mean: the mark of a head out of balance."""
    load = np.empty(len(window))
    torque_knm, current_a = np.mean(window[:, TORQUE]), np.mean(window[:, CURRENTS:]) - idle_a
    for row in range(len(window)):
        load[row] = window[row, TORQUE] / torque_knm - 1
        if current_a > idle_a:  # at lighter loads the currents add more noise than they take away
            load[row] = (load[row] + (np.mean(window[row, CURRENTS:]) - idle_a) / current_a - 1) / 2
    angle = x = y = 0.0
    for row in range(len(window)):
        angle += window[row, SPEED] * laws.RAD_S_PER_RPM * row_s
        departure = min(max(load[row], -0.6), 0.6)
        x, y = x + departure * math.cos(angle), y + departure * math.sin(angle)
    return 2 * math.hypot(x, y) / len(window)


@compiled
def _ramp_start(tracker: Record, samples: Floats) -> int:
    """The row from which the feed last climbed out of a stop or an unloading, or -1."""
    if 4 * SAMPLE_NOISE_RATIO * tracker[0].force_noise > 1 - RAMP_SHARES[0]:
        return -1  # noise would pass for ramps, and flatten the law
    for row in range(len(samples) - 1, -1, -1):
        if samples[row, SPEED] > 0 and 0 < samples[row, FORCE] < RAMP_SHARES[0] * tracker[0].steady_force_kn:
            return row + 1
    return -1


@compiled
def _correct(arrays: Any, log_penetration: float, log_torque: float) -> None:
    """A steady window corrects the rock alone: its force may have followed the rock."""
    belief = surrogate.Belief(*arrays)
    excitation.hold_level(belief)
    excitation.credit_probe(belief, 0.0)
    excitation.learn_at_held_level(belief, log_penetration, log_torque, _WINDOW_NOISE)


class WearWatch:
    """Runs the wear law on measured loads, in the survey's rock as corrected by how hard the face proves to be.

    A cutting law unlike the declared one would pass for harder rock, so the law is learned from the feed's ramps.
    """

    def __init__(self, scenario: Scenario, describes: bool = True) -> None:
        """Without `describes`, the cutter paper's 18 features are left as NaN, which saves most of a window's time."""
        self.describes = describes
        scenario = scenario.surveyed()
        self._c = c = constants(scenario.changed({"wear.cutter_scatter": 0}))
        self._record, self._scatter = as_record(c), scenario.wear.cutter_scatter
        self._layers, self._geology = layer_table(scenario).view(np.recarray), scenario.geology
        self._bottoms_m = np.array(self._layers.to_m)
        self._points = [scenario.operating_point(layer) for layer in scenario.geology]
        self._rocks = list(dict.fromkeys([*ROCKS, *(rock_key(layer.rock) for layer in scenario.geology)]))
        self._surrogate = surrogate.surrogate_for(c, PhysicsCurve(scenario.cutting), True, True, math.inf)
        self._tracker = tracking.new_tracker(c, MpcOptions())
        self._state, self._cutters = np.zeros(1, STATE), np.zeros((1, scenario.cutters), CUTTER)
        # What the face's strength does not tell about a layer's abrasivity.
        self.layer_spread = c.survey_error * math.sqrt(1 - c.cai_correlation**2)
        # The worst of several scattered cutters wears faster than the outermost does on average.
        radii = np.linspace(c.pilot_m / c.diameter_m, 1, scenario.cutters + 1)[1:]
        scattered = radii * np.exp(self._scatter * np.random.default_rng(0).normal(size=(1000, len(radii))))
        self._frailty = scattered.max(axis=1).mean()
        self.reset(c.initial_wear)

    def reset(self, wear: float, spread: float = 0.0) -> None:
        """Start a raise."""
        self._surrogate.reset()
        self._depth_m: float | None = None
        self.fit_set(wear, spread)

    def fit_set(self, wear: float = 0.0, spread: float = 0.0) -> None:
        _fit(self._state, self._record, self._cutters, float(wear))
        self._cutters["frailty"], self._tracker["steady_force_kn"] = self._frailty, 0.0
        self._first_spread, self._abrasion = spread, np.zeros(len(self._layers))
        self._first_wear = wear

    @property
    def life(self) -> Life:
        wear = self._state["wear"].item(0)
        own = math.hypot(self._scatter, _MODEL_SPREAD) * (wear - self._first_wear)
        spread = math.hypot(self._first_spread, own, self.layer_spread * math.sqrt(self._abrasion @ self._abrasion))
        left = life_left(self._state, self._record, self._cutters, 0)
        damaged = self._state["failed"].item(0) > 0
        return Life(wear, left, math.hypot(spread, _DAMAGE_SPREAD * wear * damaged), damaged)

    def _layer_at(self, depth_m: float) -> int:
        return min(int(self._bottoms_m.searchsorted(depth_m)), len(self._points) - 1)

    def roll(self, samples: Floats, depth_m: float, row_s: float = 1.0) -> None:
        """Add the wear of these samples, which may include stops."""
        c, index, s = self._c, self._layer_at(depth_m), self._state[0]
        samples, last_m, self._depth_m = np.asarray(samples, dtype=float), self._depth_m, depth_m
        surrogate.drift(self._surrogate.belief, 0.0 if last_m is None else abs(last_m - depth_m), 1.0)
        if row_s == 1 and (start := _ramp_start(self._tracker, samples)) >= 0:
            learn_from_ramp(self._tracker, self._surrogate, samples[start : start + tracking.RAMP_S])
        rock_strength = self._surrogate.state.item(surrogate.STRENGTH)
        cai = self._geology[index].cai * math.exp(c.cai_correlation * rock_strength + self.layer_spread**2 / 2)
        s["cai"], s["force0_kn"], before = cai, self._points[index].force_kn, s["wear"]
        _roll(self._state, self._record, self._cutters, samples, row_s, depth_m)
        load_kn = max(s["force_kn"], 1.0) / c.cutters
        abrasive_share = 1 - laws.wear_per_m_rolled(c, load_kn, 0.0) / laws.wear_per_m_rolled(c, load_kn, cai)
        self._abrasion[index] += abrasive_share * (s["wear"] - before)

    def break_cutter(self, ripple: float) -> None:
        """Lose the most worn cutter if it could be spent, and otherwise the one whose loss best explains `ripple`."""
        life, sound_wear = self.life, np.where(self._cutters["failed"][0], 0.0, self._cutters["wear"][0])
        # A second failure on one set is far likelier to be a cascade than another accident.
        if sound_wear.max() > 0 and (life.damaged or life.left < _SPENT_SIGMAS * life.spread):
            self._cutters["wear"] = np.minimum(self._cutters["wear"] / sound_wear.max(), 1.0)
            head.break_cutter(self._state, self._record, self._cutters, 0, int(sound_wear.argmax()))
            return
        misfits = []
        for index in range(self._cutters.shape[1]):
            state, cutters = self._state.copy(), self._cutters.copy()
            head.break_cutter(state, self._record, cutters, 0, index)
            misfits.append(math.inf if self._cutters["failed"][0, index] else abs(state["imbalance"][0] - ripple))
        head.break_cutter(self._state, self._record, self._cutters, 0, int(np.argmin(misfits)))

    def features(self, window: Floats, depth_m: float, since_change_m: float, row_s: float = 1.0) -> Floats:
        """`MONITOR_FEATURE_NAMES` for one window of thrust rows. The window also corrects the rock's strength."""
        c, index, window = self._c, self._layer_at(depth_m), np.asarray(window, dtype=float)
        layer, point = self._geology[index], self._points[index]
        if self.describes:
            paper = window_features(
                window[None], self._rocks.index(rock_key(layer.rock)), layer.ucs_mpa, since_change_m
            )
        else:
            paper = _UNDESCRIBED
        means = (window.sum(axis=0) / len(window)).tolist()
        speed_rpm, force_kn, torque_knm, rate_m_h = (max(means[i], 1e-6) for i in (SPEED, FORCE, TORQUE, RATE))
        cut_mm = rate_m_h / laws.rate_m_h(1.0, speed_rpm)

        model, blunting = self._surrogate, 1 + c.blunting * self._state["bluntness"].item(0)
        torque0_knm = blunting * point.torque_knm / laws.weakening(c, point.speed_rpm)
        model.point[:] = np.log([speed_rpm, force_kn, blunting * point.force_kn, torque0_knm, point.penetration_mm])
        model.linearise()
        _correct(model.arrays, math.log(cut_mm), math.log(torque_knm))
        self._tracker["steady_force_kn"], self._tracker["blockiness"] = force_kn, laws.blockiness(layer.rqd)

        life = self.life
        physics = (
            life.wear,
            life.spread,
            model.state[surrogate.STRENGTH] + math.log(blunting),
            math.log(laws.specific_energy_kwh_m3(c, torque_knm, force_kn, cut_mm) / point.specific_energy_kwh_m3),
            math.log(force_kn / cut_mm / (point.force_kn / point.penetration_mm)),
            math.log(cut_mm) - model.belief.rows[surrogate.PENETRATION, 0],
            load_ripple(window, row_s, c.rated_current_a * c.idle_current_share),
        )
        return np.concatenate([paper[0], physics])
