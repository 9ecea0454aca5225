"""The cutter paper's experiments on simulated logs, and mpcsim's monitor beside its KSVM."""

import argparse
from itertools import combinations

import cutter_models as models
import numpy as np
from cutter_figures import Curves, drive_figure, roc_figure
from cutter_logs import DAY_S, Log, simulate
from cutter_models import NO_GEOLOGY, PAPERS, Scorer
from cutter_scores import MEASURES, error_ratio, measures, percent
from output import print_table, run, save
from sklearn.model_selection import train_test_split

from mpcsim.arrays import Floats, Record
from mpcsim.plant import laws
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, STROKE, TORQUE
from mpcsim.scenario import Scenario, load_scenario
from mpcsim.seeds import SCORING_SEEDS, TRAINING_SEEDS
from mpcsim.supervisor.selection import STRONG, correlations, select_columns
from mpcsim.supervisor.training import fit_cutter_monitor
from mpcsim.supervisor.tuning import PAPER, KSVMSettings, rolling_scores

AS_PRINTED, TUNED, BY_DISTANCE = "KSVM, printed settings", "KSVM, tuned", "Distance only"
REFITTED, SHIPPED = "mpcsim, refitted", "mpcsim, as shipped"

# The paper's figures. Table 2 is its lower triangle, in the order of PARAMETERS.
PARAMETERS = ("rate", "force", "torque", "speed", "mileage", "stroke", "penetration", "current")
TABLE_2 = (
    (),
    (0.06,),
    (0.11, 0.76),
    (0.05, 0.51, 0.34),
    (-0.03, 0.35, 0, -0.02),
    (0.06, 0.21, 0.34, 0.09, -0.03),
    (0.99, 0.04, 0.1, 0, -0.03, 0.06),
    (0.1, 0.78, 0.95, 0.46, 0.06, 0.31, 0.08),
)
PAPER_KEEPS = ("rate", "force", "speed", "mileage", "stroke", "current")
# Accuracy, and the F1 of normal running.
TABLE_5 = {
    AS_PRINTED: "98.1 / 98.5",
    "Decision tree": "95.6 / 96.5",
    "k-NN": "96.8 / 97.5",
    "Naive Bayes": "72.8 / 79.1",
    "MLP, for the CNN and SAE": "98.9 / 99.1 and 99.0 / 99.2",
}
TABLE_6 = {AS_PRINTED: "98.1 / 98.5", f"{AS_PRINTED}, no geology": "94.4 / 95.6"}
# Accuracy, precision and recall, by days of training.
TABLE_7 = {7: (82.2, 78.7, 80.4), 15: (90.0, 98.7, 73.6), 30: (72.7, 59.1, 83.0)}
TRANSFER = "88.8 / 93.1"

_FIRST_SEED = 1000  # past those of the shipped monitors
_MOST_ROWS = 17_000  # of end-to-end windows to fit on, since neighbours say the same


def selection_table(log: Log) -> None:
    s = log.seconds
    penetration_mm = s[:, RATE] / laws.rate_m_h(1.0, s[:, SPEED])
    columns = [*s[:, [RATE, FORCE, TORQUE, SPEED]].T, log.windows["reamed_m"], s[:, STROKE], penetration_mm]
    table = np.column_stack([*columns, s[:, CURRENTS:].mean(axis=1)])
    matrix = correlations(table)
    preferred = sorted(range(len(PARAMETERS)), key=lambda column: PARAMETERS[column] not in PAPER_KEEPS)
    kept = [PARAMETERS[preferred[column]] for column in select_columns(table[:, preferred])]
    print_table(
        "Table 2: selection by correlation",
        f"{len(s):,} one-second rows; the pairs that reach 0.7 here or in print. A limit of {STRONG} keeps "
        f"{', '.join(kept)}. The paper keeps {', '.join(PAPER_KEEPS)}.",
        ("Pair", "Printed", "Here"),
        [
            (f"{PARAMETERS[a]}, {PARAMETERS[b]}", f"{TABLE_2[b][a]:.2f}", f"{matrix[a, b]:.2f}")
            for a, b in combinations(range(len(PARAMETERS)), 2)
            if max(abs(TABLE_2[b][a]), abs(matrix[a, b])) >= 0.7
        ],
    )


