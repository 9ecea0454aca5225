"""Time the cutter paper's features beside the same sums in plain PyWavelets, NumPy and SciPy, on synthetic noise."""

import timeit
import tracemalloc
from collections.abc import Callable

import numpy as np
import pywt
from scipy import stats

from mpcsim.arrays import Floats
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, STROKE
from mpcsim.supervisor.features import log_features, window_features

# Name, windows of 300 rows, motors, repeats, target in ms.
CASES = (("One live window", 1, 2, 300, 0.15), ("Three days", 864, 10, 3, 400), ("A month", 8640, 10, 2, 4000))


def plain(windows: Floats) -> Floats:
    smooth, *details = pywt.wavedec(windows, "db3", level=2, axis=1)
    threshold = np.median(abs(details[-1]), axis=1, keepdims=True) / stats.norm.ppf(0.75) * np.sqrt(2 * np.log(300))
    clean = pywt.waverec([smooth, *(pywt.threshold(d, threshold, "soft") for d in details)], "db3", axis=1)
    currents = clean[:, :, CURRENTS:]
    columns = [f(clean[:, :, c], axis=1) for c in (RATE, FORCE, SPEED) for f in (np.mean, np.max, np.var)]
    columns += [np.ptp(clean[:, :, STROKE], axis=1), *(f(currents, axis=(1, 2)) for f in (np.max, np.min, np.mean))]
    columns += [currents.var(axis=1).max(axis=1), stats.kurtosis(currents, axis=1, fisher=False).max(axis=1)]
    return np.column_stack(columns)


def peak_mb(job: Callable[[], Floats]) -> float:
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare(name: str, count: int, motors: int, repeats: int, target_ms: float) -> None:
    windows = np.random.default_rng(0).normal(50, 5, (count, 300, CURRENTS + motors))
    log = windows.reshape(count * 300, -1)
    jobs = (
        lambda: window_features(windows, 0, 80, 0) if count == 1 else log_features(log, 0, 80, 0)[0],
        lambda: plain(windows),
    )
    np.testing.assert_allclose(np.delete(jobs[0](), [0, 1, 11], axis=1), jobs[1](), rtol=1e-8)
    ours_ms, plain_ms = 1e3 * np.min([[timeit.timeit(job, number=1) for job in jobs] for _ in range(repeats)], axis=0)
    ours_mb, plain_mb = map(peak_mb, jobs)
    print(f"| {name} | {ours_ms:.3f} | {target_ms:g} | {plain_ms:.3f} | {ours_mb:.1f} | {plain_mb:.1f} |")


if __name__ == "__main__":
    print("| Job | mpcsim ms | Target ms | Plain ms | mpcsim MB | Plain MB |\n|---|---|---|---|---|---|")
    for case in CASES:
        compare(*case)
