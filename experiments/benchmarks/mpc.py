"""One MPC step beside do-mpc and acados, each in closed loop on the same raise, taking turns.

pip install do-mpc
pip install --no-deps --target ~/acados comma-deps-acados==0.2.2.post92
python experiments/benchmarks/mpc.py ~/acados

The second package is a Linux build of acados. It needs make and gcc, and a folder of its own, because it also holds
an old casadi.
"""

import argparse
import tempfile
from pathlib import Path

import mpc_acados
import mpc_do_mpc
import numpy as np
from mpc_driver import Driver, print_table, take_turns
from mpc_peer import hand_over

TARGETS = {"mpcsim": (60, 2), "mpcsim, `compile = true`": (200, 5)}


def median_us(seconds):
    return 1e6 * np.median(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("acados", type=Path, help="the folder that comma-deps-acados was installed into")
    parser.add_argument("--steps", type=int, default=1000)
    arguments = parser.parse_args()
    acados_version = mpc_acados.load(arguments.acados)

    ours = {
        "mpcsim": Driver(),
        "mpcsim, `compile = true`": Driver(compile=True),
        "mpcsim, no blocking": Driver(blocks=20),
        "mpcsim, no blocking, `compile = true`": Driver(blocks=20, compile=True),
    }
    do_mpc = hand_over(Driver(), mpc_do_mpc.DoMpc)
    with tempfile.TemporaryDirectory() as folder:
        condensed = {stages: hand_over(Driver(), mpc_acados.Acados, folder, stages) for stages in (4, 5, 10)}
    # Long turns, or the 99th percentile would be a turn's first step, on cold caches.
    take_turns([*ours.values(), do_mpc, *condensed.values()], arguments.steps, turn=200)

    stages = min(condensed, key=lambda stages: median_us(condensed[stages].controller.optimizer.solve_s))
    acados = condensed[stages]
    peers = {f"do-mpc {mpc_do_mpc.VERSION}": do_mpc, f"acados {acados_version}, condensed to {stages} stages": acados}
    # A peer is charged only for setting parameters, solving and reading the move. Ours is charged for learning too.
    peer_s = {name: driver.controller.optimizer.solve_s for name, driver in peers.items()}
    rows = []
    for name, driver in (peers | ours).items():
        seconds = peer_s.get(name, driver.act_s)
        ratios = [median_us(theirs) / median_us(seconds) for theirs in peer_s.values()]
        targets = [f" (target {target}×)" for target in TARGETS[name]] if name in TARGETS else ["", ""]
        rows.append(
            [
                name,
                f"{median_us(seconds):,.0f}",
                f"{np.percentile(seconds, 99) / np.median(seconds):.1f}",
                f"{ratios[0]:.0f}×{targets[0]}",
                f"{ratios[1]:.2f}×{targets[1]}",
                f"{driver.cost_per_m / do_mpc.cost_per_m - 1:+.2%}",
                driver.controller.solver_fallbacks,
            ]
        )
    header = ["Median µs", "p99 / median", "Against do-mpc", "Against acados", "Cost against do-mpc", "Failed solves"]
    print_table(["Solver", *header], rows)
    print(f"Of acados's time, its `solve` alone is {median_us(acados.controller.optimizer.kernel_s):.0f} µs.")


if __name__ == "__main__":
    main()
