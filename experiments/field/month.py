"""Time and memory to read a 1 Hz CSV log of 20 columns and turn it into features. The argument is its months."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import mpcsim

MONTH_ROWS = 2_600_000
RIG = mpcsim.load_scenario("granite", overrides={"rig.motors": 13})


def write(path: Path, rows: int) -> None:
    """One simulated raise, over and over."""
    log = mpcsim.simulated_log(RIG, "constant")[0]
    with path.open("wb") as file:
        for turn in range(-(-rows // len(log))):
            later = pl.col("time_s") + turn * (log["time_s"][-1] + 600), pl.col("depth_m") - turn * RIG.length_m
            log.head(rows - turn * len(log)).with_columns(later).write_csv(file, include_header=not turn)


def measure(path: str) -> None:
    started, cpu = time.perf_counter(), time.process_time()
    summary = mpcsim.monitor(mpcsim.read_log(path), RIG).summary
    seconds, peak_gb = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    cells = f"{summary['rows']:,} | {summary['windows']:,} | {seconds:.1f} | {time.process_time() - cpu:.1f}"
    print(f"| {cells} | {peak_gb:.2f} |")


if sys.argv[1:2] == ["--measure"]:
    measure(sys.argv[2])
else:
    print("| Rows | Windows | Seconds | CPU seconds | Peak memory, GB |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        write(path, 20_000)
        mpcsim.monitor(mpcsim.read_log(path), RIG)  # compiles, and trains the monitors
        for months in map(float, sys.argv[1:] or ["0.1", "1"]):
            write(path, round(months * MONTH_ROWS))
            subprocess.run([sys.executable, __file__, "--measure", str(path)], check=True)
