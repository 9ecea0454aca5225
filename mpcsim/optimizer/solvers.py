"""The two solvers, each one CasADi function from the argument vector to the result vector."""

from functools import lru_cache
from typing import NamedTuple

import casadi as ca

from mpcsim.arrays import Value
from mpcsim.optimizer.calls import numpy_on_symbols
from mpcsim.optimizer.compiling import compile_cached
from mpcsim.optimizer.problem import Problem, Tuning
from mpcsim.optimizer.transcription import Transcription

_QP_TOLERANCE = 1e-5
_IPOPT_TOLERANCE = 1e-4
# The last plan is close, so the barrier starts low.
_IPOPT = {"print_level": 0, "sb": "yes", "max_iter": 200, "mu_init": 1e-5, "bound_push": 1e-6}


class Solver(NamedTuple):
    function: ca.Function
    result_shapes: dict[str, tuple[int, ...]]
    limit_names: tuple[str, ...]


@lru_cache(maxsize=16)
def build(problem: Problem, tuning: Tuning) -> Solver:
    with numpy_on_symbols():
        program = Transcription(problem, tuning)
    arguments = ca.MX.sym("arguments", program.arguments.numel())
    solve = _ipopt if tuning.solver == "ipopt" else _gauss_newton
    limits = (len(program.limit_names),)
    shapes = {
        "solved": (1,),
        "plan": (len(tuning.blocks), problem.inputs),
        "excess": limits,
        "prices": limits,
        "outputs": (tuning.horizon, program.outputs.numel() // tuning.horizon),
    }
    results = ca.densify(ca.vertcat(*solve(program, tuning, arguments)))
    function = ca.Function("solve", [arguments], [results])
    if tuning.compile and tuning.solver != "ipopt":
        function = compile_cached(function)
    return Solver(function, shapes, program.limit_names)


def _is_optimal(stationarity: Value, violations: Value, tolerance: float) -> Value:
    """The solvers' own flags cost more to fetch than a solve, so check the conditions. Any NaN fails them."""
    met = ca.vertcat(ca.sumsqr(stationarity) / tolerance, violations) < tolerance
    return ca.eq(ca.sum1(met), met.numel())


def _limit_prices(program: Transcription, tuning: Tuning, multipliers: Value) -> Value:
    limits, blocks = len(program.limit_names), len(tuning.blocks)
    return ca.sum2(ca.reshape(multipliers[: limits * blocks, 0], limits, blocks))


def _gauss_newton(program: Transcription, tuning: Tuning, arguments: ca.MX) -> list[ca.MX]:
    """One damped Gauss-Newton step from the last plan: linearise, then solve a dense quadratic program."""
    p, no_slack = program, ca.DM.zeros(program.slack.numel())
    rows, start = ca.substitute(p.rows, p.slack, no_slack), ca.vertcat(p.plan, no_slack)
    model = {
        "h": p.hessian,
        "g": p.gradient,
        "a": p.row_slope,
        "lba": p.row_lower - rows,
        "uba": p.row_upper - rows,
        "lbx": p.lower - start,
        "ubx": p.upper - start,
    }
    linearise = ca.Function("linearise", [p.arguments], [*model.values(), p.outputs], {"cse": True})
    *values, outputs = linearise(arguments)
    structure = {"h": p.hessian.sparsity(), "a": p.row_slope.sparsity()}
    options = {"error_on_fail": False, "inputs_check": False, "daqp": {"iter_limit": 200, "primal_tol": 1e-8}}
    solution = ca.conic("qp", "daqp", structure, options)(**dict(zip(model, values, strict=True)))

    (h, g, a, lba, uba, lbx, ubx), step, size = values, solution["x"], p.plan.numel()
    rows = a @ step
    solved = _is_optimal(
        h @ step + g + (solution["lam_a"].T @ a).T + solution["lam_x"],
        ca.vertcat(lba - rows, rows - uba, lbx - step, step - ubx),
        _QP_TOLERANCE,
    )
    plan = arguments[:size] + step[:size]
    return [solved, plan, step[size:, 0], _limit_prices(p, tuning, solution["lam_a"]), outputs]


def _ipopt(program: Transcription, tuning: Tuning, arguments: ca.MX) -> list[ca.MX]:
    """The same program solved to convergence, with exact derivatives: the reference."""
    p, size = program, program.plan.numel()
    data = p.arguments[size:]
    options = {"print_time": False, "error_on_fail": False, "show_eval_warnings": False, "inputs_check": False}
    options |= {"calc_lam_p": False, "ipopt": _IPOPT}  # type: ignore[dict-item]
    solver = ca.nlpsol("nlp", "ipopt", {"x": p.variables, "p": data, "f": p.cost, "g": p.rows}, options)
    bounds = ca.Function("bounds", [p.arguments], [p.lower, p.upper, p.row_lower, p.row_upper])(arguments)
    start = ca.vertcat(arguments[:size], ca.DM.zeros(p.slack.numel()))
    solution = solver(x0=start, p=arguments[size:], **dict(zip(("lbx", "ubx", "lbg", "ubg"), bounds, strict=True)))

    bound_prices, row_prices = ca.SX.sym("lam_x", p.variables.numel()), ca.SX.sym("lam_g", p.rows.numel())
    solved = _is_optimal(
        ca.gradient(p.cost + ca.dot(row_prices, p.rows), p.variables) + bound_prices,
        ca.vertcat(p.row_lower - p.rows, p.rows - p.row_upper, p.lower - p.variables, p.variables - p.upper),
        _IPOPT_TOLERANCE,
    )
    results = ca.vertcat(solved, p.variables, _limit_prices(p, tuning, row_prices), p.outputs)
    finish = ca.Function("finish", [p.variables, data, bound_prices, row_prices], [results])
    return [finish(solution["x"], arguments[size:], solution["lam_x"], solution["lam_g"])]
