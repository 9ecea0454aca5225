"""The safety filter's problem: the setpoint nearest to the wanted one that keeps the MPC's limits."""

import math
from dataclasses import dataclass

import casadi as ca
import numpy as np
from casadi import SX

from mpcsim.arrays import Value
from mpcsim.control.reaming_problem import STAGE_SIZE, ReamingProblem
from mpcsim.optimizer import Problem

# A stage ends with the wanted speed and force, as shares of the rig's limits.
WANTED = slice(STAGE_SIZE, STAGE_SIZE + 2)

# Of top speed and top force: logarithms need a floor.
LEAST_SHARE = 0.005


def drive_response(now: Value, target: Value, lag_s: float, ramp: float, period_s: float) -> tuple[Value, Value]:
    """A lag with a rate limit: its mean over a period, and where it ends.

    The MPC moves gently and leaves the rate limit out. A policy may jump, and then the feed takes minutes to follow.
    """
    gap = np.fabs(target - now)
    ramp_s = np.fmin(np.fmax(gap / ramp - lag_s, 0.0), period_s)
    after_ramp = gap - ramp * ramp_s
    left = after_ramp * np.exp((ramp_s - period_s) / lag_s)
    mean_gap = (ramp_s * (gap + after_ramp) / 2 + lag_s * (after_ramp - left)) / period_s
    return target - np.sign(target - now) * mean_gap, target - np.sign(target - now) * left


@dataclass(frozen=True)
class SafetyProblem(ReamingProblem):
    """Limits must hold over the coming period, and for good if the setpoint is held, so a safe next action exists.

    A point is the held setpoint, then the period's mean. The outputs are the surrogate's at each, then the setpoint
    as shares, which keeps the cost convex.
    """

    stage_size = STAGE_SIZE + 2

    def point(self, state: SX, inputs: SX) -> SX:
        c, now, target = self.c, ca.exp(state), ca.exp(inputs)
        speed = drive_response(now[0], target[0], c.speed_lag_s, c.speed_ramp_rpm_s, c.period_s)[0]
        force = drive_response(now[1], target[1], c.force_lag_s, c.force_ramp_kn_s, c.period_s)[0]
        return ca.vertcat(inputs, ca.log(speed), ca.log(force))

    def advance(self, state: SX, inputs: SX, output: SX) -> SX:
        return inputs

    def model(self, point: SX, stage: SX, shared: SX) -> SX:
        tops = ca.DM([math.log(self.c.speed_limit_rpm), math.log(self.c.force_limit_kn)])
        held, mean = super().model(point[:2], stage, shared), super().model(point[2:], stage, shared)
        return ca.vertcat(held, mean, ca.exp(point[:2] - tops))

    def linearise(self, points: SX, stages: SX, shared: SX) -> tuple[SX, SX]:
        return Problem.linearise(self, points, stages, shared)  # the MPC's shortcut is for one prediction a stage

    def cost(self, point: SX, output: SX, stage: SX, shared: SX) -> SX:
        return ca.sumsqr(output[4:] - stage[WANTED])

    def limits(self, point: SX, output: SX, stage: SX, shared: SX) -> dict[str, SX]:
        held = super().limits(point[:2], output[:2], stage, shared)
        mean = super().limits(point[2:], output[2:4], stage, shared)
        # The speed gets there long before the force does, and stick-slip outlasts its cause.
        mean["stick_slip"] = super().limits(point[:2], output[2:4], stage, shared)["stick_slip"]
        return held | {f"{name}_on_the_way": excess for name, excess in mean.items()}
