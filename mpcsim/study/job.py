"""One run of a study: what goes to a worker, and what comes back."""

import hashlib
import threading
import time
from array import array
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from mpcsim.definitions import Definition
from mpcsim.errors import InputError
from mpcsim.scenario import Scenario
from mpcsim.storage import atomic, cache_dir, content_key

_DECIDES_NO_RESULT = ("cli", "report", "presets")
_ONE_RUN_AT_A_TIME = threading.Lock()


class Job(NamedTuple):
    """Make the definitions with `define_controller` and `define_supervisor`."""

    scenario: Scenario
    controller: Definition
    supervisor: Definition
    seed: int
    profile: bool = False
    """Also return the trace, averaged over stretches of depth. Recording slows the run."""


class Result(NamedTuple):
    summary: dict[str, Any]
    """Empty if the run failed. A raise that was not finished is no failure: see `summary["finished"]`."""
    step_ms: dict[str, float]
    """The `median`, `p99` and `max` of the controller's wall time for a step."""
    seconds: float
    """The whole run's wall time."""
    profile: dict[str, list[float | None]] | None = None
    error: str | None = None


class File(NamedTuple):
    path: Path
    digest: str
    content: bytes


class Parcel(NamedTuple):
    """A job with the files that it reads, for a worker that may not share this disk."""

    job: Job
    files: tuple[dict[str, File], dict[str, File]]
    code: str


@cache
def code_key() -> str:
    """A digest of all the package's code that can change a result."""
    package = Path(__file__).parents[1]
    names = sorted(file.relative_to(package).parts for file in package.rglob("*.py"))
    kept = (package.joinpath(*name) for name in names if name[0] not in _DECIDES_NO_RESULT)
    return content_key(*(file.read_text(encoding="utf-8") for file in kept))


def pack(job: Job) -> Parcel:
    return Parcel(job, (read_files(job.controller), read_files(job.supervisor)), code_key())


def read_files(definition: Definition) -> dict[str, File]:
    files = {}
    for key, path in definition.files().items():
        try:
            status = path.stat()
            files[key] = _read(path.absolute(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)
        except OSError as error:
            raise InputError(f"{definition.source}: {key} names {path}: {error.strerror}. Check the path.") from None
    return files


@lru_cache(maxsize=64)
def _read(path: Path, *_version: int) -> File:
    content = path.read_bytes()
    return File(path, hashlib.sha256(content).hexdigest()[:20], content)


def execute(parcel: Parcel) -> Result:
    """Run a job. Whatever goes wrong in it comes back as the result's `error`."""
    from mpcsim.control.loading import build_controller
    from mpcsim.study.loop import simulate
    from mpcsim.study.profile import depth_profile
    from mpcsim.supervisor.loading import build_supervisor

    job, start = parcel.job, time.perf_counter()
    try:
        if parcel.code != code_key():
            raise InputError("This worker's mpcsim differs from the study's. Install the same one, and restart it.")
        # The order of sums, and so the result, must not depend on the threads at hand.
        with _ONE_RUN_AT_A_TIME, _thread_pools().limit(limits=1):
            controller: Any = _Timed(build_controller(_unpack(job.controller, parcel.files[0]), job.scenario))
            supervisor = build_supervisor(_unpack(job.supervisor, parcel.files[1]), job.scenario)
            run = simulate(job.scenario, controller, job.seed, supervisor, record=job.profile)
        profile = depth_profile(run) if job.profile else None
    except (Exception, SystemExit) as error:
        text = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return Result({}, {}, time.perf_counter() - start, error=text)
    times_ms = 1e3 * np.sort(controller.step_seconds)
    shares = {"median": 0.5, "p99": 0.99, "max": 1.0}
    step_ms = {name: times_ms.item(round(share * (len(times_ms) - 1))) for name, share in shares.items()}
    return Result(run.summary, step_ms, time.perf_counter() - start, profile)


@cache
def _thread_pools() -> Any:
    return ThreadpoolController()


def _unpack(definition: Definition, files: Mapping[str, File]) -> Definition:
    """Use each file where it lies if it is the same here; if not, a copy of what was sent."""
    paths = {}
    for key, file in files.items():
        for path in (file.path, cache_dir() / "sent" / file.digest / file.path.name):
            if path.is_file() and path.read_bytes() == file.content:
                break
        else:
            with atomic(path) as draft:
                draft.write_bytes(file.content)
        paths[key] = path
    return definition.moved(paths)


class _Timed:
    """A controller, with a stopwatch on `act`."""

    def __init__(self, controller: Any) -> None:
        self._controller, self.step_seconds = controller, array("d")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._controller, name)

    def act(self, observation: Any, info: Any) -> Any:
        start = time.perf_counter()
        action = self._controller.act(observation, info)
        self.step_seconds.append(time.perf_counter() - start)
        return action
