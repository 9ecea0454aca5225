"""Every controller against the oracle, and what each part of elm-mpc brings. Simulated, under `ideal`."""

from paired import excess, paired, parser_for, print_table, seeds_of, with_interval

import mpcsim
from mpcsim.study.engine import Engine

MAIN = ("oracle", "elm-mpc", "constant", "pi")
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


def first(runs, count):
    return {key: values[:count] for key, values in runs.items()}


def other_cells(runs, oracle):
    unfinished = {name: (~runs[name]["finished"]).sum() for name in OTHERS}
    over = (100 * runs[name]["limit_violations"].sum() / runs[name]["steps"].sum() for name in LIMITED)
    costs = (f"{excess(runs[name], oracle):+.1f}" + f" ({n} unfinished)" * bool(n) for name, n in unfinished.items())
    return *costs, " / ".join(f"{share:.1f}" for share in over)


def main():
    parser = parser_for(__doc__, seeds=20)
    parser.add_argument("--few", type=int, default=10, help="seeds for the other controllers and the ablations")
    arguments = parser.parse_args()
    seeds, few, rivals, others, ablations = seeds_of(arguments), arguments.few, [], [], []
    with Engine(arguments.workers) as engine:
        for name in arguments.scenarios:
            scenario = mpcsim.load_scenario(name)
            runs = paired(engine, scenario, {each: (each, {}) for each in MAIN}, seeds)
            rivals.append([f"`{name}`", *verdict(runs)])
            entries = {each: (each, {}) for each in OTHERS} | {k: ("elm-mpc", v) for k, v in ABLATIONS.items()}
            runs |= paired(engine, scenario, entries, seeds[:few])
            others.append([f"`{name}`", *other_cells(runs, first(runs["oracle"], few))])
            whole = first(runs["elm-mpc"], few)
            ablations.append([f"`{name}`", *(with_interval(runs[each], whole) for each in (*ABLATIONS, "physics-mpc"))])
    print_table(["Scenario", *HEADER], rivals)
    print_table(["Scenario", *OTHERS, f"Periods over a limit, %: {' / '.join(LIMITED)}"], others)
    print_table(["Scenario", *ABLATIONS, "physics-mpc"], ablations)


if __name__ == "__main__":
    main()
