"""The compiled part of an MPC step: from an observation to what the surrogate and the optimizer need."""

import math
from statistics import NormalDist
from types import SimpleNamespace
from typing import Any

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import excitation, surrogate
from mpcsim.control import reaming_problem as problem
from mpcsim.control.options import MpcOptions
from mpcsim.control.surrogate import Belief
from mpcsim.env import observation as seen
from mpcsim.jit import compiled, finite, jitable
from mpcsim.learning import kalman
from mpcsim.plant import laws
from mpcsim.plant.constants import as_record
from mpcsim.plant.cutting import ROUGHNESS_MEMORY

# The columns of a profile: the rock every `GRID_M`, from the bottom up. The first four are a stage's.
GRID_M = 0.05
BLOCKINESS, LOOSENING = 4, 5

_LEAST_SHARE = 0.05  # of top speed and top force: logarithms need a floor
_MODEL_NOISE = 0.004
_FIRM_SLOPE = 0.13  # probing ends once d(log penetration)/d(log force) is known this well
_PROBE_PERIODS = 2
_ROCKS_SHARE = 0.75  # of the apparent strength; blunt cutters and a wrong curve make the rest
_SPENT_BLUNTNESS = 0.6  # of a set that is taken off

RAMP_S = 120  # after this long without a steady period, the rock may have changed


def profile_depths_m(c: SimpleNamespace) -> Floats:
    return float(c.bottom_m) - GRID_M * np.arange(math.ceil(c.length_m / GRID_M) + 2)


def profile_table(c: SimpleNamespace, rocks: Record, loosening: Floats | float) -> Floats:
    torque0_knm = rocks.torque0_knm / laws.weakening(c, rocks.speed0_rpm)
    logs = np.log([rocks.force0_kn, torque0_knm, rocks.penetration0_mm])
    return np.column_stack(np.broadcast_arrays(*logs, rocks.cai, rocks.blockiness, loosening))


def new_tracker(c: SimpleNamespace, options: MpcOptions) -> Record:
    """The constants, the options and the running state of the functions below, as one record."""
    t = SimpleNamespace(**vars(c))
    (t.speed_left, t.force_left), (t.speed_left_mean, t.force_left_mean) = problem.lag_shares(c)
    t.risk_sigmas, t.probe = NormalDist().inv_cdf(1 - options.risk), options.probe * options.learning
    t.survey_ahead, t.ramps = options.survey_ahead, options.learning and options.correction
    t.correcting, t.unsteady_s, t.steady_force_kn = options.correction, math.inf, 0.0
    t.dither = t.asked_force = t.blockiness = t.since_change = 0.0
    t.reamed_m = t.steady_periods = t.periods = t.log_speed = t.log_force = t.rate_m_h = t.dip = 0.0
    return as_record(t)


@jitable
def _look_up(profile: Floats, reamed_m: float, column: int) -> float:
    position = min(max(reamed_m / GRID_M, 0.0), len(profile) - 1.001)
    row = int(position)
    return float(profile[row, column] + (position - row) * (profile[row + 1, column] - profile[row, column]))


@jitable
def _agrees(measured: float, log_expected: float, noise: float, bias: float) -> bool:
    return abs(measured / math.exp(log_expected) - 1) < 0.02 + 4 * math.hypot(noise, bias)


