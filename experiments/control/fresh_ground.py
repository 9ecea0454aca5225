"""The shipped elm-mpc on random columns, heads and rigs, against rivals tuned on each. Simulated, under `ideal`."""

from itertools import pairwise

import numpy as np
from compare import HEADER, verdict
from paired import paired, parser_for, print_table, seeds_of

import mpcsim
from mpcsim.scenario import ROCKS
from mpcsim.study.engine import Engine


def random_scenario(index):
    rng = np.random.default_rng([2027, index])
    size = rng.uniform(0.65, 1.55)
    depths_m = np.cumsum([rng.choice([0, 0, 150, 300]), *rng.integers(8, 22, 5)]).tolist()
    geology = []
    for top_m, bottom_m in pairwise(depths_m):
        rock = str(rng.choice(list(ROCKS)))
        varied = {name: float(ROCKS[rock][name] * rng.uniform(0.85, 1.1)) for name in ROCKS[rock]}
        geology.append({"from_m": top_m, "to_m": bottom_m, "rock": rock} | varied)
    torque, power, pull = rng.uniform(0.75, 1.35, 3)
    tables = {
        "raise": {"diameter_m": round(2.6 * size, 1)},
        "head": {"head_mass_t": 9.5 * size**2},
        "rig": {
            "torque_limit_knm": round(225 * torque * size**2),
            "power_limit_kw": round(200 * power * size),
            "pull_limit_kn": round(4160 * pull * size + 4 * depths_m[0] * size),
            "speed_limit_rpm": round(8 / size, 1),
        },
        "string": {
            "rod_outer_mm": 286 * size**0.67,
            "rod_inner_mm": 138 * size**0.67,
            "rod_mass_kg_m": 387 * size**1.33,
        },
        "truth": {"exponent": float(rng.uniform(1.8, 3.4)), "max_penetration_mm": float(rng.uniform(12, 18))},
    }
    return mpcsim.Scenario.parse({"name": f"random-{index}", "geology": geology} | tables, "random")


def main():
    parser = parser_for(__doc__, seeds=10)
    parser.add_argument("--columns", type=int, default=5)
    arguments, rows = parser.parse_args(), []
    for scenario in map(random_scenario, range(100 * arguments.tuning, 100 * arguments.tuning + arguments.columns)):
        entries = {"oracle": ("oracle", {}), "elm-mpc": ("elm-mpc", {})}
        for rival, trials in (("constant", 25), ("pi", 35)):
            entries[rival] = (
                rival,
                mpcsim.tune(scenario, rival, trials=trials, seeds=6, workers=arguments.workers).settings,
            )
        with Engine(arguments.workers) as engine:
            runs = paired(engine, scenario, entries, seeds_of(arguments))
        rig = f"{scenario.raise_.diameter_m} m, {scenario.rig.torque_limit_knm:,.0f} kN·m"
        rows.append([f"{rig}, {scenario.top_m:g}–{scenario.bottom_m:g} m", *verdict(runs)])
    print_table(["Head, rig, depths", *HEADER], rows)


if __name__ == "__main__":
    main()
