"""Every command and interface, each in a process of its own, on the usual size and on ten times that.

The ground, the logs and the rows are drawn here, so nothing was tuned to them. Compiled code and trained monitors
are in the cache before the clock starts. A peer that is not installed is left out; `mpc.py` and
`estimators.py` say how to install them.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

import numpy as np

MPCSIM = str(Path(sys.executable).with_name("mpcsim"))
ROCKS = ("gneiss", "marble", "andesite", "sandstone", "schist")
JOBS = str(Path(__file__).resolve().with_name("everything_jobs.py"))
PEER_MODULES = {"do-mpc": "do_mpc", "hpelm": "hpelm", "PyRCN": "pyrcn"}
# Name, job, who, the usual size, its unit, and the peers.
LIBRARY = (
    ("`gym.make`, stepping", "single", "mpcsim", 50_000, "steps", ["Pendulum-v1"]),
    ("`gym.make_vec`, 100 steps", "vector", "mpcsim", 1024, "raises", ["Pendulum-v1"]),
    ("`elm-mpc` in closed loop", "loop", "mpcsim", 4000, "steps", ["acados", "do-mpc"]),
    ("The same, compiled", "loop", "compiled", 4000, "steps", ["acados"]),
    ("`ELMRegressor`", "ELMRegressor", "mpcsim", 10_000, "rows", ["hpelm"]),
    ("`ELMClassifier`", "ELMClassifier", "mpcsim", 10_000, "rows", ["hpelm"]),
    ("`OnlineELMRegressor`, row by row", "OnlineELMRegressor", "mpcsim", 10_000, "rows", ["PyRCN"]),
    ("`KELMRegressor`", "KELMRegressor", "mpcsim", 10_000, "rows", ["KernelRidge"]),
    ("`KELMClassifier`", "KELMClassifier", "mpcsim", 10_000, "rows", ["KernelRidge"]),
    ("`KSVMClassifier`", "KSVMClassifier", "mpcsim", 10_000, "rows", ["SVC"]),
)
WARM = "import mpcsim; [mpcsim.make_supervisor('learned', f'{name}.toml') for name in ('hole', 'short', 'ten')]"
LOG = """
import mpcsim
mpcsim.simulated_log("short.toml", "pi")[0].write_csv("log.csv")
"""


def python(code):
    return [sys.executable, "-c", code]


def jobs(scale):
    """Name, size and command. `hole.toml` is 100 m times `scale`, and `short.toml` a tenth of it."""
    metres, short = f"{100 * scale:,} m", f"{10 * scale} m"
    yield "`mpcsim run`", metres, [MPCSIM, "run", "hole.toml", "--out", "run", "--force"]
    yield "`mpcsim report`", metres, [MPCSIM, "report", "run"]
    yield "`simulate`", metres, python("import mpcsim; mpcsim.simulate('hole.toml')")
    yield "`mpcsim plan`", f"10 raises of {short}", [MPCSIM, "plan", "short.toml", "--raises", "10"]
    yield "`mpcsim study`", f"{20 * scale} runs of 10 m", [MPCSIM, "study", "study.toml", "--out", "{new}"]
    yield "`mpcsim tune`", f"20 runs of {short}", [MPCSIM, "tune", "short.toml", "--trials", "5", "--seeds", "4"]
    steps = f"{3072 * scale}"
    yield (
        "`mpcsim train ppo`",
        f"{steps} steps",
        [MPCSIM, "train", "ppo", "ten.toml", "--steps", steps, "--out", "{new}.toml"],
    )
    for command, out in (("replay", "{new}"), ("calibrate", "{new}.toml"), ("monitor", "{new}")):
        yield f"`mpcsim {command}`", f"1 Hz log of {short}", [MPCSIM, command, "log.csv", "--out", out]


def write_inputs(folder, scale):
    rng = np.random.default_rng(scale)
    for name, length_m in (("hole", 100 * scale), ("short", 10 * scale), ("ten", 10)):
        depths_m = np.linspace(0, length_m, max(length_m // 20, 2) + 1)
        rows = [f"{top:g},{top + depths_m[1]:g},{rng.choice(ROCKS)}" for top in depths_m[:-1]]
        (folder / f"{name}.csv").write_text("\n".join(["from_m,to_m,rock", *rows]))
        # The default rig cannot lift a kilometre of rods.
        rig = "rig.pull_limit_kn = 7000\nstring.stress_limit_mpa = 170\n"
        (folder / f"{name}.toml").write_text(f'geology = "{name}.csv"\n{rig}')
    study = f'scenarios = ["ten.toml"]\ncontrollers = ["elm-mpc", "pi"]\nseeds = {10 * scale}\n'
    (folder / "study.toml").write_text(study)
    subprocess.run(python(WARM), cwd=folder, check=True)
    subprocess.run(python(LOG), cwd=folder, check=True)


def measure(command, folder):
    """Wall seconds, or for a library job those that it reports, and the largest process's peak memory in MB."""
    command = [part.replace("{new}", f"out-{time.monotonic_ns()}") for part in command]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    printed = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command}: {printed}")
    return float(printed.split()[-1]) if JOBS in command else time.perf_counter() - start, usage.ru_maxrss / 1024


