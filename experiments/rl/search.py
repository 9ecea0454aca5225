"""Change the training settings of PPO or SAC one at a time, from the defaults, and print a Markdown table.

    python experiments/rl/search.py ppo

Every trial trains one seed on all the scenarios, then reams two whole raises of each on tuning seeds. The defaults are
trained three times, to show how much of a difference is chance.
"""

import argparse
from statistics import geometric_mean

import mpcsim
from mpcsim.rl.training import Trainer, training_options
from mpcsim.study.engine import Engine

SCENARIOS = ("layered", "granite", "fractured", "abrasive", "deep", "wrong-survey")
_SHARED = {"learning_rate": (1e-3, 1e-2), "gamma": (0.0, 0.8), "hidden": ((128, 128),), "violation_penalty": (0.1,)}
CHANGES = {
    "ppo": _SHARED | {"epochs": (12,), "batch_size": (128,), "initial_spread": (0.1,), "most_penalty": (5,)},
    "sac": _SHARED | {"updates": (8,), "target_entropy": (-3,), "initial_spread": (0.1,), "most_penalty": (10,)},
}


def trial(algorithm, change, seed):
    grounds = [(mpcsim.load_scenario(name), mpcsim.make_supervisor("learned", name)) for name in SCENARIOS]
    options = training_options(algorithm, {"curve_points": 1, "trial_raises": 2} | change)
    trained = Trainer(grounds, options, residual=False).run(seed)
    name = ", ".join(f"`{key}` {value}" for key, value in change.items()) or f"Defaults, seed {seed}"
    return f"| {name} | {geometric_mean(trained.costs):.0f} | {trained.unfinished} | {trained.cpu_s:.0f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("algorithm", choices=CHANGES)
    algorithm = parser.parse_args().algorithm
    trials = [({}, seed) for seed in range(3)]
    trials += [({key: value}, 0) for key, values in CHANGES[algorithm].items() for value in values]
    with Engine() as engine:
        rows = engine.map(lambda each: trial(algorithm, *each), trials)
    print(f"| {algorithm.upper()} | Cost per metre, geometric mean | Unfinished | CPU s |\n|---|--:|--:|--:|")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
