from dataclasses import dataclass

import casadi as ca
import numpy as np

from mpcsim.optimizer import Optimizer, Problem, Tuning

STEP_S = 0.2


@dataclass(frozen=True)
class Pendulum(Problem):
    """Turn a damped pendulum to a target angle, by Euler steps.

    A stage holds the target. The shared numbers are gravity and the top speed. The output is the acceleration.
    """

    states, inputs, stage_size, shared_size = 2, 1, 1, 2
    linear: bool = False

    def model(self, point, stage, shared):
        angle, speed, torque = ca.vertsplit(point)
        return torque - shared[0] * (angle if self.linear else np.sin(angle)) - 0.5 * speed

    def advance(self, state, inputs, output):
        return ca.vertcat(state[0] + STEP_S * state[1], state[1] + STEP_S * output)

    def cost(self, point, output, stage, shared):
        return (point[0] - stage[0]) ** 2 + 0.1 * point[1] ** 2 + 0.01 * point[2] ** 2

    def limits(self, point, output, stage, shared):
        return {"speed": point[1] + STEP_S * output - shared[1], "angle": point[0] - 3.0}


def pose(optimizer):
    optimizer.lower[:], optimizer.upper[:], optimizer.max_move[:] = -1.5, 1.5, 0.6
    optimizer.shared[:], optimizer.stages[:], optimizer.safe[:] = (1.0, 0.6), 1.0, -0.25
    return optimizer


def pendulum(blocks=(1, 1, 2, 3, 5), linear=False, damping=0.01, **tuning):
    return pose(Optimizer(Pendulum(linear), Tuning(blocks, (0.1,), (damping,), **tuning)))


def swing(optimizer, steps, gravity=1.0):
    """The closed loop, on a pendulum of its own. Returns a row of angle, speed and torque for each step."""
    rows = []
    for _ in range(steps):
        optimizer.solve()
        (angle, speed), torque = optimizer.state.tolist(), optimizer.plan.item(0)
        optimizer.previous[:] = torque
        optimizer.state[:] += STEP_S * np.array([speed, torque - gravity * np.sin(angle) - 0.5 * speed])
        rows.append([*optimizer.state, torque])
    return np.array(rows)
