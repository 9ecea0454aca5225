"""The compiled part of an MPC step: from an observation to what the surrogate and the optimizer need."""

import math
from statistics import NormalDist
from types import SimpleNamespace

import numpy as np

from mpcsim.arrays import Floats, Record
from mpcsim.control import reaming_problem as problem
from mpcsim.control import surrogate
from mpcsim.control.options import MpcOptions
from mpcsim.control.surrogate import Belief
from mpcsim.env import observation as seen
from mpcsim.jit import compiled, jitable
from mpcsim.learning import kalman
from mpcsim.plant import laws
from mpcsim.plant.constants import as_record
from mpcsim.plant.cutting import ROUGHNESS_MEMORY

# The columns of a profile: the rock every `GRID_M`, from the bottom up. The first four are a stage's.
GRID_M = 0.05
BLOCKINESS, LOOSENING = 4, 5

_LEAST_SHARE = 0.05  # of top speed and top force: logarithms need a floor
_MODEL_NOISE = 0.004
_FIRM_SLOPE = 0.1  # probing ends once d(log penetration)/d(log force) is known this well
_PROBE_PERIODS = 2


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
    t.survey_ahead = options.survey_ahead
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
def sense(tracker: Record, profile: Floats, belief: Belief, observation: Floats, interrupted: bool) -> None:
    """Follow the drives and the face through the last period, and point the surrogate at it."""
    t, o = tracker[0], observation
    reamed_m = o[seen.PROGRESS] * t.length_m if math.isfinite(o[seen.PROGRESS]) else t.reamed_m
    middle_m = (t.reamed_m + reamed_m) / 2 if t.periods else reamed_m
    t.reamed_m = reamed_m
    if o[seen.SIGNAL] > 0:
        surrogate.drift(belief, t.rate_m_h * t.period_s / 3600, _look_up(profile, middle_m, LOOSENING))

    # The setpoints, through the drives' lag, are less noisy than the readings. The readings only confirm them.
    if math.isfinite(o[seen.SPEED_SET] + o[seen.FORCE_SET] + o[seen.FORCE_CAP]):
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


@compiled
def prepare(
    tracker: Record,
    profile: Floats,
    belief: Belief,
    observation: Floats,
    shared: Floats,
    stages: Floats,
    bounds: Floats,
) -> None:
    """Learn from the last period if it was steady, then write the optimizer's view of the periods to come."""
    t, o = tracker[0], observation
    blockiness = _look_up(profile, t.reamed_m, BLOCKINESS)
    periods_of_roughness = t.period_s * (1 - ROUGHNESS_MEMORY) / (1 + ROUGHNESS_MEMORY)
    rough_variance = laws.torque_roughness(t, blockiness) ** 2 / max(periods_of_roughness, 1.0)
    # The first steady period after a stop still holds the tail of the ramp.
    if t.steady_periods >= 2:
        share = 30 / (t.period_s * o[seen.SIGNAL])
        speed_rpm = math.exp(belief.vector[surrogate.SPEED])
        surrogate.learn(
            belief,
            np.log(o[seen.RATE] * t.rate_limit_m_h / laws.rate_m_h(1.0, speed_rpm)) + share * t.rate_noise**2 / 2,
            np.log(o[seen.TORQUE] * t.torque_limit_knm),
            (share * t.rate_noise**2 + _MODEL_NOISE**2, share * t.torque_noise**2 + rough_variance + _MODEL_NOISE**2),
        )

    state, depth_m = belief.vector[surrogate.POINT_SIZE :], t.bottom_m - t.reamed_m
    shared[problem.DEPTH_M], shared[problem.BLOCKINESS] = depth_m, blockiness
    for i in range(len(state)):
        shared[problem.SURROGATE + i] = state[i]
    bounds[1, 0] = math.log(t.speed_limit_rpm)
    bounds[1, 1] = math.log(min(t.force_limit_kn, laws.force_cap_kn(t, depth_m)))
    bounds[0, 0], bounds[0, 1] = bounds[1, 0] + math.log(_LEAST_SHARE), bounds[1, 1] + math.log(_LEAST_SHARE)

    gradient, step_m = belief.rows[surrogate.TORQUE, 1:], t.rate_m_h * t.period_s / 3600
    variance = kalman.spread(belief.covariance, gradient) + rough_variance + t.bias**2
    for i in range(len(state)):
        variance += 2 * step_m * belief.prior[0, i] * belief.prior[1, i] * gradient[i] ** 2
    # Each later stage will be planned again with fresh readings, so it needs no more margin than the first.
    margin = math.exp(t.risk_sigmas * math.sqrt(variance))
    abrasivity = math.exp(t.cai_correlation * state[surrogate.STRENGTH])
    for k in range(len(stages)):
        at_m = t.reamed_m + step_m * (0.5 + k * t.survey_ahead)
        for column in range(problem.TORQUE_MARGIN):
            stages[k, column] = _look_up(profile, at_m, column)
        stages[k, problem.CAI] *= abrasivity
        stages[k, problem.TORQUE_MARGIN] = margin

    slope_spread = math.sqrt(max(kalman.spread(belief.covariance, belief.rows[surrogate.FORCE_SLOPE, 1:]), 0.0))
    doubt = min(max(slope_spread / _FIRM_SLOPE - 1, 0.0), 1.0)
    t.dip = t.probe * doubt * (t.periods // _PROBE_PERIODS % 2)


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
