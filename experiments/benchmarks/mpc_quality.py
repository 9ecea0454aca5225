"""What one iteration a period gives up against IPOPT: cost and input travel, on paired sections of each scenario.

Probing is off, so that its dither cannot hide chatter. Targets: cost within 0.5%, and at most 1.2 times the travel.
"""

import argparse

import numpy as np
from mpc_driver import Driver, print_table

from mpcsim.seeds import SCORING_SEEDS

SCENARIOS = ("layered", "granite", "fractured", "abrasive", "deep", "wrong-survey")
SECTION_M = 6


def totals(scenario, seeds, **options):
    """Cost per metre, speed travel, force travel and fallbacks, summed over sections."""
    driver, rows = Driver(scenario, section_m=SECTION_M, probe=0, **options), []
    for seed in seeds:
        driver.start(seed)
        driver.drive(100_000)
        rows.append([driver.cost_per_m, *driver.travel, driver.controller.solver_fallbacks])
    return np.sum(rows, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", type=int, default=3, help="of each scenario")
    seeds = SCORING_SEEDS[: parser.parse_args().sections]
    rows = []
    for scenario in SCENARIOS:
        ours, ipopt = totals(scenario, seeds), totals(scenario, seeds, solver="ipopt")
        cost, speed, force = ours[:3] / ipopt[:3]
        rows.append([scenario, f"{cost - 1:+.2%}", f"{speed:.2f}×", f"{force:.2f}×", f"{ours[3]:.0f}, {ipopt[3]:.0f}"])
    print_table(["Scenario", "Cost against IPOPT", "Speed travel", "Force travel", "Fallbacks: ours, IPOPT's"], rows)


if __name__ == "__main__":
    main()
