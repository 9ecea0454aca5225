"""The estimators beside SVC, PyRCN and hpelm, in processor time on one thread, and their F1 on real milling wear."""

import argparse
import os
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import make_classification
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, minmax_scale
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from mpcsim.learning import ELMRegressor, KELMClassifier, KSVMClassifier, OnlineELMRegressor

PAPER_ROWS = 46_629
PAPER_SETTINGS = {"C": 500, "gamma": 0.907, "class_weight": {1: 3}}
PLAIN = {"n_clusters_per_class": 2, "flip_y": 0.02}
TANGLED = {"n_clusters_per_class": 4, "flip_y": 0.05}


def seconds(*jobs, repeats=3):
    """Each job's best time, taking turns."""

    def once(job):
        start = time.process_time()
        job()
        return time.process_time() - start

    return np.min([[once(job) for job in jobs] for _ in range(repeats)], axis=0)


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print("\n| " + " | ".join(cells) + " |\n" + "|---" * len(cells) + "|")


def windows(rows, shape):
    """Synthetic rows of the cutter paper's width, split 4:1."""
    X, y = make_classification(rows, 18, n_informative=10, n_redundant=4, weights=[0.7], random_state=0, **shape)
    X, cut = minmax_scale(X), rows * 4 // 5
    return (X[:cut], y[:cut]), (X[cut:], y[cut:])


def kernel(shape=PLAIN):
    train, test = windows(PAPER_ROWS, shape)
    models = {
        "KSVM": KSVMClassifier(**PAPER_SETTINGS),
        "KELM": KELMClassifier(**PAPER_SETTINGS),
    }
    times = seconds(*(partial(model.fit, *train) for model in models.values()), repeats=2)
    svc = SVC(**PAPER_SETTINGS)
    (svc_s,) = seconds(partial(svc.fit, *train), repeats=1)
    heading("46,629 × 18", "Fit, s", "Against SVC (target 20×)", "Accuracy (target: within 0.5 points)")
    for (name, model), fit_s in zip({"SVC": svc, **models}.items(), [svc_s, *times], strict=True):
        row(name, f"{fit_s:.2f}", f"{svc_s / fit_s:.0f}×", f"{model.score(*test):.2%}")
    score_rows = lambda: [models["KSVM"].expansion_.score_one(x) for x in test[0]]  # noqa: E731
    print(f"\nscore_one: {1e6 * seconds(score_rows)[0] / len(test[0]):.1f} µs")


def scaling():
    small, large = windows(PAPER_ROWS, PLAIN)[0], windows(10 * PAPER_ROWS, PLAIN)[0]
    heading("Ten times the rows", "Fit, s", "Growth (target 12×)", "Peak allocated, MB (target 2,000)")
    for name, model in {"KSVM": KSVMClassifier(**PAPER_SETTINGS), "KELM": KELMClassifier(**PAPER_SETTINGS)}.items():
        (small_s,) = seconds(partial(model.fit, *small), repeats=2)
        tracemalloc.start()
        (large_s,) = seconds(partial(model.fit, *large), repeats=1)
        peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        row(name, f"{large_s:.1f}", f"{large_s / small_s:.1f}×", f"{peak_mb:.0f}")


def surface(rows, seed=0):
    generator = np.random.default_rng(seed)
    X = generator.uniform(-1, 1, (rows, 4))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + generator.normal(0, 0.05, rows)


def elm():
    import hpelm
    from pyrcn.extreme_learning_machine import ELMRegressor as PyRCN

    def fit_ours(neurons, X, y):
        return ELMRegressor(neurons).fit(X, y)

    def fit_ours_as_peers_do(neurons, X, y):
        return ELMRegressor(neurons, C=1e3).fit(X, y)

    def fit_pyrcn(neurons, X, y):
        return PyRCN(hidden_layer_size=neurons, input_activation="tanh", bias_scaling=1.0).fit(X, y)

    def fit_hpelm(neurons, X, y):
        model = hpelm.ELM(X.shape[1], 1)
        model.add_neurons(neurons, "tanh")
        model.train(X, y, "r")
        return model

    fits, (X_new, y_new) = (fit_ours, fit_ours_as_peers_do, fit_pyrcn, fit_hpelm), surface(2000, seed=1)
    heading("ELM fit", "Ours, ms (R²)", "With `C` given", "PyRCN", "hpelm", "Against the faster (target 2×)")
    with threadpool_limits(1):  # Again, for the pools that the imports above started.
        for rows, neurons, repeats in ((2000, 50, 20), (200_000, 200, 2)):
            jobs = [partial(fit, neurons, *surface(rows)) for fit in fits]
            scores = [r2_score(y_new, job().predict(X_new)) for job in jobs]
            times = seconds(*jobs, repeats=repeats)
            cells = (f"{1e3 * fit_s:.1f} ({score:.3f})" for fit_s, score in zip(times, scores, strict=True))
            row(f"{rows:,} × 4, {neurons} neurons", *cells, "{:.1f}×, {:.1f}×".format(*min(times[2:]) / times[:2]))

        def update(model):
            for i in range(512):
                model.partial_fit(X_new[i : i + 1], y_new[i : i + 1])

        models = (OnlineELMRegressor(50), PyRCN(hidden_layer_size=50, input_activation="tanh"))
        ours_s, pyrcn_s = seconds(*(partial(update, model.partial_fit(*surface(1024))) for model in models)) / 512
    heading("One partial_fit", "Ours, µs", "PyRCN, µs", "Against PyRCN (target 20×)")
    row("50 neurons", f"{1e6 * ours_s:.1f}", f"{1e6 * pyrcn_s:.0f}", f"{pyrcn_s / ours_s:.0f}×")


def milling():
    if "MPCSIM_FIELD_DATA" not in os.environ:
        print("\nSet MPCSIM_FIELD_DATA to the folder with milling-wear.csv for the check on real labels.")
        return
    table = pl.read_csv(Path(os.environ["MPCSIM_FIELD_DATA"]) / "milling-wear.csv")
    X, worn = table.drop("cutter", "cut", "wear_um").to_numpy(), table["wear_um"].to_numpy() > 130
    cutters, by_cutter = table["cutter"].to_numpy(), {"cv": LeaveOneGroupOut(), "scoring": "f1"}
    grid = {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.03, 0.1]}
    models = {
        "Scaled default SVC": make_pipeline(StandardScaler(), SVC()),
        "KSVM, defaults": KSVMClassifier(),
        "KSVM, tuned": GridSearchCV(KSVMClassifier(standardize=True), grid, **by_cutter),
        "KELM, defaults": KELMClassifier(),
        "KELM, tuned": GridSearchCV(KELMClassifier(standardize=True), grid, **by_cutter),
    }
    heading("F1 on the held-out cutter", *np.unique(cutters), "Mean")
    for name, model in models.items():
        params = {"groups": cutters} if isinstance(model, GridSearchCV) else None
        scores = cross_val_score(model, X, worn, groups=cutters, params=params, **by_cutter)
        row(name, *(f"{score:.3f}" for score in (*scores, scores.mean())))


PARTS = {"elm": elm, "milling": milling, "kernel": kernel, "scaling": scaling, "tangled": partial(kernel, TANGLED)}


def main(parts=("elm", "milling", "kernel", "scaling")):
    with threadpool_limits(1):
        for part in parts:
            PARTS[part]()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, help="one table; 'tangled' runs only when named, as SVC takes minutes")
    only = parser.parse_args().only
    main([only]) if only else main()
