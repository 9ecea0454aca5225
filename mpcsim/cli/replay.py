"""`mpcsim replay`."""

import json
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.cli import field_options as field


def replay(
    log: field.LogArgument,
    maps: field.MapOption = None,
    period: Annotated[float, typer.Option(help="Seconds to average faster rows over; 0 takes each as it is.")] = 30,
    out: field.FolderOption = None,
    as_json: common.JsonOption = False,
    force: common.ForceOption = False,
) -> None:
    """Run the controller's online surrogate over a log."""
    folder = field.claim_folder(out, f"replay-{log.stem}", ("replay.png", "predictions.csv"), force)
    rows = field.read(log, maps)

    from mpcsim.field import replaying
    from mpcsim.report.field_figures import replay_figure
    from mpcsim.report.field_text import replay_text

    with common.progress_bar("Replaying", 100, "%") as show:
        result = replaying.replay(rows, period, lambda share: show(100 * share))
    field.notes(result.summary["notes"])
    print(json.dumps(result.summary, indent=2) if as_json else replay_text(result))
    field.save(folder, {"predictions.csv": result.table}, "replay.png", replay_figure(result, log.name))
