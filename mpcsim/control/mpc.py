"""The model predictive controllers: one loop, around an ELM, the physical formula, or the truth."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.control import tracking
from mpcsim.control.base import Controller
from mpcsim.control.curves import Curve, ElmCurve, PhysicsCurve
from mpcsim.control.options import MpcOptions
from mpcsim.control.ramps import learn_from_ramp
from mpcsim.control.reaming_problem import WEAR_PRICE, ReamingProblem
from mpcsim.control.surrogate import STRENGTH, surrogate_for
from mpcsim.env.fleet import Fleet
from mpcsim.errors import InputError
from mpcsim.optimizer import Optimizer, Status, Tuning, growing_blocks
from mpcsim.plant import laws
from mpcsim.plant.constants import constants, layer_table
from mpcsim.plant.ground import survey_profile, true_profile
from mpcsim.scenario import Scenario

# The curvature of the cost that Gauss-Newton misses, along log speed and log force.
_DAMPING = (0.5, 3.0)
_CONTACT_LOOSENING = 4.0
_STATUS_NAMES = [status.name.lower().replace("_", " ") for status in Status]

_elm_curve = lru_cache(maxsize=16)(ElmCurve)


class ElmMpc(Controller):
    """Least cost per metre over a horizon, predicted by an ELM that learns online."""

    Options = MpcOptions

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        super().__init__(scenario)
        self.options = o = MpcOptions.parse(options, type(self).__name__)
        self.c = c = constants(scenario)
        curve = self._curve()
        self.surrogate = surrogate_for(c, curve, o.learning, o.correction, o.memory_m, o.compile)
        blocks = growing_blocks(o.horizon, o.blocks) if isinstance(o.blocks, int) else o.blocks
        tuning = Tuning(blocks, (o.move_weight,) * 2, _DAMPING, o.limit_weight, o.solver, o.compile)
        self.optimizer = Optimizer(self._problem(curve), tuning)

        depths_m, layers = tracking.profile_depths_m(c), layer_table(scenario)
        contacts_m = np.r_[-np.inf, layers["to_m"][:-1], np.inf]
        below = np.searchsorted(contacts_m, depths_m)
        near = np.minimum(contacts_m[below] - depths_m, depths_m - contacts_m[below - 1]) < 2 * c.contact_error_m + 0.3
        loosening = np.where(near & o.survey_ahead, _CONTACT_LOOSENING, 1.0)
        self.profile = tracking.profile_table(c, survey_profile(c, layers, depths_m), loosening)
        self.reset()

    def _curve(self) -> Curve:
        o = self.options
        return _elm_curve(self.scenario.cutting, self.c.speed_limit_rpm, o.hidden, o.activation)

    def _problem(self, curve: Curve) -> ReamingProblem:
        return ReamingProblem(curve, self.options, tuple(vars(self.c).items()))

    def reset(self, seed: int | None = None) -> None:
        self.tracker = tracking.new_tracker(self.c, self.options)
        self.surrogate.reset()
        self.optimizer.reset()
        self.optimizer.max_move[:] = self.options.max_move
        self.status: Status | None = None

    @property
    def solver_fallbacks(self) -> int:  # type: ignore[override]
        return self.optimizer.fallbacks

    def act(self, observation: Floats, info: Mapping[str, Any]) -> Floats:
        self.update(observation, info)
        optimizer, action = self.optimizer, np.empty(2, np.float32)
        self.status = optimizer.solve()
        tracking.command(self.tracker, optimizer.plan, optimizer.outputs, optimizer.state, optimizer.previous, action)
        return action

    def update(self, observation: Floats, info: Mapping[str, Any]) -> None:
        """Learn from the last period, and give the optimizer the present."""
        optimizer, model, tracker, profile = self.optimizer, self.surrogate, self.tracker, self.profile
        observation = np.ascontiguousarray(observation, np.float32)
        if observation.shape != self.panel.observation_shape:
            raise InputError(f"The observation has shape {observation.shape}. Pass one of mpcsim/Reaming-v0's.")
        ramping = tracking.sense(tracker, profile, model.arrays, observation, bool(info.get("supervising")))
        if ramping and "samples" in info:
            learn_from_ramp(tracker, model, info["samples"])
        if self.status is not Status.SOLVED:
            self._take_safe_setpoint()
        model.linearise()
        tracking.prepare(
            tracker, profile, model.arrays, observation, optimizer.shared, optimizer.stages, optimizer.bounds
        )
        optimizer.shared[WEAR_PRICE] = info.get("wear_price", self.c.cutter_set)

    def _take_safe_setpoint(self) -> None:
        """Half speed, and the survey's force, eased until its torque is half the limit. A raise starts there."""
        c, optimizer, (_, _, force0, torque0, _) = self.c, self.optimizer, self.surrogate.point
        force = force0 + min(math.log(c.torque_limit_knm / 2) - torque0, 0.0)
        cap_kn = min(c.force_limit_kn, laws.force_cap_kn(c, c.bottom_m))
        optimizer.safe[:] = math.log(c.speed_limit_rpm / 2), min(force, math.log(cap_kn))
        if self.status is None:
            optimizer.previous[:] = optimizer.state[:] = self.surrogate.point[:2] = optimizer.safe

    def binding_limit(self) -> tuple[str, float]:
        """The limit that holds the plan back, and the share by which it cannot be met; or `("", 0)`."""
        name, log_excess = self.optimizer.binding()
        if name:
            return name, math.expm1(log_excess)
        (speed, force), (top_speed, top_force) = self.optimizer.previous.tolist(), self.optimizer.upper.tolist()
        if force > top_force - 1e-6:
            return "cutter_load" if top_force > math.log(
                self.c.cutters * self.c.cutter_limit_kn
            ) - 1e-6 else "pull", 0.0
        return "speed" if speed > top_speed - 1e-6 else "", 0.0

    def diagnostics(self) -> dict[str, Any]:
        limit, excess = self.binding_limit()
        plan, predictions = np.exp(self.optimizer.plan), np.exp(self.optimizer.outputs)
        penetration_mm, torque_knm = predictions[0].tolist()
        return {
            "status": _STATUS_NAMES[self.status or 0],
            "binding_limit": limit,
            "limit_excess": excess,
            "predicted_rate_m_h": laws.rate_m_h(penetration_mm, plan.item(0)),
            "predicted_torque_knm": torque_knm,
            "plan_speed_rpm": plan[:, 0],
            "plan_force_kn": plan[:, 1],
            "plan_periods": self.optimizer.tuning.blocks,
            "horizon_penetration_mm": predictions[:, 0],
            "horizon_torque_knm": predictions[:, 1],
        }


