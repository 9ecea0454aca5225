"""The raise paper's experiments on simulated sensors: correlations, four ELM maps, and ELM against KELM on faults."""

import argparse
from collections.abc import Callable, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np
from crews import PERIOD_S, Crews
from matplotlib.figure import Figure
from output import print_table, run, save
from sklearn.metrics import mean_squared_error, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, train_test_split

from mpcsim.arrays import Bools, Floats, Ints
from mpcsim.errors import InputError
from mpcsim.learning import ELMClassifier, ELMRegressor, KELMClassifier
from mpcsim.plant.channels import FORCE, RATE, SPEED, TORQUE
from mpcsim.report.run_figure import BLUE, GREY, ORANGE
from mpcsim.scenario import ROCKS, Scenario, load_scenario, operating_point
from mpcsim.seeds import SCORING_SEEDS, TRAINING_SEEDS, TUNING_SEEDS
from mpcsim.supervisor.bounce import FAULT_FEATURE_NAMES, fault_features
from mpcsim.supervisor.selection import correlations

NAMES = ("Rate, mm/min", "Torque, kN·m", "Force, kN", "Speed, rpm")
_CHANNELS, _TO_PAPER_UNITS = [RATE, TORQUE, FORCE, SPEED], np.array([1000 / 60, 1, 1, 1])

# The paper's figures, by output and neurons. It names the neurons only for speed, and gives its matrix in words.
PRINTED_MAPS = {(0, 10): "0.92 / 0.2", (1, 10): "0.99 / 0.53", (2, 10): "0.99 / 19.7", (3, 10): "0.83"}
PRINTED_MAPS[3, 50] = "0.94 / 0.09"
PRINTED_PAIRS = {(0, 1): "rate's strongest", (1, 2): "positive", (1, 3): "slight", (2, 3): "slight"}
PRINTED_FAULTS = {"ELM": "95", "KELM": "100"}

_SAMPLES, _TESTED = 2000, 150
_EACH_CLASS, _FAULTS_TESTED = 200, 40
_SECTION_M, _PERIODS = 10.0, 240
_BOUNCES_PER_M = 3.0  # more often than in the scenario, to gather enough, but no louder
_GRIDS = {
    "ELM": (ELMClassifier(activation="sigmoid"), {"neurons": [10, 20, 50, 100]}),
    "KELM": (KELMClassifier(standardize=True), {"C": [1, 10, 100, 1000], "gamma": [0.03, 0.1, 0.3, 1]}),
}


class Readings(NamedTuple):
    """Steady 30 s periods, each wholly with or wholly without bouncing."""

    means: Floats
    features: Floats
    bouncing: Bools
    stretch: Ints


def readings(scenario: Scenario, seeds: Sequence[int]) -> Readings:
    """Two hours of reaming for each seed, in its own ground, at a random depth and on cutters of a random age."""
    crews = Crews(scenario.changed({"faults.bounces_per_m": _BOUNCES_PER_M}), seeds, _SECTION_M)
    states, rows = crews.fleet.states, []
    was_bouncing, bounces = states["bouncing"] > 0, states["bounces"].copy()
    for period in islice(crews, _PERIODS):
        bouncing, samples = states["bouncing"] > 0, period.samples
        whole = (bouncing == was_bouncing) & (bounces == states["bounces"]) & (samples[:, :, SPEED] > 0).all(axis=1)
        features = np.zeros((len(seeds), len(FAULT_FEATURE_NAMES)))
        kept = [i for i in np.flatnonzero(whole & period.steady) if fault_features(samples[i], features[i])]
        means = samples[kept].mean(axis=1)[:, _CHANNELS] * _TO_PAPER_UNITS
        rows.append((means, features[kept], bouncing[kept], np.array(kept, int)))
        was_bouncing, bounces = bouncing, states["bounces"].copy()
    return Readings(*map(np.concatenate, zip(*rows, strict=True)))


