"""The online surrogate on the public logs, scored on each one's second half."""

from measured import read

import mpcsim

summaries = {name: mpcsim.replay(read(name)).summary for name in ("jilin-cycles", "tbm-plc-log", "forge-drilling")}
print("| Log | Rows scored | Torque R² | Last value | Rate R² | Last value |\n|---|---|---|---|---|---|")
for name, s in summaries.items():
    cells = (f"{s[output][key]:.3f}" for output in ("torque", "rate") for key in ("r2", "persistence_r2"))
    print(f"| `{name}` | {s['scored_rows']:,} | {' | '.join(cells)} |")
print("\n| Soft sensor's R² | Speed | Force | Torque | Rate |\n|---|---|---|---|---|")
for name, s in summaries.items():
    cells = (f"{score['r2']:.2f}" for score in s["soft_sensors"].values())
    print(f"| `{name}` | {' | '.join(cells)} |")
