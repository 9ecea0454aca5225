"""Every command and interface, each in a process of its own, on the usual size and on ten times that.

The ground, the logs and the rows are drawn here, so nothing was tuned to them. Compiled code and trained monitors
are in the cache before the clock starts.
Peers are in the other scripts of this folder, where they take turns with mpcsim in one process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

MPCSIM = str(Path(sys.executable).with_name("mpcsim"))
ROCKS = ("gneiss", "marble", "andesite", "sandstone", "schist")
STEPS = """
import gymnasium as gym, numpy as np, mpcsim
env = gym.{maker}("mpcsim/Reaming-v0", scenario="hole.toml"{more})
env.reset(seed=0)
for _ in range({steps}):
    if np.ndim(ended := env.step(np.zeros(env.action_space.shape))[2]) == 0 and ended:
        env.reset()
"""
FIT = """
import numpy as np, mpcsim.learning
X = np.random.default_rng(0).normal(size=({rows}, 8))
y = np.sin(X[:, 0] * X[:, 1]) + X[:, 2]
mpcsim.learning.{name}().fit(X, y > 0 if "Classifier" in "{name}" else y).predict(X)
"""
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
    yield (
        "`gym.make`, stepping",
        f"{50_000 * scale:,} steps",
        python(STEPS.format(maker="make", more="", steps=50_000 * scale)),
    )
    vector = STEPS.format(maker="make_vec", more=f", num_envs={1024 * scale}", steps=100)
    yield "`gym.make_vec`, 100 steps", f"{1024 * scale:,} raises", python(vector)
    for name in (
        "ELMRegressor",
        "ELMClassifier",
        "OnlineELMRegressor",
        "KELMRegressor",
        "KELMClassifier",
        "KSVMClassifier",
    ):
        yield f"`{name}`", f"{10_000 * scale:,} rows", python(FIT.format(name=name, rows=10_000 * scale))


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
    """Wall seconds, and the largest process's peak memory in MB."""
    command = [part.replace("{new}", f"out-{time.monotonic_ns()}") for part in command]
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    errors = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command}: {errors.decode()}")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a part of the names of the jobs to run")
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        folders = Path(small), Path(large)
        write_inputs(folders[0], 1), write_inputs(folders[1], 10)
        print("| Job | Usual size | s | MB | Ten times that: s | MB |\n|---|---|--:|--:|--:|--:|")
        fixed = {"`mpcsim --help`": [MPCSIM, "--help"], "`mpcsim list`": [MPCSIM, "list"]}
        fixed["Start, `gym.make` and `reset`"] = python(
            "import gymnasium, mpcsim; gymnasium.make('mpcsim/Reaming-v0').reset()"
        )
        fixed["`mpcsim run`, the default raise"] = [MPCSIM, "run"]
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


if __name__ == "__main__":
    main()
