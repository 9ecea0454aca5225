import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mpcsim.scenario import load_scenario

PAPERS = Path(__file__).parents[2] / "experiments" / "papers"

# Short drives on cutters that last a few metres, with trips long enough to fill Table 7's month.
SOFT_CUTTERS = """
wear.abrasion_km = 100
prices = {trip_h = 100, cutter_set = 2000}
geology = [{from_m = 0, to_m = 10, rock = "sandstone"}, {from_m = 10, to_m = 24, rock = "gneiss"}]
"""


@pytest.fixture
def soft_cutters(tmp_path):
    path = tmp_path / "soft-cutters.toml"
    path.write_text(SOFT_CUTTERS)
    return path


@pytest.fixture
def importable(monkeypatch):
    monkeypatch.syspath_prepend(PAPERS)


def command(name, folder, *arguments):
    words = [sys.executable, PAPERS / name, "--quick", *arguments]
    return subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)


def tables(result):
    """For each title, its rows as dicts."""
    assert result.returncode == 0, result.stderr
    found = {}
    for section in result.stdout.split("### ")[1:]:
        assert "Simulated and model-labelled" in section
        header, _, *rows = ([cell.strip() for cell in line.split("|")] for line in re.findall(r"\|(.*)\|", section))
        found[section.splitlines()[0]] = [dict(zip(header, row, strict=True)) for row in rows]
    return found


def first_number(cell):
    return float(cell.split()[0])


def test_raise_paper_finds_eq_19_in_the_equations_and_bouncing_in_the_swings(tmp_path):
    pairs, maps, faults = tables(command("raise_paper.py", tmp_path)).values()
    assert [row["Equations"] for row in pairs if re.match("Torque.*Force", row["Pair"])] == ["1.00"]
    assert all(first_number(row["R², equations"]) > 0.98 for row in maps if row["Output"].startswith("Force"))
    assert [first_number(row["New raises"]) > 95 for row in faults if "swings" in row["Inputs"]] == [True, True]
    assert len(list(tmp_path.glob("results/papers/raise-*.png"))) == 2


def test_cutter_paper_shows_that_shuffling_flatters(tmp_path, soft_cutters):
    found = tables(command("cutter_paper.py", tmp_path, soft_cutters, "--transfer", soft_cutters))
    assert len(found) == 7
    neighbours = next(row for row in found["Table 5: classifiers"] if row["Model"] == "k-NN")
    assert first_number(neighbours["Shuffled"]) > float(neighbours["Accuracy"])
    assert len(list(tmp_path.glob("results/papers/cutter-*.png"))) == 2


def test_cutters_that_never_wear_out_are_refused_in_one_line(tmp_path):
    (tmp_path / "short.toml").write_text('geology = [{from_m = 0, to_m = 2, rock = "limestone"}]')
    result = command("cutter_paper.py", tmp_path, "short.toml")
    assert result.returncode == 1
    assert re.fullmatch(r"short: 4 drives wore out 0 cutter.*\n", result.stderr)


def test_the_papers_sampling_keeps_normal_windows_off_the_days_of_changes(importable, soft_cutters):
    from cutter_logs import simulate

    log = simulate(load_scenario(soft_cutters), range(2))
    rows = log.as_the_paper_samples()
    days = rows["time_s"] // 86_400
    assert log.before_changes["due"].all()
    assert not set(days[rows["due"]]) & set(days[~rows["due"]])
    assert (np.diff(log.windows["time_s"]) >= 300).all()
    same_life = np.diff(log.windows["life"]) == 0
    assert (np.diff(log.windows["wear"])[same_life] >= 0).all()


def test_distance_rule_and_error_ratio_by_hand(importable):
    from cutter_logs import DISTANCE, WINDOW
    from cutter_models import distance_rule
    from cutter_scores import error_ratio

    windows = np.zeros(6, WINDOW)
    windows["features"][:, DISTANCE], windows["due"] = [10, 20, 30, 40, 50, 60], [0, 0, 0, 1, 0, 1]
    called = distance_rule(windows)(windows["features"]) > 0
    assert called.tolist() == [False] * 3 + [True] * 3  # F1 is 4/5 from 40 m, and at most 2/3 from elsewhere
    assert error_ratio(windows, called, np.zeros(6, bool)) == "0.50 (0.50–0.50)"