@compiled
def sense(tracker: Record, profile: Floats, arrays: Any, observation: Floats, interrupted: bool) -> bool:
    """Follow the drives and the face through the last period, and point the surrogate at it.

    Returns True if the period may hold a ramp to learn from.
    """
    t, o, belief = tracker[0], observation, Belief(*arrays)
    reamed_m = o[seen.PROGRESS] * t.length_m if finite(o[seen.PROGRESS]) else t.reamed_m
    middle_m = (t.reamed_m + reamed_m) / 2 if t.periods else reamed_m
    t.reamed_m, t.blockiness = reamed_m, _look_up(profile, reamed_m, BLOCKINESS)
    if o[seen.SIGNAL] > 0:
        surrogate.drift(belief, t.rate_m_h * t.period_s / 3600, _look_up(profile, middle_m, LOOSENING))
    if o[seen.SIGNAL] > 0 and 0 <= o[seen.SINCE_CHANGE] <= 1:
        # At the old force, new cutters would bite deep enough to stall the drive.
        if t.correcting and o[seen.SINCE_CHANGE] < t.since_change:
            surrogate.sharpen(belief, math.log1p(t.blunting * _SPENT_BLUNTNESS))
        t.since_change = o[seen.SINCE_CHANGE]

    # The setpoints, through the drives' lag, are less noisy than the readings. The readings only confirm them.
    if finite(o[seen.SPEED_SET] + o[seen.FORCE_SET] + o[seen.FORCE_CAP]):
        speed = math.log(max(o[seen.SPEED_SET], 0.01) * t.speed_limit_rpm)
        force = math.log(max(min(o[seen.FORCE_SET], o[seen.FORCE_CAP]), 0.01) * t.force_limit_kn)
    else:
        speed, force = t.log_speed, t.log_force
    point = belief.vector
    point[surrogate.SPEED] = speed + t.speed_left_mean * (t.log_speed - speed)
    point[surrogate.FORCE] = force + t.force_left_mean * (t.log_force - force)
    t.log_speed, t.log_force = (
        speed + t.speed_left * (t.log_speed - speed),
        force + t.force_left * (t.log_force - force),
    )
    for column in range(problem.CAI):
        point[surrogate.FORCE0 + column] = _look_up(profile, middle_m, column)

    spread = math.sqrt(30 / t.period_s)
    steady = (
        not interrupted
        and o[seen.SIGNAL] > 0.5
        and _agrees(o[seen.SPEED] * t.speed_limit_rpm, point[surrogate.SPEED], spread * t.speed_noise, t.bias)
        and _agrees(o[seen.FORCE] * t.force_limit_kn, point[surrogate.FORCE], spread * t.force_noise, t.bias)
    )
    t.steady_periods = t.steady_periods + 1 if steady else 0
    t.periods += 1
    if not abs(o[seen.FORCE_SET] - t.asked_force) < 1e-5:
        t.dither = 0.0  # someone else chose the force
    t.unsteady_s = 0.0 if t.steady_periods >= 2 else t.unsteady_s + t.period_s
    if interrupted or not o[seen.SINCE_CHANGE] > 0.1 / t.length_m:
        t.unsteady_s = math.inf
    return bool(t.ramps and not steady and t.unsteady_s <= RAMP_S + t.period_s)


@jitable
def readings(t: Record, rate_m_h: float, speed_rpm: float, torque_knm: float, seconds: float, rough: float) -> Any:
    """Log penetration, log torque, and their variances, from means over `seconds`."""
    rate_variance, torque_variance = 30 / seconds * t.rate_noise**2, 30 / seconds * t.torque_noise**2
    log_penetration = np.log(rate_m_h / laws.rate_m_h(1.0, speed_rpm)) + rate_variance / 2
    return (
        log_penetration,
        np.log(torque_knm),
        rate_variance + _MODEL_NOISE**2,
        torque_variance + rough + _MODEL_NOISE**2,
    )


@jitable
def rough_variance(t: Record, seconds: float) -> float:
    """Of the true torque's mean over `seconds`."""
    independent = max(seconds * (1 - ROUGHNESS_MEMORY) / (1 + ROUGHNESS_MEMORY), 1.0)
    return float(laws.torque_roughness(t, t.blockiness) ** 2 / independent)


