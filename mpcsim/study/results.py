"""A finished study, in memory and on disk."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from mpcsim.errors import InputError
from mpcsim.storage import atomic, check_folder, check_format, free_path, write_text
from mpcsim.tables import write_csv

FORMAT = 1
INDEX = "study.json"
STORE = "finished-runs"
_TABLES = ("runs", "profiles", "curves")
_FILES = (INDEX, "results.csv", *(f"{name}.parquet" for name in _TABLES))


@dataclass(frozen=True)
class StudyResults:
    runs: pl.DataFrame
    """A row for each run, as in results.csv."""
    profiles: pl.DataFrame
    """The first seeds' traces, averaged over stretches of depth."""
    curves: pl.DataFrame
    """The training curves of the policies."""
    about: dict[str, Any]
    """The declaration, every resolved setting, and the versions."""


def claim_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a folder whose files a study would replace, unless a study made them."""
    check_folder(folder, (*_FILES, "report.html", "statistics.csv", "figures"), overwrite or (folder / STORE).is_dir())
    (folder / STORE).mkdir(parents=True, exist_ok=True)


def save_results(results: StudyResults, folder: Path) -> None:
    """Write the tables, then the index. Earlier results that these do not include are kept in a subfolder."""
    if _would_lose_runs(results, folder):
        with atomic(free_path(folder / "earlier")) as draft:
            draft.mkdir()
            for name in _FILES:
                shutil.copyfile(folder / name, draft / name)
    (folder / INDEX).unlink(missing_ok=True)
    for name in _TABLES:
        with atomic(folder / f"{name}.parquet") as draft:
            getattr(results, name).write_parquet(draft)
    write_csv(results.runs, folder / "results.csv")
    write_text(folder / INDEX, json.dumps({"format": FORMAT} | results.about, indent=1, default=repr))


def _would_lose_runs(results: StudyResults, folder: Path) -> bool:
    try:
        earlier = load_study(folder).runs.filter(pl.col("error").is_null())
    except InputError:
        return False
    lost = earlier.join(results.runs, on=["key", "seed"], how="anti")
    return not lost.is_empty() and (folder / "results.csv").is_file()


def load_study(folder: str | Path) -> StudyResults:
    """Read the results that `run_study` or `mpcsim study` wrote."""
    folder, reading = Path(folder), INDEX
    if not (folder / INDEX).is_file():
        raise InputError(f"{folder} holds no {INDEX}. Check the path; if the study was stopped, run it again.")
    try:
        about, tables = json.loads((folder / INDEX).read_text(encoding="utf-8")), []
        check_format(folder, about.pop("format"), FORMAT)
        for reading in (f"{name}.parquet" for name in _TABLES):
            tables.append(pl.read_parquet((folder / reading).read_bytes()))
    except InputError:
        raise
    except (OSError, KeyError, TypeError, ValueError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError(f"{folder / reading} is damaged or missing. Run the study again to rebuild it.") from None
    return StudyResults(tables[0], tables[1], tables[2], about)
