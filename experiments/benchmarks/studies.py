"""What a second worker gains, and what the coordinator costs over many short runs. Needs psutil."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import psutil

from mpcsim.study.design import load_design
from mpcsim.study.engine import Engine
from mpcsim.study.runner import Runner


def new_runner(folder, length_m, runs):
    scenario = {"use": "granite", "set": {"geology.0.to_m": length_m}}
    study = {"scenarios": [scenario], "controllers": ["elm-mpc"], "supervisors": ["none"], "seeds": runs}
    return Runner(load_design(study), Path(tempfile.mkdtemp(dir=folder)))


def wall_s(engine, runner):
    start = time.perf_counter()
    runner.run(engine)
    return time.perf_counter() - start


def speed_up(folder, one, two):
    """Warm workers, whole raises, interleaved."""
    return statistics.median(
        wall_s(one, new_runner(folder, 80, 12)) / wall_s(two, new_runner(folder, 80, 12)) for _ in range(3)
    )


def coordinate(folder, engine, runs, length_m):
    """The coordinator's and the workers' processor seconds, and its memory after a tenth of the runs and after all."""
    me, memory_mb = psutil.Process(), {}

    def workers_s():
        return sum(sum(child.cpu_times()[:2]) for child in me.children())

    def sample(count):
        if count in (runs // 10, runs):
            memory_mb[count] = me.memory_info().rss / 1e6

    runner = new_runner(folder, length_m, runs)
    start_s, workers_start_s = time.process_time(), workers_s()
    runner.run(engine, sample)
    table = runner.gather().runs
    assert table["error"].count() == 0
    return time.process_time() - start_s, workers_s() - workers_start_s, *memory_mb.values()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as folder, Engine(1) as one, Engine(2) as two:
        for engine in (one, two):
            wall_s(engine, new_runner(folder, 3, 40))
        print(f"Two workers against one, on 80 m raises: {speed_up(folder, one, two):.2f}× (target 1.8×)\n")
        print(f"| {runs:,} raises | A worker's time for each | The coordinator's | Overhead | Memory, early and late |")
        print("|---|---|---|---|---|")
        for length_m in (3, 10):
            own_s, workers_s, early_mb, late_mb = coordinate(folder, two, runs, length_m)
            times = f"{1e3 * workers_s / runs:.1f} ms | {1e3 * own_s / runs:.2f} ms"
            print(f"| Of {length_m} m | {times} | {own_s / workers_s:.1%} | {early_mb:.0f}, {late_mb:.0f} MB |")


if __name__ == "__main__":
    main()
