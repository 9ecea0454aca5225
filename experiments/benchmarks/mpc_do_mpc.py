"""do-mpc on the product's problem: IPOPT, warm-started in the variables and the multipliers, recording little."""

import warnings

import casadi as ca
import numpy as np
from mpc_peer import Peer

from mpcsim.optimizer.calls import numpy_on_symbols

with warnings.catch_warnings(action="ignore"):  # about optional features
    import do_mpc

VERSION = do_mpc.__version__
_IPOPT = {
    "print_level": 0,
    "sb": "yes",
    "tol": 1e-5,
    "mu_init": 1e-6,
    "warm_start_init_point": "yes",
    "warm_start_bound_push": 1e-8,
    "warm_start_slack_bound_push": 1e-8,
    "warm_start_mult_bound_push": 1e-8,
}


class DoMpc(Peer):
    def __init__(self, ours):
        super().__init__(ours)
        with numpy_on_symbols():
            self._set_up()

    def _set_up(self):
        problem, horizon = self.problem, self.tuning.horizon
        model = do_mpc.model.Model("discrete", "SX")
        model.set_variable("_x", "x", self.initial.size)
        model.set_variable("_u", "move", problem.inputs)
        model.set_variable("_tvp", "p", self.parameters.shape[1])
        model.set_rhs("x", self.stage(model.x["x"], model.u["move"], model.tvp["p"])["following"])
        model.setup()
        stage = self.stage(model.x["x"], model.u["move"], model.tvp["p"])

        self.mpc = mpc = do_mpc.controller.MPC(model)
        mpc.set_param(
            n_horizon=horizon,
            t_step=1.0,
            use_terminal_bounds=True,
            nl_cons_single_slack=True,
            store_lagr_multiplier=False,
            store_solver_stats=[],
            nlpsol_opts={"print_time": False, "calc_lam_p": False} | {f"ipopt.{k}": v for k, v in _IPOPT.items()},
        )
        mpc.set_objective(lterm=stage["cost"] / horizon, mterm=ca.DM(0))
        mpc.set_rterm(move=0.0)
        weight = self.tuning.limit_weight / horizon  # it charges the one slack at every stage
        mpc.set_nl_cons("limits", stage["limits"], ub=0.0, soft_constraint=True, penalty_term_cons=weight)
        free = np.full(problem.states, np.inf)
        mpc.bounds["lower", "_x", "x"] = np.r_[-free, -self.span]
        mpc.bounds["upper", "_x", "x"] = np.r_[free, 0 * self.span]
        mpc.bounds["lower", "_u", "move"], mpc.bounds["upper", "_u", "move"] = -self.largest_move, self.largest_move
        self._table = mpc.get_tvp_template()
        mpc.set_tvp_fun(lambda _: self._table)
        mpc.setup()

    def step(self, first):
        self._table.master = ca.DM(np.concatenate([self.parameters.ravel(), self.parameters[-1]]))
        with numpy_on_symbols():
            if first:
                self.mpc.x0 = self.initial
                self.mpc.set_initial_guess()
            move = self.mpc.make_step(self.initial).ravel()
        self.mpc.data.init_storage()  # or its history slows each step down
        return move, self.mpc.solver_stats["success"]
