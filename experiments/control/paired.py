"""What the control and supervisor experiments share: paired runs, and Markdown tables."""

import argparse

import numpy as np
from scipy.stats import bootstrap

from mpcsim.control.loading import define_controller
from mpcsim.seeds import SCORING_SEEDS, TUNING_SEEDS
from mpcsim.settings import presets
from mpcsim.study.engine import Job
from mpcsim.supervisor.loading import define_supervisor


def parser_for(description, seeds):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--scenarios", nargs="+", default=list(presets("scenario")))
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--tuning", action="store_true", help="use tuning seeds, when the result will guide a change")
    parser.add_argument("--workers", type=int)
    return parser


def seeds_of(arguments):
    """The first 200 scoring seeds are the ones that tests, examples and fault reports use."""
    return (TUNING_SEEDS[1000:] if arguments.tuning else SCORING_SEEDS[200:])[: arguments.seeds]


def paired(engine, scenario, entries, seeds, supervisor="ideal"):
    """For each `label: (controller, settings)`, the summary's columns as arrays in the order of `seeds`."""
    watcher = define_supervisor(supervisor, scenario, {})
    pilots = {
        label: define_controller(name, scenario, each)._replace(name=label) for label, (name, each) in entries.items()
    }
    summaries = {}
    for job, result in engine.run(Job(scenario, pilot, watcher, seed) for pilot in pilots.values() for seed in seeds):
        if result.error:
            raise RuntimeError(result.error)
        summaries[job.controller.name, job.seed] = result.summary
    return {label: columns([summaries[label, seed] for seed in seeds]) for label in entries}


def columns(rows):
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def excess(runs, reference):
    """Mean cost per metre over the reference's, in percent."""
    return 100 * (runs["cost_per_m"].mean() / reference["cost_per_m"].mean() - 1)


def with_interval(runs, reference):
    """`excess`, with its 95% bootstrap interval over seeds."""
    pairs = runs["cost_per_m"], reference["cost_per_m"]
    if np.array_equal(*pairs):
        return "0"
    found = bootstrap(
        pairs, lambda a, b, axis: 100 * (a.mean(axis) / b.mean(axis) - 1), paired=True, method="percentile", rng=0
    )
    return "{:+.2f} ({:.1f} to {:.1f})".format(excess(runs, reference), *found.confidence_interval)


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |")
    print(flush=True)
