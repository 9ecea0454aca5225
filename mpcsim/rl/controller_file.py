"""A trained controller on disk: a TOML file, with its arrays and its learning curve beside it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl
import tomli_w

from mpcsim.errors import InputError
from mpcsim.rl.policy import Policy, write_policies
from mpcsim.storage import check_file, write_text
from mpcsim.tables import write_csv


def _beside(path: Path) -> tuple[Path, Path]:
    return path.with_suffix(".npz"), path.with_name(f"{path.stem}-curve.csv")


def check_free(path: Path, overwrite: bool) -> None:
    if path.suffix != ".toml":
        raise InputError(f"{path}: a controller's file ends in .toml. Name one that does.")
    for file in (path, *_beside(path)):
        check_file(file, overwrite)
    path.parent.mkdir(parents=True, exist_ok=True)


def write_controller(
    path: Path,
    settings: Mapping[str, Any],
    policies: Sequence[Policy],
    training: Mapping[str, Any],
    curve: pl.DataFrame | None = None,
) -> None:
    """The TOML file goes in last, so one that exists is whole."""
    policy_file, curve_file = _beside(path)
    files = {"policy_file": policy_file.name}
    if curve is not None:
        write_csv(curve, curve_file)
        files["curve_file"] = curve_file.name
    write_policies(policy_file, policies, training)
    write_text(path, tomli_w.dumps({**settings, **files}))
