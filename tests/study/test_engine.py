"""Real worker processes, a real Dask cluster on loopback, and real kills."""

import json
import os
import subprocess
import sys
import time

import polars as pl
import psutil
import pytest

from mpcsim.study.design import load_design
from mpcsim.study.engine import Engine
from mpcsim.study.runner import Runner

TIMES = ("step_median_ms", "step_p99_ms", "step_max_ms", "run_s")
# It has no `__main__` guard, on purpose.
SCRIPT = """
import sys
from pathlib import Path
from mpcsim.study.design import load_design
from mpcsim.study.engine import Engine
from mpcsim.study.runner import Runner

runner = Runner(load_design("study.toml"), Path(sys.argv[1]))
with Engine(int(sys.argv[2])) as engine:
    runner.run(engine)
runner.gather()
"""


def carry_out(study, folder, engine, progress=None):
    runner = Runner(load_design(study), folder)
    runner.run(engine, progress)
    return runner.gather().runs.drop(TIMES)


def start_study(folder, out, workers, **environment):
    (folder / "script.py").write_text(SCRIPT)
    return subprocess.Popen([sys.executable, "script.py", out, str(workers)], cwd=folder, env=os.environ | environment)


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def starts(log):
    return [tuple(map(int, line.split())) for line in log.read_text().splitlines()] if log.exists() else []


def test_two_workers_equal_one_and_stay_warm(own_study, tmp_path):
    study = own_study(others='"elm-mpc"', fail_on=2)
    with Engine(1) as one, Engine(2) as two:
        assert carry_out(study, tmp_path / "one", one).equals(carry_out(study, tmp_path / "two", two))
        assert two.map(lambda x: x * x, range(30)) == [x * x for x in range(30)]
        processes = {pid for _ in range(3) for pid in two.map(lambda _: os.getpid(), range(8))}
        assert len(processes - {os.getpid()}) == len(processes) <= 2
        with pytest.raises(ZeroDivisionError):
            two.map(lambda x: 1 / x, range(3))


def test_a_run_that_kills_its_process_fails_alone(own_study, tmp_path):
    with Engine(2) as engine:
        runs = carry_out(own_study(die_on=1), tmp_path / "out", engine)
    assert runs["finished"].to_list() == [True, False, True, True]
    assert "process died" in runs["error"][1]


def test_a_killed_study_resumes_and_leaves_no_process_behind(own_study, tmp_path):
    log, out = tmp_path / "log", tmp_path / "out"
    study = own_study(seeds=16, log=str(log), pause_s=0.1)
    process = start_study(tmp_path, "out", 2)
    try:
        wait_for(lambda: len(list(out.glob("finished-runs/*/[0-9]*.json"))) >= 3)
        workers = psutil.Process(process.pid).children()
    finally:
        process.kill()
        process.wait()
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))
    stored = {int(file.stem) for file in out.glob("finished-runs/*/[0-9]*.json")}
    assert 3 <= len(stored) < 16

    log.unlink()
    with Engine(1) as engine:
        runs = carry_out(study, out, engine)
    assert [seed for seed, _ in starts(log)] == sorted(set(range(16)) - stored)
    assert runs["seed"].to_list() == list(range(16))
    assert runs["finished"].all()


def test_two_studies_can_start_at_once_on_a_cold_cache(own_study, tmp_path):
    study, cache = own_study(), str(tmp_path / "cache")
    together = [start_study(tmp_path, out, 1, MPCSIM_CACHE=cache) for out in "ab"]
    assert [process.wait() for process in together] == [0, 0]
    assert start_study(tmp_path, "c", 1, MPCSIM_CACHE=cache).wait() == 0
    with Engine(1) as engine:
        expected = carry_out(study, tmp_path / "warm", engine)
    for out in "abc":
        assert pl.read_parquet(tmp_path / out / "runs.parquet").drop(TIMES).equals(expected)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler's address and its two workers, which have a working folder of their own."""
    pytest.importorskip("distributed")
    home, processes = tmp_path / "elsewhere", []
    home.mkdir()

    def dask(*words):
        command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        processes.append(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))

    try:
        dask("scheduler", "--port", "0")
        for _ in range(2):
            dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        file = home / "scheduler.json"
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_dask_equals_one_worker_with_no_shared_files_and_a_worker_killed(own_study, tmp_path, cluster):
    (address, workers), log = cluster, tmp_path / "log"
    study = own_study(seeds=12, log=str(log), pause_s=0.05)
    with Engine(1) as engine:
        expected = carry_out(study, tmp_path / "local", engine)
    log.unlink()

    runner, counts = Runner(load_design(study), tmp_path / "dask"), []
    for name in ("pilot.py", "hole.csv"):
        (tmp_path / name).unlink()

    def kill_a_busy_worker(count):
        counts.append(count)
        if count == 3:
            next(worker for worker in workers if worker.pid == starts(log)[-1][1]).kill()

    with Engine(cluster=address) as engine:
        wait_for(lambda: engine.capacity() == 2)
        runner.run(engine, kill_a_busy_worker)
        assert engine.capacity() == 1
    assert counts == list(range(1, 13))
    assert runner.gather().runs.drop(TIMES).equals(expected)
    assert {pid for _, pid in starts(log)} <= {worker.pid for worker in workers}