class PhysicsMpc(ElmMpc):
    """The same loop around the plant's own formula, whose parameters it estimates online."""

    def _curve(self) -> Curve:
        return PhysicsCurve(self.scenario.cutting)


class Oracle(PhysicsMpc):
    """The same optimizer, given the true rock, wear and cutting law. A yardstick: it could not be built."""

    def __init__(self, scenario: Scenario, **options: Any) -> None:
        law = dict(scenario.cutting)
        known = {f"cutting.{name}": value for name, value in scenario.truth.to_dict().items() if name in law}
        self._fleet: Fleet | None = None
        super().__init__(scenario.changed(known), **options | {"learning": False, "correction": False})

    def reveal(self, fleet: Fleet) -> None:
        """Show it the raise that the environment has just been reset to."""
        self._fleet = fleet
        rocks = true_profile(fleet.c, fleet.layers, fleet.states["key"][0], tracking.profile_depths_m(fleet.c))
        self.profile = tracking.profile_table(fleet.c, rocks, 1.0)

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self.tracker["cai_correlation"] = self.tracker["bias"] = 0.0

    def update(self, observation: Floats, info: Mapping[str, Any]) -> None:
        if self._fleet is None:
            raise InputError("oracle has not seen the truth. Use simulate(), or call reveal(env.unwrapped.fleet).")
        # Blunt cutters act exactly as stronger rock does.
        self.surrogate.state[STRENGTH] = math.log1p(self.c.blunting * self._fleet.states["bluntness"].item(0))
        super().update(observation, info)
