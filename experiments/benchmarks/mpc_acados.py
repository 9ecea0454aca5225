"""acados on the product's problem: SQP-RTI with the same Hessian and damping, HPIPM, partial condensing, warm starts.

Its Python wrapper costs several microseconds a call, so each step goes straight to the C functions.
"""

import contextlib
import ctypes
import importlib.metadata
import io
import os
import sys
import time
from functools import partial

import casadi as ca
import numpy as np
from mpc_peer import Peer

from mpcsim.optimizer.calls import numpy_on_symbols

_FIRST_ITERATIONS = 10


def load(folder):
    """Make importable the comma-deps-acados that was installed into `folder`, without its own casadi. Its version."""
    root = folder.resolve() / "acados"
    os.environ["ACADOS_SOURCE_DIR"] = str(root / "install")
    os.environ["TERA_PATH"] = str(root / "install/bin/t_renderer")
    os.environ["ACADOS_PYTHON_INTERFACE_PATH"] = str(root / "acados_template")
    for library in ("libblasfeo.so", "libhpipm.so", "libqpOASES_e.so.3.1", "libacados.so"):
        ctypes.CDLL(root / "install/lib" / library, ctypes.RTLD_GLOBAL)
    sys.path.append(str(root))
    return next(importlib.metadata.distributions(name="comma-deps-acados", path=[str(folder)])).version


def _address(array):
    return ctypes.c_void_p(array.ctypes.data)


class Acados(Peer):
    def __init__(self, ours, build_folder, condensed_stages):
        from acados_template import AcadosOcpSolver

        super().__init__(ours)
        self.kernel_s = []
        name = f"reaming_{condensed_stages}"
        with contextlib.chdir(build_folder), contextlib.redirect_stdout(io.StringIO()), numpy_on_symbols():
            self.solver = solver = AcadosOcpSolver(self._ocp(name, condensed_stages), f"{name}.json", verbose=False)
        solver.options_set("warm_start_first_qp", 1)  # or a real-time iteration starts its QP cold
        solver.options_set("qp_mu0", 1.0)

        c, self._move = ctypes.CDLL(solver.shared_lib_name), np.zeros(self.problem.inputs)
        capsule, config, dims, given, found = map(
            ctypes.c_void_p, (solver.capsule, solver.nlp_config, solver.nlp_dims, solver.nlp_in, solver.nlp_out)
        )
        update = getattr(c, f"{name}_acados_update_params")
        self._setters = [partial(update, capsule, k, _address(p), p.size) for k, p in enumerate(self.parameters)]
        for bound in (b"lbx", b"ubx"):
            set_bound = partial(c.ocp_nlp_constraints_model_set, config, dims, given, 0, bound, _address(self.initial))
            self._setters.append(set_bound)
        self._solve = partial(getattr(c, f"{name}_acados_solve"), capsule)
        self._get_move = partial(c.ocp_nlp_out_get, config, dims, found, 0, b"u", _address(self._move))

    def _ocp(self, name, condensed_stages):
        from acados_template import AcadosOcp

        ocp, problem, horizon = AcadosOcp(), self.problem, self.tuning.horizon
        model, cost, bounds, options = ocp.model, ocp.cost, ocp.constraints, ocp.solver_options
        model.name, ocp.code_export_directory = name, name
        model.x, model.u = ca.SX.sym("x", self.initial.size), ca.SX.sym("u", problem.inputs)
        model.p, ocp.parameter_values = ca.SX.sym("p", self.parameters.shape[1]), self.parameters[0].copy()
        stage = self.stage(model.x, model.u, model.p)
        model.disc_dyn_expr, model.con_h_expr = stage["following"], stage["limits"]
        model.cost_expr_ext_cost, model.cost_expr_ext_cost_custom_hess = stage["cost"], stage["hessian"]
        cost.cost_type = "EXTERNAL"

        # Its cost is the sum over stages, each with slacks of its own: that is, the horizon times our mean.
        limits = stage["limits"].numel()
        bounds.lh, bounds.uh, bounds.idxsh = np.full(limits, -20.0), np.zeros(limits), np.arange(limits)
        cost.zl = cost.zu = cost.Zl = cost.Zu = np.full(limits, float(self.tuning.limit_weight))
        bounds.x0 = self.initial.copy()
        bounds.idxbu, bounds.lbu, bounds.ubu = np.arange(problem.inputs), -self.largest_move, self.largest_move
        bounds.idxbx = bounds.idxbx_e = problem.states + np.arange(problem.inputs)
        bounds.lbx = bounds.lbx_e = -self.span
        bounds.ubx = bounds.ubx_e = 0 * self.span

        ocp.dims.N, options.tf = horizon, float(horizon)
        options.integrator_type, options.nlp_solver_type = "DISCRETE", "SQP_RTI"
        options.qp_solver, options.qp_solver_cond_N = "PARTIAL_CONDENSING_HPIPM", condensed_stages
        # The fastest settings found: multipliers warm-started too, and a loose tolerance, which costs it nothing.
        options.hpipm_mode, options.qp_solver_warm_start, options.qp_tol = "SPEED", 2, 1e-3
        options.ext_fun_compile_flags = "-O3 -fno-math-errno"
        return ocp

    def step(self, first):
        for setter in self._setters:
            setter()
        if first:
            for k in range(self.tuning.horizon + 1):
                self.solver.set(k, "x", self.initial)
            for _ in range(_FIRST_ITERATIONS - 1):
                self._solve()
        start = time.thread_time()
        failed = self._solve()
        self.kernel_s.append(time.thread_time() - start)
        self._get_move()
        return self._move, not failed
