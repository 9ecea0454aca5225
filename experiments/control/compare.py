"""Every controller against the oracle, and what each part of elm-mpc brings. Simulated, under `ideal`."""

from paired import excess, paired, parser_for, print_table, seeds_of, with_interval

import mpcsim
from mpcsim.study.engine import Engine

RIVALS = ("physics-mpc", "constant", "pi", "empirical", "ppo", "sac")
OTHERS = ("physics-mpc", "ppo", "sac", "empirical")
LIMITED = ("elm-mpc", "constant", "pi", "ppo")
ABLATIONS = {
    "No online learning": {"learning": False},
    "No feedback correction": {"correction": False},
    "No survey ahead": {"survey_ahead": False},
    "Horizon 1": {"horizon": 1},
    "No probing": {"probe": 0.0},
}
HEADER = [
    "Oracle, a metre",
    "elm-mpc, % above",
    "constant",
    "pi",
    "Excess over the better rival's",
    "Stalls",
    "Unfinished",
]


def verdict(runs):
    """The cells under `HEADER`. Stalls and unfinished raises are elm-mpc's, constant's and pi's."""
    oracle, three = runs["oracle"], [runs[name] for name in ("elm-mpc", "constant", "pi")]
    ours, constant, pi = (excess(each, oracle) for each in three)
    return [
        f"{oracle['cost_per_m'].mean():,.0f}",
        with_interval(runs["elm-mpc"], oracle),
        f"{constant:+.1f}",
        f"{pi:+.1f}",
        f"{ours / min(constant, pi):.2f}",
        " / ".join(str(each["stalls"].sum()) for each in three),
        " / ".join(str((~each["finished"]).sum()) for each in three),
    ]


def main():
    parser = parser_for(__doc__, seeds=20)
    parser.add_argument("--ablation-seeds", type=int, default=10)
    arguments = parser.parse_args()
    seeds, few, rivals, others, ablations = seeds_of(arguments), arguments.ablation_seeds, [], [], []
    with Engine(arguments.workers) as engine:
        for name in arguments.scenarios:
            scenario = mpcsim.load_scenario(name)
            runs = paired(engine, scenario, {each: (each, {}) for each in ("oracle", "elm-mpc", *RIVALS)}, seeds)
            rivals.append([f"`{name}`", *verdict(runs)])
            unfinished = {each: (~runs[each]["finished"]).sum() for each in OTHERS}
            over = [100 * runs[each]["limit_violations"].sum() / runs[each]["steps"].sum() for each in LIMITED]
            others.append(
                [
                    f"`{name}`",
                    *(
                        f"{excess(runs[k], runs['oracle']):+.1f}" + f" ({n} unfinished)" * bool(n)
                        for k, n in unfinished.items()
                    ),
                    " / ".join(f"{share:.1f}" for share in over),
                ]
            )
            if few:
                parts = paired(engine, scenario, {k: ("elm-mpc", v) for k, v in ABLATIONS.items()}, seeds[:few])
                whole, physics = ({"cost_per_m": runs[each]["cost_per_m"][:few]} for each in ("elm-mpc", "physics-mpc"))
                ablations.append([f"`{name}`", *(with_interval(each, whole) for each in (*parts.values(), physics))])
    print_table(["Scenario", *HEADER], rivals)
    print_table(["Scenario", *OTHERS, f"Periods over a limit, %: {' / '.join(LIMITED)}"], others)
    print_table(["Scenario", *ABLATIONS, "physics-mpc"], ablations)


if __name__ == "__main__":
    main()
