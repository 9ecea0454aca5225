import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mpcsim.errors import InputError
from mpcsim.optimizer import Status, solvers

from .pendulum import pendulum, swing

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


@pytest.fixture(autouse=True)
def _empty_caches(tmp_path, monkeypatch):
    monkeypatch.setenv("MPCSIM_CACHE", str(tmp_path / "a cache"))
    monkeypatch.delenv("CC", raising=False)
    solvers.build.cache_clear()


def third_torque_in_a_new_process(**environment):
    code = "from pendulum import *; print(swing(pendulum(compile=True), 3)[-1, 2])"
    paths = os.pathsep.join([str(Path(__file__).parent), *sys.path])
    environment = os.environ | environment | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": "1"}
    return float(subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True).stdout)


@needs_compiler
def test_compiled_equals_interpreted_also_in_failing(capfd):
    compiled = pendulum(compile=True)
    assert swing(compiled, 30) == pytest.approx(swing(pendulum(), 30), abs=1e-10)
    compiled.state[:] = float("nan")
    assert compiled.solve() is Status.LAST_PLAN
    compiled.state[:], compiled.max_move[:] = 0.0, -1.0
    assert compiled.solve() is Status.LAST_PLAN
    compiled.max_move[:] = 0.6
    assert compiled.solve() is Status.SOLVED
    assert capfd.readouterr() == ("", "")


@needs_compiler
def test_threads_can_share_one_compiled_solver():
    alone, *others = (pendulum((1,) * 12, compile=True) for _ in range(5))
    expected = swing(alone, 2000)
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(rows, expected) for rows in pool.map(swing, others, [2000] * 4))


@needs_compiler
def test_a_later_process_needs_no_compiler():
    assert swing(pendulum(compile=True), 3)[-1, 2] == third_torque_in_a_new_process(CC="no-such-compiler")


@needs_compiler
@pytest.mark.parametrize("share", [0.0, 0.4])
def test_a_truncated_library_is_built_again(tmp_path, share):
    expected = third_torque_in_a_new_process()
    (library,) = tmp_path.rglob("*.so")
    os.truncate(library, int(share * library.stat().st_size))
    assert third_torque_in_a_new_process() == expected


@pytest.mark.parametrize("compiler", ["no-such-compiler", f"'{sys.executable}' -c 'exit(1)'"])
def test_without_a_working_compiler_it_says_what_to_do(tmp_path, monkeypatch, compiler):
    monkeypatch.setenv("CC", compiler)
    with pytest.raises(InputError, match=r"needs a C compiler.*Set CC, or set compile = false"):
        pendulum(compile=True)
    assert not any(path.is_file() for path in tmp_path.rglob("*"))
