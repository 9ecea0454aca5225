"""The time of a whole `act` as the horizon and the ELM grow."""

import time

import numpy as np
from mpc_driver import Driver, print_table, take_turns

SIZES = [(horizon, 24) for horizon in (5, 10, 20, 50, 100)] + [(20, hidden) for hidden in (20, 50, 100, 200, 500)]


def main():
    Driver(horizon=2).drive(2)  # so that no row pays for imports
    pairs, build_s = [], []
    for horizon, hidden in SIZES:
        start = time.process_time()
        interpreted = Driver(horizon=horizon, hidden=hidden)
        build_s.append(time.process_time() - start)
        pairs.append([interpreted, Driver(horizon=horizon, hidden=hidden, compile=True)])
    take_turns([driver for pair in pairs for driver in pair], 1000)
    rows = [
        [*size, *(f"{1e6 * np.median(driver.act_s):,.0f}" for driver in pair), f"{seconds:.2f}"]
        for size, pair, seconds in zip(SIZES, pairs, build_s, strict=True)
    ]
    print_table(["Horizon", "Neurons", "Median µs", "With `compile = true`", "Build s, no compiler"], rows)


if __name__ == "__main__":
    main()
