import csv

import polars as pl
import pytest

from mpcsim.tables import write_csv


def read_back(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_become_text_and_numbers_stay_numbers(tmp_path, dtype):
    formulas = ["=1+1", "+1", "-1+2", "@A1", " =1", "\t1"]
    texts = pl.Series([*formulas, 'grès, "a-b"', None], dtype=dtype)
    write_csv(pl.DataFrame({"=rock": texts, "force_kn": [-1.5] * 8}), tmp_path / "out.csv")
    header, *rows = read_back(tmp_path / "out.csv")
    assert header == ["'=rock", "force_kn"]
    assert rows == [[text, "-1.5"] for text in (*(f"'{each}" for each in formulas), 'grès, "a-b"', "")]


def test_text_with_a_semicolon_is_quoted(tmp_path):
    write_csv(pl.DataFrame({"rock": ["a;=1+1"]}), tmp_path / "out.csv")
    assert '"a;=1+1"' in (tmp_path / "out.csv").read_text()


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    write_csv(pl.DataFrame({"a": [1]}), path)
    with pytest.raises(pl.exceptions.PolarsError):
        write_csv(pl.DataFrame({"a": [[1, 2]]}), path)
    assert read_back(path) == [["a"], ["1"]]
    assert list(tmp_path.iterdir()) == [path]
