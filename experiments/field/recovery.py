"""How often `calibrate` finds a simulated plant's parameters within the spread that it states."""

import tempfile
from pathlib import Path

import numpy as np

import mpcsim

LOGS = 18
RANGES = {
    "cutting.exponent": (1.5, 3.5),
    "cutting.max_penetration_mm": (12, 20),
    "cutting.rolling_share": (0.5, 0.95),
    "rig.friction_kn": (0, 400),
    "cutting.force_scale": (0.8, 1.25),
    "cutting.torque_scale": (0.8, 1.25),
    "ground.variation": (0.05, 0.15),
    "sensors.torque_noise": (0.01, 0.04),
    "sensors.rate_noise": (0.04, 0.1),
}
layers = [{"from_m": 0, "to_m": 15, "rock": "granite"}, {"from_m": 15, "to_m": 30, "rock": "sandstone"}]
base, rng, found = mpcsim.Scenario.parse({"geology": layers}, "base"), np.random.default_rng(0), {n: [] for n in RANGES}
with tempfile.TemporaryDirectory() as folder:
    for seed in range(LOGS):
        truth, path = {name: rng.uniform(*ends) for name, ends in RANGES.items()}, Path(folder) / "log.parquet"
        controller = ("elm-mpc", "pi", "constant")[seed % 3]
        mpcsim.simulated_log(base.changed(truth), controller, seed)[0].write_parquet(path)
        fitted = mpcsim.calibrate(mpcsim.read_log(path), base, pull=False, wear=0.05)
        for name, (value, spread, _) in fitted.parameters.items():
            if name in truth and spread is not None:
                found[name].append((abs(value - truth[name]) / spread, spread))

print(f"| Parameter | Drawn from | Identified, of {LOGS} | Median spread | Within one spread | Within two |")
print("|---|---|---|---|---|---|")
for name, (low, high) in RANGES.items():
    misses, spreads = np.reshape(found[name], (-1, 2)).T
    within = f"{np.median(spreads):.2g} | {np.sum(misses <= 1)} | {np.sum(misses <= 2)}" if len(misses) else "| |"
    print(f"| `{name}` | {low:g} to {high:g} | {len(misses)} | {within} |")
