import errno
import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import mpcsim

EXAMPLE = Path(__file__).parents[2] / "controllers" / "example.py"


@pytest.fixture(scope="module")
def run(column):
    return mpcsim.simulate(column(("shale", 3, {"rqd": 10})), "elm-mpc", 1, "ideal")


def test_a_saved_run_opens_whole(run, tmp_path):
    mpcsim.save_run(run, tmp_path)
    loaded = mpcsim.load_run(tmp_path)
    assert (loaded.scenario, loaded.summary, loaded.seed) == (run.scenario, run.summary, 1)
    assert loaded.controller[:3] == run.controller[:3]
    assert loaded.trace.equals(run.trace)
    assert loaded.events.equals(run.events)


def test_a_run_can_be_repeated_from_its_folder_alone(column, tmp_path):
    scenario, own = column(("granite", 2)), shutil.copy(EXAMPLE, tmp_path)
    first = mpcsim.simulate(
        scenario, mpcsim.make_controller(f"{own}:TorqueFollower", scenario, speed_rpm=3), 5, "ideal"
    )
    mpcsim.save_run(first, tmp_path / "saved")
    Path(own).unlink()
    folder = (tmp_path / "saved").rename(tmp_path / "moved")
    again = mpcsim.simulate(folder / "scenario.toml", folder / "controller.toml", 5, folder / "supervisor.toml")
    assert again.trace.equals(first.trace)


def test_nothing_is_overwritten_unless_asked_and_a_full_disk_leaves_the_old_run(run, tmp_path, monkeypatch):
    mpcsim.save_run(run, tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(mpcsim.InputError, match="already holds"):
        mpcsim.save_run(run, tmp_path)

    def no_space(_, path):
        path.write_bytes(b"PAR1")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_parquet", no_space)
    with pytest.raises(OSError, match="No space"):
        mpcsim.save_run(run, tmp_path, overwrite=True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("name", ["run.json", "trace.parquet", "events.parquet", "scenario.toml", "controller.toml"])
@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_file_is_named(run, tmp_path, name, damage):
    mpcsim.save_run(run, tmp_path)
    content = bytearray((tmp_path / name).read_bytes())
    content[len(content) // 2] ^= 0xFF
    (tmp_path / name).write_bytes(content[: len(content) // 2] if damage == "cut" else content)
    with pytest.raises(mpcsim.InputError, match=name):
        mpcsim.load_run(tmp_path)


def test_a_later_format_is_refused(run, tmp_path):
    mpcsim.save_run(run, tmp_path)
    index = tmp_path / "run.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format": 99}))
    with pytest.raises(mpcsim.InputError, match="Upgrade"):
        mpcsim.load_run(tmp_path)