def from_equations(rng: np.random.Generator) -> Floats:
    """The operating points of Eq. 18–23, free of noise, in rocks that each blend two presets."""
    presets, rows = list(ROCKS.values()), []
    for (a, b), share in zip(rng.integers(len(presets), size=(_SAMPLES, 2)), rng.random(_SAMPLES), strict=True):
        rock = {name: share * presets[a][name] + (1 - share) * presets[b][name] for name in presets[a] if name != "cai"}
        point = operating_point(**rock)
        rows.append((point.rate_m_h, point.torque_knm, point.force_kn, point.speed_rpm))
    return np.asarray(np.array(rows) * _TO_PAPER_UNITS)


def drawn(found: Readings, bouncing: bool, count: int, rng: np.random.Generator) -> Ints:
    rows = np.flatnonzero(found.bouncing == bouncing)
    if len(rows) < count:
        raise InputError(
            f"The scenario gave {len(rows)} steady periods {'with' if bouncing else 'without'} bouncing, and the "
            f"paper's experiment needs {count}. Choose one with blocky rock, such as layered."
        )
    return rng.choice(rows, count, replace=False)


def balanced(found: Readings, each: int, rng: np.random.Generator) -> Ints:
    return np.concatenate([drawn(found, bouncing, each, rng) for bouncing in (False, True)])


def spread(values: Floats) -> str:
    middle, low, high = np.quantile(values, [0.5, 0.1, 0.9])
    return f"{middle:.2f} ({low:.2f}–{high:.2f})"


def correlation_table(means: Floats, ideal: Floats) -> Figure:
    matrix, ideal_matrix, count = correlations(means), correlations(ideal), len(NAMES)
    print_table(
        "Correlations (Figure 4)",
        f"{len(means):,} means over {PERIOD_S} s of sound reaming, and as many points of Eq. 18–23.",
        ("Pair", "Printed", "Equations", "Sensors"),
        [
            (
                f"{NAMES[a]} and {NAMES[b]}",
                PRINTED_PAIRS.get((a, b), ""),
                f"{ideal_matrix[a, b]:.2f}",
                f"{matrix[a, b]:.2f}",
            )
            for a, b in combinations(range(count), 2)
        ],
    )
    figure = Figure(figsize=(6.4, 5.6), layout="constrained")
    figure.suptitle("Simulated sensors: means over 30 s")
    for (row, column), axes in np.ndenumerate(figure.subplots(count, count)):
        if row > column:
            axes.plot(means[:, column], means[:, row], ".", markersize=1, color=BLUE)
        elif row == column:
            axes.hist(means[:, row], 25, color=GREY)
            axes.set(yticks=[], title=NAMES[row])
            axes.title.set_size(9)
        else:
            axes.imshow([[matrix[row, column]]], cmap="coolwarm", vmin=-1, vmax=1, aspect="auto")
            axes.text(0, 0, f"{matrix[row, column]:.2f}", ha="center", va="center")
            axes.set_axis_off()
        axes.tick_params(labelsize=7)
    return figure


def fit_map(samples: Floats, output: int, neurons: int, seed: int) -> tuple[Callable[[Floats], Floats], float]:
    """One parameter from the other three, and its R² on a shuffled share of the samples."""
    inputs = np.arange(len(NAMES)) != output
    fitted, shuffled = train_test_split(samples, test_size=_TESTED, random_state=seed)
    elm = ELMRegressor(neurons, activation="sigmoid", random_state=seed).fit(fitted[:, inputs], fitted[:, output])
    return lambda rows: elm.predict(rows[:, inputs]), elm.score(shuffled[:, inputs], shuffled[:, output])


