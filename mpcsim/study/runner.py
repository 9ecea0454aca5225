"""Carrying out a study: run what is not stored yet, then gather the results."""

import platform
from collections.abc import Callable, Iterator
from itertools import islice, product
from pathlib import Path
from typing import Any

import polars as pl

from mpcsim.control.loading import build_controller
from mpcsim.errors import InputError
from mpcsim.plant.state import COST_ITEMS
from mpcsim.study.curves import NO_CURVE, read_curve
from mpcsim.study.design import Cell, Design
from mpcsim.study.engine import Engine
from mpcsim.study.job import Job, Parcel, Result, code_key, pack
from mpcsim.study.results import STORE, StudyResults, claim_folder, save_results
from mpcsim.study.store import Store, cell_key, library_versions
from mpcsim.supervisor.loading import build_supervisor
from mpcsim.version import __version__

PROFILED_SEEDS = 3
NAMES = ("scenario", "controller", "supervisor")
_BATCH_ROWS = 500
# What the statistics read, which must be there even if every run failed.
_NEEDED = dict.fromkeys(("cost_per_m", "cost", "length_m", "duration_h", *COST_ITEMS), pl.Float64) | {
    **dict.fromkeys(("steps", "limit_violations", "stalls", "cutter_changes", "cutter_failures"), pl.Int64),
    **{"finished": pl.Boolean, "ending": pl.String, "why": pl.String, "error": pl.String},
    **dict.fromkeys(("step_median_ms", "step_p99_ms", "step_max_ms"), pl.Float64),
}


class Runner:
    """A study and its folder. Making one checks all that can be checked without a run."""

    def __init__(self, design: Design, folder: Path, overwrite: bool = False) -> None:
        self.design, self.folder, self._store = design, folder, Store(folder / STORE)
        # Files are read once, here, so that an edit in mid-study cannot put a result under the wrong key.
        self._parcels = [pack(Job(cell.scenario, cell.controller, cell.supervisor, 0)) for cell in design.cells]
        self._keys = [cell_key(parcel) for parcel in self._parcels]
        self._curves = _training_curves(design.cells, self._parcels)
        self._profiled = set(design.seeds[:PROFILED_SEEDS])
        # Seed by seed, so that the time left is steady. Cells that differ only in name share their runs.
        self._distinct = {key: index for index, key in enumerate(self._keys)}
        self._wanted = bytes(not self._is_stored(key, seed) for seed, key in product(design.seeds, self._distinct))
        self.total, self.to_run = len(self._wanted), sum(self._wanted)
        if self.to_run:
            _try_building(design)
        claim_folder(folder, overwrite)

    def _is_stored(self, key: str, seed: int) -> bool:
        """A run that failed is tried again."""
        result = self._store.load(key, seed)
        return result is not None and not result.error and (result.profile is not None or seed not in self._profiled)

    def run(self, engine: Engine, progress: Callable[[int], object] | None = None) -> None:
        """Run what is missing, storing each result as it comes. `progress` is called with how many have come."""
        key_of = {id(self._parcels[index].files): key for key, index in self._distinct.items()}
        for count, (parcel, result) in enumerate(engine.run_parcels(self._missing()), start=1):
            self._store.save(key_of[id(parcel.files)], parcel.job.seed, result)
            if progress is not None:
                progress(count)

    def _missing(self) -> Iterator[Parcel]:
        pairs = ((seed, index) for seed in self.design.seeds for index in self._distinct.values())
        for wanted, (seed, index) in zip(self._wanted, pairs, strict=True):
            if wanted:
                parcel = self._parcels[index]
                yield parcel._replace(job=parcel.job._replace(seed=seed, profile=seed in self._profiled))

    def gather(self, command: str | None = None) -> StudyResults:
        """Read every run back from the store, and write the results."""
        profiles: list[pl.DataFrame] = []
        rows, batches = self._rows(profiles), []
        while batch := list(islice(rows, _BATCH_ROWS)):
            batches.append(pl.DataFrame(batch, infer_schema_length=None))
        runs = pl.concat([*batches, pl.DataFrame(schema=_NEEDED)], how="diagonal_relaxed")
        swept = list(dict.fromkeys(name for cell in self.design.cells for name in cell.labels))[len(NAMES) :]
        first = ["scenario", "controller", "seed", "supervisor", *swept]
        last = ["step_median_ms", "step_p99_ms", "step_max_ms", "run_s", "error", "key"]
        runs = runs.select(*first, *(name for name in runs.columns if name not in first + last), *last)
        no_profile = pl.DataFrame(schema=dict.fromkeys(NAMES, pl.String) | {"seed": pl.Int64, "depth_m": pl.Float64})
        traces = pl.concat([no_profile, *profiles], how="diagonal_relaxed")
        results = StudyResults(runs, traces, self._curves, self._about(command))
        save_results(results, self.folder)
        return results

    def _rows(self, profiles: list[pl.DataFrame]) -> Iterator[dict[str, Any]]:
        for cell, key in zip(self.design.cells, self._keys, strict=True):
            for seed in self.design.seeds:
                result = self._store.load(key, seed) or Result({}, {}, 0.0, error="Its stored result has gone.")
                if result.profile and seed in self._profiled:
                    names = (pl.lit(cell.labels[name]).alias(name) for name in NAMES)
                    profile = pl.DataFrame(result.profile, schema=dict.fromkeys(result.profile, pl.Float64))
                    profiles.append(profile.with_columns(*names, seed=pl.lit(seed, pl.Int64)))
                times = {f"step_{name}_ms": value for name, value in result.step_ms.items()}
                summary = result.summary or {"finished": False, "ending": "error"}
                ending = {"run_s": result.seconds, "error": result.error, "key": key}
                yield cell.labels | {"seed": seed} | summary | times | ending

    def _about(self, command: str | None) -> dict[str, Any]:
        design = self.design
        scenarios = {cell.labels["scenario"]: cell.scenario for cell in design.cells}
        return {
            "name": design.name,
            "command": command,
            "declaration": design.declaration.model_dump(exclude_defaults=True),
            "versions": {"mpcsim": __version__, "Python": platform.python_version(), **library_versions()},
            "code": code_key(),
            "scenarios": {label: scenario.to_dict() for label, scenario in scenarios.items()},
            "cells": [
                {name: cell.labels[name] for name in NAMES}
                | {"controller_settings": cell.controller.to_dict(), "supervisor_settings": cell.supervisor.to_dict()}
                for cell in design.cells
            ],
        }


def _try_building(design: Design) -> None:
    """Some settings are wrong only for a given rig. Any other failure is left for the runs to record."""
    for cell in design.cells:
        try:
            build_controller(cell.controller, cell.scenario)
            if cell.supervisor.files():  # the others would train their monitors here
                build_supervisor(cell.supervisor, cell.scenario)
        except InputError as error:
            where = f"{cell.labels['controller']} on {cell.labels['scenario']}"
            raise InputError(f"{design.source}: {where}: {error}") from None
        except (Exception, SystemExit):
            continue


def _training_curves(cells: list[Cell], parcels: list[Parcel]) -> pl.DataFrame:
    files = {
        cell.labels["controller"]: parcel.files[0]["curve_file"]
        for cell, parcel in zip(cells, parcels, strict=True)
        if "curve_file" in parcel.files[0]
    }
    return pl.concat([NO_CURVE, *(read_curve(file.path, name) for name, file in files.items())])
