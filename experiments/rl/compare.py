"""Score every training seed of the shipped policies beside the other controllers, and print Markdown tables.

    python experiments/rl/compare.py [--scenarios layered granite] [--seeds 5]

Every controller reams the same whole raises, on scoring seeds, under the `learned` supervisor.
"""

import argparse
from statistics import fmean

import polars as pl

import mpcsim
from mpcsim.seeds import SCORING_SEEDS

SCENARIOS = ("layered", "granite", "fractured", "abrasive", "deep", "wrong-survey")
RIVALS = ("empirical", "constant", "pi", "elm-mpc", "oracle")


def entrants(rivals: list[str]) -> list[tuple[str, str, dict, int]]:
    """A label, the controller, its settings, and the periods that it was trained on."""
    rows = [(f"`{name}`", name, {}, 0) for name in rivals]
    for name in ("ppo", "sac"):
        options = mpcsim.make_controller(name).options
        trained = dict(pl.read_csv(options.curve_file).group_by("train_seed").agg(pl.max("steps")).iter_rows())
        for seed, steps in sorted(trained.items()):
            label = f"`{name}`, seed {seed}" + " (default)" * (seed == options.train_seed)
            rows.append((label, name, {"train_seed": seed}, steps))
        rows.append((f"`{name}` with the filter", name, {"safety_filter": True}, trained[options.train_seed]))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", default=SCENARIOS)
    parser.add_argument("--rivals", nargs="+", default=RIVALS)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    supervisors = {name: mpcsim.make_supervisor("learned", name) for name in arguments.scenarios}
    names = " | ".join(f"`{name}`" for name in supervisors)
    print(f"| Cost per metre | Training periods | {names} | Violations per 1,000 periods | Unfinished |")
    print("|---|" + "--:|" * (len(supervisors) + 3))
    for label, name, settings, steps in entrants(arguments.rivals):
        costs, summaries = [], []
        for scenario, supervisor in supervisors.items():
            controller, seeds = mpcsim.make_controller(name, scenario, **settings), SCORING_SEEDS[: arguments.seeds]
            runs = [mpcsim.simulate(scenario, controller, seed, supervisor, record=False).summary for seed in seeds]
            costs.append(f"{fmean(run['cost_per_m'] for run in runs):,.0f}")
            summaries += runs
        violations = 1000 * sum(run["limit_violations"] for run in summaries) / sum(run["steps"] for run in summaries)
        unfinished = sum(not run["finished"] for run in summaries)
        print(
            f"| {label} | {f'{steps:,}' if steps else '–'} | {' | '.join(costs)} | {violations:.1f} | {unfinished} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