def library_rows(only, small, large, acados):
    def run(job, who, size, folder=small):
        return measure([sys.executable, JOBS, job, who, str(size), *[str(acados)] * (who == "acados")], folder)

    def installed(peer):
        return acados if peer == "acados" else find_spec(PEER_MODULES.get(peer, "numpy"))

    print("\n| Library call | Usual size | s | MB | Ten times that: s | MB | Peers, at the usual size |")
    print("|---|---|--:|--:|--:|--:|---|")
    for name, job, who, size, unit, peers in LIBRARY:
        if only in name:
            ours, tenfold = min(run(job, who, size) for _ in range(2)), run(job, who, 10 * size, large)
            theirs = {peer: run(job, peer, size) for peer in peers if installed(peer)}
            beside = "; ".join(
                f"{peer} {s:.3g} s ({s / ours[0]:.1f}×), {mb:,.0f} MB" for peer, (s, mb) in theirs.items()
            )
            cells = "{:.3g} | {:.0f} | {:.3g} | {:.0f}".format(*ours, *tenfold)
            print(f"| {name} | {size:,} {unit} | {cells} | {beside} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of the names of the jobs to run")
    parser.add_argument(
        "--acados", type=lambda text: Path(text).resolve(), help="the folder that it was installed into"
    )
    arguments = parser.parse_args()
    only = arguments.only
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = Path(small), Path(large)
        write_inputs(folders[0], 1), write_inputs(folders[1], 10)
        print("| Command | Usual size | s | MB | Ten times that: s | MB |\n|---|---|--:|--:|--:|--:|")
        fixed = {"`mpcsim --help`": [MPCSIM, "--help"], "`mpcsim list`": [MPCSIM, "list"]}
        fixed["Start, `gym.make` and `reset`"] = python(
            "import gymnasium, mpcsim; gymnasium.make('mpcsim/Reaming-v0').reset()"
        )
        fixed["`mpcsim run`, the default raise"] = [MPCSIM, "run"]
        fixed["The same, with an empty cache"] = ["env", "MPCSIM_CACHE={new}", MPCSIM, "run"]
        fixed["`mpcsim plan`, the default raise"] = [MPCSIM, "plan"]
        for name, command in fixed.items():
            if only in name:
                print(
                    "| {} | | {:.2f} | {:.0f} | | |".format(name, *min(measure(command, small) for _ in range(2))),
                    flush=True,
                )
        for (name, size, usual), (_, _, tenfold) in zip(jobs(1), jobs(10), strict=True):
            if only in name:
                measure(usual, small)
                figures = *measure(usual, small), *measure(tenfold, large)
                print("| {} | {} | {:.1f} | {:.0f} | {:.1f} | {:.0f} |".format(name, size, *figures), flush=True)
        library_rows(only, *folders, arguments.acados)


if __name__ == "__main__":
    main()
