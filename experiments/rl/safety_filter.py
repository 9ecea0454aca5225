"""Limit violations of a uniformly random policy, with and without the safety filter, as a Markdown table.

    python experiments/rl/safety_filter.py

Both meet the same sections, at random depths and wear, and draw the same actions.
"""

import argparse
from collections import Counter

import gymnasium as gym
import numpy as np

import mpcsim
from mpcsim.env.fleet import Fleet
from mpcsim.seeds import SCORING_SEEDS, TUNING_SEEDS

SCENARIOS = ("layered", "granite", "fractured", "abrasive", "deep", "wrong-survey")
SECTION_M, PERIODS, HELD_PERIODS = 20, 500, 5


def is_safe(fleet: Fleet, twin: Fleet, action: np.ndarray) -> bool:
    """Whether a copy of the true plant keeps its limits while the action is held."""
    twin.states[:], twin.cutters[:] = fleet.states, fleet.cutters
    for _ in range(HELD_PERIODS):
        twin.step(twin.as_actions(action))
    return all(twin.states[count][0] == fleet.states[count][0] for count in ("limit_violations", "stalls"))


def tally(scenario: str, seeds: range, filtered: bool) -> Counter:
    env = mpcsim.Supervised(gym.make("mpcsim/Reaming-v0", scenario=scenario, section_m=SECTION_M))
    env = mpcsim.SafetyFiltered(env) if filtered else env
    fleet, counts = env.unwrapped.fleet, Counter()
    twin = Fleet(fleet.scenario, 1)
    for seed in seeds:
        env.reset(seed=seed)
        for action in np.random.default_rng(seed).uniform(-1, 1, (PERIODS, 2)).astype(np.float32):
            safe = filtered and is_safe(fleet, twin, action)
            info = env.step(action)[-1]
            counts.update(safe=safe, safe_and_kept=safe and not info["filtered"])
            if "ending" in info:
                break
        counts.update({name: fleet.states[name].item(0) for name in ("steps", "limit_violations", "stalls")})
    return counts


def row(name: str, bare: Counter, filtered: Counter) -> str:
    before, after = (1000 * each["limit_violations"] / each["steps"] for each in (bare, filtered))
    stalls = " | ".join(f"{1000 * each['stalls'] / each['steps']:.1f}" for each in (bare, filtered))
    kept = filtered["safe_and_kept"] / filtered["safe"]
    return f"| {name} | {before:.0f} | {after:.1f} | {1 - after / before:.1%} | {stalls} | {kept:.0%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sections", type=int, default=10)
    parser.add_argument("--tuning", action="store_true", help="Use tuning seeds, when changing the filter.")
    arguments = parser.parse_args()
    seeds = (TUNING_SEEDS if arguments.tuning else SCORING_SEEDS)[: arguments.sections]
    print("| Per 1,000 periods | Violations | Filtered | Cut | Stalls | Filtered | Truly safe actions left alone |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    totals = Counter(), Counter()
    for scenario in SCENARIOS:
        pair = tally(scenario, seeds, False), tally(scenario, seeds, True)
        print(row(f"`{scenario}`", *pair), flush=True)
        totals = totals[0] + pair[0], totals[1] + pair[1]
    print(row("All", *totals))


if __name__ == "__main__":
    main()
