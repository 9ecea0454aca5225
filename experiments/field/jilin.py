"""Calibrate the cutter paper's TBM to the Jilin cycles, and set `jilin-tbm` against them.

With --write, the fitted figures go into envs/jilin-tbm.toml first.
"""

import sys

import numpy as np
import polars as pl
import tomli_w
from measured import HERE, read

import mpcsim
from mpcsim.plant import laws
from mpcsim.plant.constants import constants

LENGTH_M, SEEDS = 120, range(10)
MACHINE = HERE / "jilin-machine.toml"


def write(calibration) -> None:
    """The machine's file, with the fitted figures in place of its geology."""
    fitted, machine = calibration.scenario, MACHINE.read_text(encoding="utf-8")
    machine = machine[machine.index("\n") : machine.index("[[geology]]")]
    machine = machine.replace("[ground]\n", f"[ground]\nvariation = {fitted.ground.variation}  # fitted\n")
    cutting = {name: getattr(fitted.cutting, name) for name in ("max_penetration_mm", "force_scale", "torque_scale")}
    kept = ("from_m", "to_m", "rock", "rqd", "cai", "strength_ratio", "specific_energy_kwh_m3", "speed_rpm")
    layers = [tomli_w.dumps({name: getattr(layer, name) for name in kept}) for layer in fitted.geology]
    (HERE.parent.parent / "envs" / "jilin-tbm.toml").write_text(
        'description = "The cutter paper\'s 7.93 m TBM, horizontal, calibrated to its logged cycles"\n'
        f"{machine}# Fitted by experiments/field/jilin.py to cycles measured by the China Institute of Water\n"
        "# Resources and Hydropower Research. Each layer is a twelfth of the tunnel, and the last is met first.\n"
        f"[cutting]\n{tomli_w.dumps(cutting)}" + "".join(f"\n[[geology]]\n{layer}" for layer in layers),
        encoding="utf-8",
    )


class AsLogged(mpcsim.Controller):
    """In each of `parts` equal parts of the tunnel, the median thrust and speed that were logged there."""

    def __init__(self, scenario, log, parts: int) -> None:
        super().__init__(scenario)
        part = np.minimum(parts * (log.position_m[0] - log.position_m) // np.ptp(log.position_m), parts - 1)
        net_kn = log.force_kn - scenario.rig.friction_kn
        self.actions = [
            self.panel.action(np.median(log.speed_rpm[part == i]), np.median(net_kn[part == i])) for i in range(parts)
        ]

    def act(self, observation, info):
        progress = observation[mpcsim.env.OBSERVATION_FIELDS.index("progress")]
        return self.actions[min(int(progress * len(self.actions)), len(self.actions) - 1)]


def medians(scenario, cycles) -> np.ndarray:
    cut_mm = cycles.rate_m_h / laws.rate_m_h(1.0, cycles.speed_rpm)
    energy = laws.specific_energy_kwh_m3(constants(scenario), cycles.torque_knm, cycles.force_kn, cut_mm)
    return np.median([cycles.torque_knm, cycles.rate_m_h, energy], axis=1)


def strokes(run) -> np.recarray:
    """Means over each stroke, as the log has them."""
    stroke = (pl.col("depth_m") // run.scenario.string.rod_length_m).alias("stroke")
    means = pl.col("torque_knm", "rate_m_h", "speed_rpm").mean(), pl.col("pull_kn").mean().alias("force_kn")
    return run.trace.filter(~pl.col("supervising")).group_by(stroke).agg(*means).to_numpy(structured=True)


def main() -> None:
    log = read("jilin-cycles")
    calibration = mpcsim.calibrate(log, MACHINE, length_m=LENGTH_M)
    if "--write" in sys.argv:
        write(calibration)
    print("| Median error, last 30% of the cycles | Rate | Torque | Torque, given the rate |\n|---|---|---|---|")
    for name, errors in calibration.held_out.items():
        print(f"| {name.replace('_', ' ').capitalize()} | {' | '.join(f'{error:.0%}' for error in errors.values())} |")

    scenario = mpcsim.load_scenario("jilin-tbm")
    logged = medians(scenario, log)
    print("\n| Median over strokes | Torque, kN·m | Rate, m/h | Specific energy, kWh/m³ | Metres a change |")
    print(f"|---|---|---|---|---|\n| Logged | {logged[0]:,.0f} | {logged[1]:.2f} | {logged[2]:.2f} | about 62 |")
    for label, parts in (("each layer's", len(scenario.geology)), ("the tunnel's", 1)):
        runs = [mpcsim.simulate(scenario, AsLogged(scenario, log, parts), seed, "ideal") for seed in SEEDS]
        found = medians(scenario, np.concatenate([strokes(run) for run in runs]).view(np.recarray))
        cells = [f"{a:,.{0 if a > 100 else 2}f} ({a / b - 1:+z.0%})" for a, b in zip(found, logged, strict=True)]
        sets = sum(run.summary["cost_cutters_used"] for run in runs) / scenario.prices.cutter_set
        life_m = sum(run.summary["length_m"] for run in runs) / sets
        print(f"| Simulated at {label} median thrust and speed | {' | '.join(cells)} | {life_m:.0f} |")


if __name__ == "__main__":
    main()
