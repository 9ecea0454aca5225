"""Time `read_log` beside pandas and bare Polars, on a synthetic 1 Hz log of 20 columns, of which 17 are read."""

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

NUMBERS = ["force", "torque", "speed", "rate", "stroke", "position", *(f"current{motor}" for motor in range(10))]
FORMS = {"iso": (",", "%Y-%m-%d %H:%M:%S"), "european": (";", "%d/%m/%Y %H:%M:%S")}
CASES = (("iso", 3), ("iso", 30), ("european", 30))  # Form and days. The target for 30 days is 6 s and 1,000 MB.


def write(path: str, form: str, days: str) -> None:
    import numpy as np
    import polars as pl

    rows, rng, (separator, dates) = int(days) * 86_400, np.random.default_rng(0), FORMS[form]
    numbers = {name: rng.uniform(0, 1000, rows).round(2) for name in (*NUMBERS, "oil", "water", "air")}
    frame = pl.DataFrame({"time": np.datetime64("2024-03-01", "ms") + 1000 * np.arange(rows), **numbers})
    frame.write_csv(path, separator=separator, decimal_comma=separator == ";", datetime_format=dates)


def read(path: str, form: str, reader: str) -> None:
    """The peers are told the separator, the decimal mark and the date format, and check nothing."""
    (separator, dates), wanted = FORMS[form], ["time", *NUMBERS]
    if reader == "pandas":
        import pandas as pd
    else:
        import polars as pl

        from mpcsim.field.log import read_log
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    if reader == "pandas":
        decimal = "," if separator == ";" else "."
        pd.read_csv(path, sep=separator, decimal=decimal, usecols=wanted, parse_dates=["time"], date_format=dates)
    elif reader == "polars":
        pl.read_csv(path, separator=separator, decimal_comma=separator == ";", columns=wanted)["time"].str.to_datetime(
            dates
        )
    else:
        read_log(path)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"{time.perf_counter() - start_s:6.2f} s {time.process_time() - start_cpu_s:6.2f} s CPU {peak_mb:6.0f} MB")


def main() -> None:
    """Each step has its own process, so that peak memory is its own."""
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "log.csv")
        for form, days in CASES:
            subprocess.run([sys.executable, __file__, "write", path, form, str(days)], check=True)
            for reader in ("mpcsim", "pandas", "polars"):
                print(f"{form:9}{days:3} days  {reader:7}", end="", flush=True)
                subprocess.run([sys.executable, __file__, "read", path, form, reader], check=True)


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](*sys.argv[2:]) if sys.argv[1:] else main()
