"""A run on disk. The folder holds all that it takes to repeat the run."""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

import polars as pl
import tomli_w

from mpcsim.definitions import Definition, read_definition
from mpcsim.errors import InputError
from mpcsim.scenario import load_scenario
from mpcsim.settings import PresetKind
from mpcsim.storage import check_folder, check_format
from mpcsim.study.run import Run
from mpcsim.tables import write_csv

FORMAT = 1
INDEX = "run.json"
_READ_BACK = ("scenario.toml", "controller.toml", "supervisor.toml", "trace.parquet", "events.parquet")
_ROLES: tuple[PresetKind, ...] = ("controller", "supervisor")
_FILES = (INDEX, *_READ_BACK, "events.csv")


def check_run_folder(folder: Path, overwrite: bool = False) -> None:
    check_folder(folder, (*_FILES, "run.png", "report.html"), overwrite)


def save_run(run: Run, folder: str | Path, overwrite: bool = False) -> None:
    """Write a run. Its index goes in last, so a folder with an index is whole."""
    folder = Path(folder)
    check_run_folder(folder, overwrite)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".draft-") as name:
        draft = Path(name)
        (draft / "scenario.toml").write_text(tomli_w.dumps(run.scenario.to_dict()), encoding="utf-8")
        for role in _ROLES:
            _write_definition(getattr(run, role), draft, role)
        run.trace.write_parquet(draft / "trace.parquet")
        run.events.write_parquet(draft / "events.parquet")
        write_csv(run.events, draft / "events.csv")
        index = {"format": FORMAT, "version": run.version, "seed": run.seed, "summary": run.summary}
        index |= {role: getattr(run, role).name for role in _ROLES}
        # A damaged or edited file may still be readable, and would then tell another story than the summary.
        index["digests"] = {name: _digest(draft / name) for name in _READ_BACK}
        (draft / INDEX).write_text(json.dumps(index, indent=2), encoding="utf-8")
        (folder / INDEX).unlink(missing_ok=True)
        for file in sorted(draft.iterdir(), key=lambda file: file.name == INDEX):
            file.replace(folder / file.name)


def _digest(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def _write_definition(definition: Definition, folder: Path, role: str) -> None:
    copies = {}
    for key, file in definition.files().items():
        copies[key] = Path(f"{role}-{key}{file.suffix}")
        shutil.copyfile(file, folder / copies[key])
    # TOML has no null, and a user's own settings may be any Python value.
    settings = json.loads(json.dumps(definition.moved(copies).to_dict(), default=repr))
    text = tomli_w.dumps({key: value for key, value in settings.items() if value is not None})
    (folder / f"{role}.toml").write_text(text, encoding="utf-8")


def load_run(folder: str | Path) -> Run:
    """Read a run that `save_run` or `mpcsim run` wrote. It runs none of the folder's code."""
    folder = Path(folder)
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder} holds no {INDEX}, so it is not a whole run. Check the path.")
    reading = INDEX
    try:
        index = json.loads((folder / INDEX).read_text(encoding="utf-8"))
        check_format(folder, index["format"], FORMAT)
        stored = index["seed"], dict(index["summary"])
        names, version, digests = [index[role] for role in _ROLES], index["version"], index["digests"]
        for reading in _READ_BACK:
            if _digest(folder / reading) != digests[reading]:
                raise ValueError(reading)
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError):
        raise InputError(f"{folder / reading} is damaged, edited or missing. Restore it, or repeat the run.") from None
    controller, supervisor = (
        read_definition(role, folder / f"{role}.toml", "", {})._replace(name=name)
        for role, name in zip(_ROLES, names, strict=True)
    )
    trace, events = (pl.read_parquet((folder / name).read_bytes()) for name in ("trace.parquet", "events.parquet"))
    return Run(load_scenario(folder / "scenario.toml"), controller, supervisor, *stored, trace, events, version)