def map_table(training: Readings, scoring: Readings, ideal: Floats, repeats: int) -> Figure:
    figure, rows = Figure(figsize=(10, 2.9), layout="constrained"), []
    figure.suptitle(f"ELM with 50 neurons, on {_TESTED} simulated samples of new raises")
    for output, axes in enumerate(figure.subplots(1, len(NAMES))):
        for neurons in (10, 50):
            fits, errors = [], []
            for seed in range(repeats):
                rng = np.random.default_rng(seed)
                predict, mixed = fit_map(training.means[drawn(training, False, _SAMPLES, rng)], output, neurons, seed)
                new = scoring.means[drawn(scoring, False, _TESTED, rng)]
                predicted = predict(new)
                fits.append((fit_map(ideal, output, neurons, seed)[1], mixed, r2_score(new[:, output], predicted)))
                errors.append(mean_squared_error(new[:, output], predicted))
            error, printed = np.median(errors), PRINTED_MAPS.get((output, neurons), "")
            shown = f"{error:,.0f}" if error > 10 else f"{error:.2f}"
            rows.append((NAMES[output], str(neurons), printed, *map(spread, np.transpose(fits)), shown))
        axes.axline((new[0, output],) * 2, slope=1, color=GREY, linewidth=0.8)
        axes.plot(new[:, output], predicted, ".", color=ORANGE, markersize=4)
        axes.set(title=NAMES[output], xlabel="Sensor", ylabel="" if output else "Predicted")
    print_table(
        "The four maps (Figures 6–10)",
        f"Fitted on {_SAMPLES - _TESTED:,} samples and scored on {_TESTED}. "
        f"Medians over {repeats} draws, with the 10th to 90th percentile.",
        (
            "Output",
            "Neurons",
            "Printed R² / MSE",
            "R², equations",
            "R², sensors shuffled",
            "R², new raises",
            "MSE, new raises",
        ),
        rows,
    )
    return figure


def fault_table(training: Readings, tuning: Readings, scoring: Readings, repeats: int) -> None:
    rows = []
    for label, inputs in (("The paper's four means", "means"), ("mpcsim's swings within 30 s", "features")):
        known, spare, new = (getattr(found, inputs) for found in (training, tuning, scoring))
        for name, (model, grid) in _GRIDS.items():
            picked = balanced(tuning, _EACH_CLASS, np.random.default_rng(0))
            search = GridSearchCV(model, grid, cv=GroupKFold(5))
            best = search.fit(spare[picked], tuning.bouncing[picked], groups=tuning.stretch[picked]).best_estimator_
            results = []
            for seed in range(repeats):
                rng = np.random.default_rng(seed)
                picked = balanced(training, _EACH_CLASS, rng)
                fitted, shuffled = train_test_split(picked, test_size=_FAULTS_TESTED, random_state=seed)
                unseen = balanced(scoring, _FAULTS_TESTED // 2, rng)
                best.set_params(random_state=seed).fit(known[fitted], training.bouncing[fitted])
                mixed = best.score(known[shuffled], training.bouncing[shuffled])
                results.append((100 * mixed, 100 * best.score(new[unseen], scoring.bouncing[unseen])))
            accuracies = [f"{np.mean(part):.1f} ± {np.std(part):.1f}" for part in np.transpose(results)]
            flawless = f"{np.sum(np.array(results)[:, 1] == 100)} of {repeats}"
            rows.append((label, name, PRINTED_FAULTS[name] if inputs == "means" else "", *accuracies, flawless))
    print_table(
        "Bit bouncing (Figures 11–12)",
        f"Fitted on {2 * _EACH_CLASS - _FAULTS_TESTED} periods and scored on {_FAULTS_TESTED}. Accuracy in per cent: "
        f"mean ± standard deviation over {repeats} draws. Settings come from a grid search on other raises.",
        ("Inputs", "Model", "Printed", "Shuffled", "New raises", "Draws with no error, new raises"),
        rows,
    )


def main(options: argparse.Namespace) -> None:
    scenario = load_scenario(options.scenario)
    stretches, repeats = (300, 5) if options.quick else (1000, 100)
    training, tuning, scoring = (
        readings(scenario, seeds[:stretches]) for seeds in (TRAINING_SEEDS, TUNING_SEEDS, SCORING_SEEDS)
    )
    print(f"## {scenario.name}\n")
    sound = training.means[drawn(training, False, _SAMPLES, np.random.default_rng(0))]
    ideal = from_equations(np.random.default_rng(0))
    save(correlation_table(sound, ideal), options.figures / "raise-correlations.png")
    save(map_table(training, scoring, ideal, repeats), options.figures / "raise-maps.png")
    fault_table(training, tuning, scoring, repeats)


if __name__ == "__main__":
    run(main, argparse.ArgumentParser(description=__doc__))