@compiled
def prepare(
    tracker: Record,
    profile: Floats,
    arrays: Any,
    observation: Floats,
    shared: Floats,
    stages: Floats,
    bounds: Floats,
) -> None:
    """Learn from the last period if it was steady, then write the optimizer's view of the periods to come."""
    t, o, belief = tracker[0], observation, Belief(*arrays)
    rough = rough_variance(t, t.period_s)
    # The first steady period after a stop still holds the tail of the ramp.
    learning = t.steady_periods >= 2
    if learning or t.periods == 1:
        excitation.hold_level(belief)
    if t.correcting:
        excitation.credit_probe(belief, t.dither)
    if learning:
        t.steady_force_kn, speed_rpm = (
            math.exp(belief.vector[surrogate.FORCE]),
            math.exp(belief.vector[surrogate.SPEED]),
        )
        rate_m_h, torque_knm = o[seen.RATE] * t.rate_limit_m_h, o[seen.TORQUE] * t.torque_limit_knm
        read = readings(t, rate_m_h, speed_rpm, torque_knm, t.period_s * o[seen.SIGNAL], rough)
        excitation.learn_at_held_level(belief, read[0], read[1], (read[2], read[3]))

    state, depth_m = belief.vector[surrogate.POINT_SIZE :], t.bottom_m - t.reamed_m
    shared[problem.DEPTH_M], shared[problem.BLOCKINESS] = depth_m, t.blockiness
    for i in range(len(state)):
        shared[problem.SURROGATE + i] = state[i]
    bounds[1, 0] = math.log(t.speed_limit_rpm)
    bounds[1, 1] = math.log(min(t.force_limit_kn, laws.force_cap_kn(t, depth_m)))
    bounds[0, 0], bounds[0, 1] = bounds[1, 0] + math.log(_LEAST_SHARE), bounds[1, 1] + math.log(_LEAST_SHARE)

    gradient, step_m = belief.rows[surrogate.TORQUE, 1:], t.rate_m_h * t.period_s / 3600
    variance = kalman.spread(belief.covariance, gradient) + rough + t.bias**2
    for i in range(len(state)):
        variance += 2 * step_m * belief.prior[0, i] * belief.prior[1, i] * gradient[i] ** 2
    # Each later stage will be planned again with fresh readings, so it needs no more margin than the first.
    margin = math.exp(t.risk_sigmas * math.sqrt(variance))
    abrasivity = math.exp(_ROCKS_SHARE * t.cai_correlation * min(max(state[surrogate.STRENGTH], -0.7), 0.7))
    for k in range(len(stages)):
        at_m = t.reamed_m + step_m * (0.5 + k * t.survey_ahead)
        for column in range(problem.TORQUE_MARGIN):
            stages[k, column] = _look_up(profile, at_m, column)
        stages[k, problem.CAI] *= abrasivity
        stages[k, problem.TORQUE_MARGIN] = margin

    doubt = min(max(excitation.slope_spread(belief) / _FIRM_SLOPE - 1, 0.0), 1.0)
    dip = t.probe * doubt * (t.periods // _PROBE_PERIODS % 2)
    # What the dip adds to the coming period's log force, through the feed's lag, about its own mean.
    t.dither = t.probe * doubt / 2 - (dip + t.force_left_mean * (t.dip - dip))
    t.dip = dip


@compiled
def command(tracker: Record, plan: Floats, outputs: Floats, drives: Floats, previous: Floats, action: Floats) -> None:
    """Turn the plan's first move, less any probing dip, into the action, and move the optimizer's drives on."""
    t = tracker[0]
    speed, force = plan[0, 0], plan[0, 1]
    drives[0], drives[1] = speed + t.speed_left * (drives[0] - speed), force + t.force_left * (drives[1] - force)
    previous[0], previous[1] = speed, force
    t.rate_m_h = min(laws.rate_m_h(math.exp(outputs[0, surrogate.PENETRATION]), math.exp(speed)), 2 * t.rate_limit_m_h)
    action[0] = seen.to_action(math.exp(speed), t.speed_limit_rpm)
    action[1] = seen.to_action(math.exp(force) * (1 - t.dip), t.force_limit_kn)
    t.asked_force = seen.to_setpoint(action[1], 1.0)
