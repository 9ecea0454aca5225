"""Monitors trained on a simulated log's own events, scored forward in time."""

import tempfile
from pathlib import Path

import mpcsim

rocks = ("granite", "sandstone", "gneiss", "schist", "granite", "andesite")
layers = [{"from_m": 20 * i, "to_m": 20 * i + 20, "rock": rock} for i, rock in enumerate(rocks)]
# Cutters that are cheap and short-lived, so that one raise holds many changes.
changes = {"wear.abrasion_km": 80, "prices.cutter_set": 3000, "prices.trip_h": 1, "faults.bounces_per_m": 0.5}
rig = mpcsim.Scenario.parse({"geology": layers}, "rig").changed(changes)
with tempfile.TemporaryDirectory() as folder:
    log, events = Path(folder) / "log.parquet", Path(folder) / "events.parquet"
    for table, path in zip(mpcsim.simulated_log(rig, "constant"), (log, events), strict=True):
        table.write_parquet(path)
    forward = mpcsim.monitor(mpcsim.read_log(log), rig, mpcsim.read_events(events)).summary["forward"]

print("| Scored forward | Events | Precision | Recall | F1 |\n|---|---|---|---|---|")
for label, role, score in (
    ("Cutter KSVM", "cutter", forward["cutter"]),
    ("Distance alone", "cutter", forward["cutter"]["distance_rule"]),
    ("Fault KELM", "fault", forward["fault"]),
):
    cells = " | ".join(f"{score[name] or 0:.2f}" for name in ("precision", "recall", "f1"))
    print(f"| {label} | {forward[role]['events']} | {cells} |")