def split_tables(train: Record, test: Record, tuned: KSVMSettings, trials: int) -> dict[str, Scorer]:
    """Tables 5 and 6. Each model is fitted once, and scored on shuffled windows and on new lives."""
    fitted, shuffled = train_test_split(train, test_size=0.2, random_state=0)
    ksvms = {AS_PRINTED: models.ksvm(fitted, PAPER), TUNED: models.ksvm(fitted, tuned)}
    scorers = ksvms | models.rivals(fitted) | {BY_DISTANCE: models.distance_rule(fitted)}
    blind = {AS_PRINTED: PAPER, TUNED: models.tuned_settings(train, trials, NO_GEOLOGY)}
    ablated = ksvms | {f"{name}, no geology": models.ksvm(fitted, how, NO_GEOLOGY) for name, how in blind.items()}
    for title, printed, chosen in (("Table 5: classifiers", TABLE_5, scorers), ("Table 6: geology", TABLE_6, ablated)):
        rows = []
        for name, scorer in chosen.items():
            mixed, apart = (measures(part["due"], scorer(part["features"])) for part in (shuffled, test))
            rows.append((name, printed.get(name, ""), f"{mixed[0]} / {mixed[MEASURES.index('F1 of normal')]}", *apart))
        print_table(
            title,
            f"Fitted on {len(fitted):,} windows. Printed and Shuffled give accuracy / F1 of normal, in per cent. "
            f"The other columns are split by cutter life: {len(test):,} windows of new drives.",
            ("Model", "Printed", "Shuffled", *MEASURES),
            rows,
        )
    return scorers


