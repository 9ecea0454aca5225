"""Matrix operations inside scalar expressions.

CasADi interprets SX one number at a time. An MX operation runs as a native loop, about five times as fast for a layer
of neurons, and takes no longer to build or compile as the layer grows.
"""

from collections.abc import Callable
from typing import Any

import casadi as ca
from casadi import SX


def matrix_call(function: Callable[..., Any], *arguments: SX) -> list[SX]:
    """What `function` returns for `arguments`, worked out by matrix operations in a single SX node."""
    symbols = [ca.MX.sym("a", *argument.shape) for argument in arguments]
    results = function(*symbols)
    results = list(results) if isinstance(results, tuple) else [results]
    return ca.Function("matrices", symbols, results, {"never_inline": True}).call(arguments)  # type: ignore[no-any-return]


def across_columns(function: ca.Function, *arguments: SX) -> SX:
    """`function` of each column of `arguments`, with each of its instructions run once, on a whole row.

    It is an SX function with one dense result. An argument with one column serves for all.
    """
    if function.find_functions():
        return function(*arguments)

    def on_rows(*rows: ca.MX) -> ca.MX:
        work: dict[int, ca.MX] = {}
        results = {}
        for k in range(function.n_instructions()):
            code, reads, writes = (
                function.instruction_id(k),
                function.instruction_input(k),
                function.instruction_output(k),
            )
            if code == ca.OP_OUTPUT:
                results[writes[1]] = work[reads[0]] + ca.DM.zeros(max(row.size1() for row in rows))
            elif code == ca.OP_CONST:
                work[writes[0]] = ca.MX(function.instruction_constant(k))
            elif code == ca.OP_INPUT:
                work[writes[0]] = rows[reads[0]][:, reads[1]]
            else:
                work[writes[0]] = (ca.MX.unary if len(reads) == 1 else ca.MX.binary)(code, *(work[i] for i in reads))
        return ca.horzcat(*(results[i] for i in sorted(results)))

    return matrix_call(on_rows, *(argument.T for argument in arguments))[0].T


def linearise_around(
    model_with: Callable[[Any], Callable[[SX, SX, SX], SX]],
    tangents: Callable[..., Any],
    width: int,
    points: SX,
    stages: SX,
    shared: SX,
) -> tuple[SX, SX]:
    """`Problem.linearise` for a model that calls `network(inputs, weights)` once, and gets `width` values from it.

    `model_with(network)` is that model. `tangents(inputs, weights)` gives the real network's values for each column
    of `inputs`, and its Jacobians side by side, in MX. The weights must be the same at every stage.
    """
    calls = []

    def tangent(inputs: SX, weights: SX) -> SX:
        origin, value, slope = SX.sym("x", inputs.numel()), SX.sym("y", width), SX.sym("J", width, inputs.numel())
        calls.append((inputs, weights, origin, value, slope))
        return value + slope @ (inputs - origin)

    symbols = [SX.sym("a", given.size1()) for given in (points, stages, shared)]
    output = model_with(tangent)(*symbols)
    ((inputs, weights, origin, value, slope),) = calls
    before = ca.Function("before", symbols, [inputs, weights])
    linearised = ca.substitute([output, ca.jacobian(output, symbols[0])], [origin], [inputs])
    after = ca.Function("after", [*symbols, value, slope], linearised)
    inputs, weights = before(points, stages, shared)
    return after(points, stages, shared, *matrix_call(tangents, inputs, weights[:, 0]))  # type: ignore[no-any-return]
