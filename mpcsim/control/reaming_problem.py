"""Reaming as a problem for the optimizer. Inputs and states are log speed and log force."""

import math
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import casadi as ca
from casadi import SX

from mpcsim.control import economics
from mpcsim.control.curves import Curve, ElmCurve
from mpcsim.control.options import MpcOptions
from mpcsim.control.surrogate import OFFSETS, predict
from mpcsim.optimizer import Problem
from mpcsim.optimizer.batching import linearise_around
from mpcsim.plant import laws

# A stage: the survey's log operating point, its CAI, and the factor by which the torque may pass its prediction.
STAGE_SIZE = 5
CAI, TORQUE_MARGIN = 3, 4

# The shared numbers. The surrogate's state follows them.
WEAR_PRICE, DEPTH_M, BLOCKINESS, SURROGATE = range(4)

# Other objectives leave a valley of equal optima; this much cost picks the cheapest.
_TIE_BREAK = 0.01


def lag_shares(c: SimpleNamespace) -> tuple[tuple[float, float], tuple[float, float]]:
    """The share of a step in speed and in force that is still to come: at a period's end, and on average over it."""
    speed, force = 1 - c.speed_gain, 1 - c.force_gain
    at_end = speed**c.period_s, force**c.period_s
    return at_end, (
        speed * (1 - at_end[0]) / c.speed_gain / c.period_s,
        force * (1 - at_end[1]) / c.force_gain / c.period_s,
    )


@dataclass(frozen=True)
class ReamingProblem(Problem):
    curve: Curve
    options: MpcOptions
    constants: tuple[tuple[str, float], ...] = field(repr=False)

    states = inputs = 2
    stage_size = STAGE_SIZE

    @property
    def shared_size(self) -> int:  # type: ignore[override]
        return SURROGATE + self.curve.terms + OFFSETS

    @property
    def c(self) -> SimpleNamespace:
        return SimpleNamespace(**dict(self.constants))

    def expand(self, shared: SX) -> SX:
        return ca.vertcat(shared[:SURROGATE], self.curve.weights(shared[SURROGATE:-OFFSETS]), shared[-OFFSETS:])

    def point(self, state: SX, inputs: SX) -> SX:
        return inputs + ca.DM(lag_shares(self.c)[1]) * (state - inputs)

    def advance(self, state: SX, inputs: SX, output: SX) -> SX:
        return inputs + ca.DM(lag_shares(self.c)[0]) * (state - inputs)

    def model(self, point: SX, stage: SX, shared: SX) -> SX:
        return predict(self.curve, ca.vertcat(point, stage[:CAI]), shared[SURROGATE:-OFFSETS], shared[-OFFSETS:])

    def linearise(self, points: SX, stages: SX, shared: SX) -> tuple[SX, SX]:
        if not isinstance(self.curve, ElmCurve):
            return super().linearise(points, stages, shared)
        return linearise_around(
            lambda curve: replace(self, curve=curve).model, self.curve.tangents, 2, points, stages, shared
        )

    def _duty(self, point: SX, output: SX, shared: SX) -> economics.Duty:
        return economics.Duty._make([*ca.vertsplit(ca.exp(ca.vertcat(point, output))), shared[DEPTH_M]])

    def cost(self, point: SX, output: SX, stage: SX, shared: SX) -> SX:
        """In logarithms, so that it is convex and free of the currency. Wear is charged by the metre, not the hour."""
        c, options, duty = self.c, self.options, self._duty(point, output, shared)
        log_cost = ca.log(
            options.time_weight * c.rig_per_h / duty.rate_m_h
            + options.energy_weight * c.energy_per_kwh * economics.energy_kwh_per_m(c, duty)
            + options.wear_weight * shared[WEAR_PRICE] * economics.wear_per_m(c, duty, stage[CAI])
            + options.wear_weight * economics.breakage_cost_per_m(c, duty, shared[BLOCKINESS])
        )
        if options.objective == "cost":
            return log_cost
        aims = {
            "advance": -ca.log(duty.rate_m_h),
            "specific-energy": ca.log(
                laws.specific_energy_kwh_m3(c, duty.torque_knm, duty.force_kn, duty.penetration_mm)
            ),
            "rate": (ca.log(duty.rate_m_h) - math.log(options.target_rate_m_h)) ** 2,
        }
        return aims[options.objective] + _TIE_BREAK * log_cost

    def limits(self, point: SX, output: SX, stage: SX, shared: SX) -> dict[str, SX]:
        duty = self._duty(point, output, shared)
        cautious = duty._replace(torque_knm=duty.torque_knm * stage[TORQUE_MARGIN])
        return {name: ca.log(ratio) for name, ratio in economics.limit_ratios(self.c, cautious).items()}
