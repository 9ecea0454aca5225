"""Where runs are carried out: in this process, in local worker processes, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from mpcsim.errors import InputError
from mpcsim.study.job import Job, Parcel, Result, execute, pack

__all__ = ["Engine", "Job", "Result"]

T = TypeVar("T")
R = TypeVar("R")

MAX_WORKERS = 1024
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"), "1")
_QUEUED_PER_WORKER = 4
_CONNECT_S = 10
_RECOUNT_S = 5
_GONE = "The cluster's scheduler has gone. Start it, and run the same command again."
_DIED = "The worker's process died in this run: a crash in compiled code, or too little memory."


class Engine:
    """Runs jobs in parallel. Use it in a `with` block; its workers stay warm from call to call.

    `workers` is by default one for each core, and with 1 everything runs in this process. `cluster` is the address of
    a Dask scheduler, whose workers are then used instead. A script needs no `__main__` guard.
    """

    def __init__(self, workers: int | None = None, cluster: str | None = None) -> None:
        from joblib import cpu_count

        if workers is not None and not 1 <= workers <= MAX_WORKERS:
            raise InputError(f"workers is {workers}. It should be from 1 to {MAX_WORKERS}.")
        self.workers: int = workers or cpu_count()
        self._client = None if cluster is None else _connect(cluster)
        self._pool: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_pool()
        if self._client is not None:
            self._client.close()

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Result]]:
        """Yield `(job, result)` in the order of finishing. A job that fails has an `error`, and the others go on."""
        for parcel, result in self.run_parcels(map(pack, jobs)):
            yield parcel.job, result

    def run_parcels(self, parcels: Iterable[Parcel]) -> Iterator[tuple[Parcel, Result]]:
        """The same as `run`, for jobs whose files have been read already."""
        for parcel, result in self._finishing(execute, parcels):
            yield parcel, Result({}, {}, 0.0, error=_DIED) if isinstance(result, _Died) else result

    def map(
        self, function: Callable[[T], R], items: Iterable[T], progress: Callable[[int], object] | None = None
    ) -> list[R]:
        """`[function(item) for item in items]`, in parallel. An error in any call is raised here."""
        results = {}
        for (index, _), result in self._finishing(lambda pair: function(pair[1]), enumerate(items)):
            if isinstance(result, _Died):
                raise RuntimeError(_DIED)
            results[index] = result
            if progress is not None:
                progress(len(results))
        return [results[index] for index in range(len(results))]

    def capacity(self) -> int:
        """How many jobs can run at once. A cluster's may change."""
        if self._client is None:
            return self.workers
        try:
            return int(sum(self._client.nthreads().values()))
        except (OSError, RuntimeError):
            raise InputError(_GONE) from None

    def _finishing(self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[T, "R | _Died"]]:
        if self._client is None and self.workers == 1:
            yield from ((item, function(item)) for item in items)
            return
        waiting, suspects = iter(items), list[T]()
        while True:
            yield from self._until_broken(function, waiting, suspects)
            if not suspects:
                return
            # One dead process takes its whole pool down. Alone, each item shows whether it was the cause.
            while suspects:
                self._stop_pool(only_if_broken=True)
                culprits: list[T] = []
                yield from self._until_broken(function, iter([suspects.pop()]), culprits)
                yield from ((item, _Died()) for item in culprits)
            self._stop_pool(only_if_broken=True)

    def _until_broken(
        self, function: Callable[[T], R], waiting: Iterator[T], lost: list[T]
    ) -> Iterator[tuple[T, "R | _Died"]]:
        """Keep a few items queued for each worker, so that memory is flat however many are waiting."""
        executor, finished = self._executor(), SimpleQueue[Future[R]]()
        running: dict[Future[R], T] = {}
        room, counted = self._room(), time.monotonic()
        try:
            while True:
                if time.monotonic() > counted + _RECOUNT_S:
                    room, counted = self._room(), time.monotonic()
                for item in islice(waiting, 0 if lost else max(room - len(running), 0)):
                    try:
                        future = executor.submit(function, item)
                    except BrokenExecutor:
                        self._broken = True
                        lost.append(item)
                        break
                    running[future] = item
                    future.add_done_callback(finished.put)
                if not running:
                    return
                try:
                    future = finished.get(timeout=_RECOUNT_S)
                except Empty:
                    continue
                item, error = running.pop(future), None if future.cancelled() else future.exception()
                if future.cancelled():
                    raise InputError(_GONE)
                if isinstance(error, BrokenExecutor):
                    self._broken = True
                    lost.append(item)
                else:
                    yield item, _Died() if type(error).__name__ == "KilledWorker" else future.result()
        finally:
            if running:  # the caller has stopped listening
                self._stop_pool()

    def _room(self) -> int:
        return _QUEUED_PER_WORKER * max(self.capacity(), 1)

    def _executor(self) -> Executor:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._pool is None:
            self._broken = False
            if self._client is not None:
                self._pool = self._client.get_executor(pure=False)
            else:
                self._pool = ProcessPoolExecutor(
                    self.workers, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
                )
        pool: Executor = self._pool
        return pool

    def _stop_pool(self, only_if_broken: bool = False) -> None:
        if self._pool is not None and (self._broken or not only_if_broken):
            pool, self._pool = self._pool, None
            if self._client is None:
                pool.shutdown(kill_workers=True)
            elif self._client.status == "running":
                pool.shutdown(wait=False)


class _Died:
    """Stands for the result of an item that killed its process."""


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A cluster needs Dask. Install it with: pip install 'mpcsim[cluster]'") from None
    try:
        return Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give its tcp://HOST:PORT."
        ) from None


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the coordinator, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
