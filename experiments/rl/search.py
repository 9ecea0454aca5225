"""Try the training settings of PPO or SAC one at a time, on a small budget, and print a Markdown table.

    python experiments/rl/search.py ppo

Every trial trains one seed on all the scenarios, then reams one whole raise of each on a tuning seed.
"""

import argparse
from statistics import geometric_mean

import mpcsim
from mpcsim.rl.training import Trainer, training_options

SCENARIOS = ("layered", "granite", "fractured", "abrasive", "deep", "wrong-survey")
_SHARED = {"curve_points": 1, "learning_rate": 2e-3}
CENTRES = {
    "ppo": _SHARED | {"steps": 100_000, "gamma": 0.6},
    "sac": _SHARED | {"steps": 50_000, "gamma": 0.3, "most_penalty": 2, "target_entropy": -3, "entropy_weight": 0.01},
}
CHANGES = {
    "ppo": [{}, {"learning_rate": 5e-4}, {"learning_rate": 5e-3}, {"gamma": 0.3}],
    "sac": [{}, {"target_entropy": -1.5, "entropy_weight": 0.04}],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=CENTRES)
    algorithm = parser.parse_args().algorithm
    grounds = [(mpcsim.load_scenario(name), mpcsim.make_supervisor("learned", name)) for name in SCENARIOS]
    print(f"| {algorithm.upper()} | Cost per metre, geometric mean | On `layered` | Unfinished | CPU s |")
    print("|---|--:|--:|--:|--:|")
    for change in CHANGES[algorithm]:
        trained = Trainer(grounds, training_options(algorithm, CENTRES[algorithm] | change), residual=False).run(0)
        name = ", ".join(f"`{key}` {value}" for key, value in change.items()) or "Starting point"
        costs = f"{geometric_mean(trained.costs):.0f} | {trained.costs[0]:.0f}"
        print(f"| {name} | {costs} | {trained.unfinished} | {trained.cpu_s:.0f} |", flush=True)


if __name__ == "__main__":
    main()
