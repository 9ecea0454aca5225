"""The `mpcsim` command: thin commands over the public API. Each imports what it needs, so that help is quick."""

import sys
from typing import Annotated

import typer

from mpcsim.cli import calibrate, monitor, plan, presets, replay, report, run, study, train, tune
from mpcsim.errors import InputError
from mpcsim.version import __version__

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
app.command("run")(run.run)
app.command("study")(study.study)
app.command("report")(report.report)
app.command("plan")(plan.plan)
app.command("replay")(replay.replay)
app.command("calibrate")(calibrate.calibrate)
app.command("monitor")(monitor.monitor)
app.command("train")(train.train)
app.command("list")(presets.list_presets)
app.command("show")(presets.show)
app.command("tune")(tune.tune)


@app.callback(invoke_without_command=True)
def _root(version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False) -> None:
    """A model predictive control simulator for raise boring."""
    if version:
        print(f"mpcsim {__version__}")
        raise typer.Exit


def main() -> None:
    try:
        app()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"{error.filename or 'mpcsim'}: {error.strerror or error}. Check the path and the disk.", file=sys.stderr)
        sys.exit(1)
