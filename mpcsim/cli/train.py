"""`mpcsim train`."""

from pathlib import Path
from typing import Annotated

import typer

from mpcsim.cli import common
from mpcsim.errors import InputError

_INTERRUPTED = 130


def train(
    algorithm: Annotated[str, typer.Argument(help="ppo or sac.")],
    scenarios: Annotated[list[str] | None, typer.Argument(help="Names or TOML files. By default, layered.")] = None,
    geology: common.GeologyOption = None,
    maps: common.GeologyMapOption = None,
    supervisor: common.SupervisorOption = "learned",
    steps: Annotated[int | None, typer.Option(help="Control periods to learn from, for each seed.")] = None,
    seeds: Annotated[int, typer.Option(help="Train this many times. The best on tuning seeds is used.")] = 1,
    residual: Annotated[bool, typer.Option("--residual", help="Learn a correction on top of elm-mpc.")] = False,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: train.gamma=0.9, rig.torque_limit_knm=200."),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The controller file to write. By default my-ppo.toml.")] = None,
    force: common.ForceOption = False,
) -> None:
    """Train an RL policy, and save it as a controller."""
    from mpcsim.rl import training
    from mpcsim.scenario import load_scenario

    overrides = common.split_overrides(settings)
    if overrides.controller or overrides.supervisor:
        raise InputError("train sets only train.KEY and the scenario's keys. Put a supervisor's in its own TOML file.")
    own = {key.removeprefix("train."): value for key, value in overrides.scenario.items() if key.startswith("train.")}
    changes = {key: value for key, value in overrides.scenario.items() if not key.startswith("train.")}
    options = training.training_options(algorithm, own | ({} if steps is None else {"steps": steps}))
    raises = [load_scenario(name, geology, changes, maps or ()) for name in scenarios or ["layered"]]

    interrupted = False
    try:
        with common.progress_bar("Training", seeds * options.steps, "steps") as show:
            result = training.train(
                algorithm,
                out or Path(f"my-{algorithm}{'-residual' * residual}.toml"),
                raises,
                supervisor=supervisor,
                seeds=seeds,
                residual=residual,
                overwrite=force,
                progress=show,
                **options.to_dict(),
            )
    except training.TrainingInterrupted as interrupt:
        result, interrupted = interrupt.training, True

    print("Cost per metre on tuning seeds (simulated)")
    for seed, trained in enumerate(result.seeds):
        costs = ", ".join(f"{each.name} {cost:,.0f}" for each, cost in zip(raises, trained.costs, strict=True))
        lost = f"; {trained.unfinished} raise(s) not finished, so train for longer" if trained.unfinished else ""
        print(f"  seed {seed}{' (used)' * (seed == result.best_seed)}: {costs}{lost}")
    common.note(f"Saved as {result.path}. Use it with: mpcsim run --controller {result.path}")
    if interrupted:
        raise typer.Exit(_INTERRUPTED)