def two_days_ahead(windows: Record, days: int, settings: KSVMSettings) -> Floats:
    """NaN where there is no model yet. A normal window is known as such only once its day has passed."""
    time_s = windows["time_s"]
    if np.ptp(time_s) < days * DAY_S:
        return np.full(len(windows), np.nan)
    known_s = np.where(windows["due"], time_s, (time_s // DAY_S + 1) * DAY_S)
    features = windows["features"][:, PAPERS]
    return rolling_scores(features, windows["due"], time_s, train_days=days, settings=settings, known_s=known_s)


def rolling_table(test: Record, tuned: KSVMSettings, by_distance: Scorer) -> Curves:
    scores, printed = {}, {}
    for days, (accuracy, precision, recall) in TABLE_7.items():
        printed[f"{days} days, printed settings"] = f"{accuracy} / {2 * precision * recall / (precision + recall):.1f}"
        scores[f"{days} days, printed settings"] = two_days_ahead(test, days, PAPER)
        scores[f"{days} days, tuned"] = two_days_ahead(test, days, tuned)
    scores[BY_DISTANCE] = by_distance(test["features"])
    shared = np.isfinite(list(scores.values())).all(axis=0)
    curves = {name: (test["due"][shared], values[shared]) for name, values in scores.items()}
    print_table(
        "Table 7: days of training, then two days ahead",
        f"{shared.sum():,} windows from {np.ptp(test['time_s']) / DAY_S:.0f} days. Printed gives accuracy / F1, "
        "with F1 worked out from the printed precision and recall.",
        ("KSVM trained on", "Printed", *MEASURES),
        [(name, printed.get(name, ""), *measures(*curve)) for name, curve in curves.items()],
    )
    return curves


def monitor_table(title: str, train: Record, test: Record, tuned: KSVMSettings, shipped: Scorer) -> dict[str, Scorer]:
    """mpcsim's monitor and the paper's KSVM, on the same windows and labels."""
    scorers = {
        AS_PRINTED: models.ksvm(train, PAPER),
        TUNED: models.ksvm(train, tuned),
        BY_DISTANCE: models.distance_rule(train),
        "Never call": lambda features: np.zeros(len(features)),
        REFITTED: fit_cutter_monitor(train["features"], train["due"]).scores,
        SHIPPED: shipped,
    }
    due, calls = test["due"], {name: scorer(test["features"]) > 0 for name, scorer in scorers.items()}
    best = min((AS_PRINTED, TUNED), key=lambda name: np.sum(calls[name] != due))
    print_table(
        f"The monitor against the paper's KSVM: {title}",
        f"{len(test):,} windows of new drives, {percent(due.mean())}% of them due. Tuning chose C {tuned.C:.3g}, gamma "
        f"{tuned.gamma:.3g} and weight {tuned.weight:.2g}. The last column has a 90% interval over drives.",
        ("Model", "Wrong, %", "Due but missed, %", "Normal but called, %", "F1", "Errors over the better KSVM's"),
        [
            (
                name,
                *(percent(np.mean(wrong)) for wrong in (called != due, ~called[due], called[~due])),
                measures(due, called.astype(float))[MEASURES.index("F1")],
                "1" if name == best else error_ratio(test, called, calls[best]),
            )
            for name, called in calls.items()
        ],
    )
    return scorers


def transfer_table(source: str, target: Scenario, log: Log, scorers: dict[str, Scorer], tuned: KSVMSettings) -> None:
    test = log.as_the_paper_samples()
    scores = {f"{name}, from {source}": scorers[name](test["features"]) for name in (AS_PRINTED, TUNED, BY_DISTANCE)}
    scores["KSVM, tuned, retrained on the last 15 days"] = two_days_ahead(test, 15, tuned)
    scores[f"{SHIPPED} for {source}"] = scorers[SHIPPED](test["features"])
    scores[f"{SHIPPED} for {target.name}"] = models.shipped_monitor(target)(test["features"])
    shared = np.isfinite(list(scores.values())).all(axis=0)
    print_table(
        f"Transfer from {source} to {target.name}",
        f"{shared.sum():,} windows, from logs with {log.changes} changes. "
        f"The paper's accuracy / F1 on its second rig is {TRANSFER}.",
        ("Model", *MEASURES),
        [(name, *measures(test["due"][shared], values[shared])) for name, values in scores.items()],
    )


def main(options: argparse.Namespace) -> None:
    scenario, targets = load_scenario(options.scenario), [load_scenario(name) for name in options.transfer]
    drives, trials = (4, 4) if options.quick else (40, 25)
    training = simulate(scenario, TRAINING_SEEDS[_FIRST_SEED : _FIRST_SEED + drives])
    scoring = simulate(scenario, SCORING_SEEDS[:drives])
    print(
        f"## {scenario.name}\n\n{drives} drives with {training.changes} cutter changes to train on, "
        f"and {drives} others with {scoring.changes} to score on.\n"
    )
    selection_table(training)
    train, test = training.as_the_paper_samples(), scoring.as_the_paper_samples()
    tuned, shipped = models.tuned_settings(train, trials), models.shipped_monitor(scenario)
    classifiers = split_tables(train, test, tuned, trials) | {SHIPPED: shipped}
    rolling = rolling_table(test, tuned, classifiers[BY_DISTANCE])
    sampled = monitor_table("the paper's sampling", train, test, tuned, shipped)
    every = models.thinned(training.windows, _MOST_ROWS)
    live = monitor_table("every window", every, scoring.windows, models.tuned_settings(every, trials), shipped)
    for target in targets:
        transfer_table(scenario.name, target, simulate(target, SCORING_SEEDS[: max(drives // 2, 4)]), sampled, tuned)

    by_life = {name: (test["due"], scorer(test["features"])) for name, scorer in classifiers.items()}
    panels = {"Split by cutter life": by_life, "KSVM, two days ahead": rolling}
    save(roc_figure(scenario.name, panels), options.figures / "cutter-roc.png")
    drawn = {name: live[name] for name in (TUNED, BY_DISTANCE, SHIPPED)}
    save(drive_figure(scenario.name, scoring.windows, drawn), options.figures / "cutter-drive.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--transfer", action="append", default=[], metavar="SCENARIO", help="also score on this one")
    run(main, parser)
