"""The same three rows, saved in many ways, must give the same numbers or a message that names the cause."""

import polars as pl
import pytest
import xlsxwriter

from mpcsim.errors import InputError
from mpcsim.tables import Column, grid, read_table

COLUMNS = (Column("force_kn", "kN", required=True), Column("depth_m", "m", required=True), Column("rock", None))
CLEAN = "force,depth,rock\n1200.5,0.25,granite\n-3,1500,gneiss\n0,2.125,shale\n"
ROWS = [(1200.5, 0.25, "granite"), (-3.0, 1500.0, "gneiss"), (0.0, 2.125, "shale")]
COMMAS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, *maps, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, COLUMNS, maps, **options)

    return read


def values(table):
    return table.frame.drop("row").rows()


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "code page": ("Bohrung Süd, Größe und Länge geprüft\n" + CLEAN).encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "decimal commas": COMMAS,
    "thousands points": COMMAS.replace("1200", "1.200").replace("1500", "1.500"),
    "thousands spaces": COMMAS.replace("1200", "1\u00a0200"),
    "thousands commas": CLEAN.replace("1200.5", '"1,200.5"').replace("1500", '"1,500"'),
    "titles": "sep=,\nRig 7, depth\n\n" + CLEAN,
    "unit row": CLEAN.replace("rock\n", "rock\n[kN],m,\n"),
    "blank rows and columns": "," + CLEAN.replace("\n", ",,\n,,,,\n,"),
    "spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("force,depth", "FORCE_KN,Depth (M)"),
    "units in cells": CLEAN.replace("0.25", "0.25 m"),
    "typeset minus": CLEAN.replace("-3", "−3"),
    "inch marks": CLEAN.replace("rock\n", "rock,note\n").replace("e\n-3", 'e,3" core\n-3').replace("ss\n", 'ss,2" x\n'),
    "lines in a comment": CLEAN.replace("rock\n", "rock,note\n").replace("granite", 'granite,"wet,\nsoft"'),
}


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, form, strict):
    content = SAVED[form]
    if form in ("inch marks", "lines in a comment"):
        content = content.replace("shale", "shale,").replace("gneiss\n", "gneiss,\n")
    assert values(read(content, strict=strict)) == ROWS


def test_block_boundaries_change_nothing(read, monkeypatch):
    text = "force,depth,rock\n" + "".join(f'{n},{n}.5,"a\nb"\n' if n % 7 == 0 else f"{n},{n}.5,c\n" for n in range(60))
    monkeypatch.setattr(grid, "_BLOCK_CHARS", 37)
    expected = [(n + 2, n, n + 0.5, "a b" if n % 7 == 0 else "c") for n in range(60)]
    assert read(text).frame.rows() == expected


@pytest.mark.parametrize("marks", [".,", ",."])
def test_later_blocks_keep_the_decimal_mark(read, monkeypatch, marks):
    monkeypatch.setattr(grid, "_BLOCK_CHARS", 1)
    text = "force;depth;rock\n1.5;1;a\n1,234;1;b\n1.234;1;c.d\nx;1;e\n".translate(str.maketrans(".,", marks))
    table = read(text)
    assert values(table) == [(1.5, 1, "a"), (1234, 1, "b"), (1.234, 1, f"c{marks[0]}d")]
    assert table.dropped == {"force is not a number": 1}


def test_parquet_reads_like_csv(tmp_path):
    path = tmp_path / "table [1].parquet"
    pl.read_csv(CLEAN.encode()).write_parquet(path)
    assert values(read_table(path, COLUMNS)) == ROWS


def test_a_workbook_is_searched_for_its_table_and_rows_keep_their_numbers(tmp_path):
    path = tmp_path / "table.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Cover").write(0, 0, "Report")
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        for at, row in enumerate([("force", "depth", "rock"), *ROWS]):
            sheet.write_row(4 + at, 2, row)
    table = read_table(path, COLUMNS, strict=True)
    assert values(table) == ROWS
    assert table.frame["row"].to_list() == [6, 7, 8]


def test_two_sheets_that_fit_need_the_sheet_option(tmp_path):
    path = tmp_path / "table.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for force, name in enumerate(["North", "South"]):
            pl.DataFrame({"force": [force], "depth": [1]}).write_excel(book, name)
    with pytest.raises(InputError, match=r"'North', 'South'.*sheet=NAME"):
        read_table(path, COLUMNS)
    assert values(read_table(path, COLUMNS, ["sheet=South"])) == [(1, 1)]


def test_every_dropped_row_is_counted_with_its_reason(read):
    bad = "\n-9999,1,a\nn/a,1,a\n1,,a\nerr,1,a\ninf,1,a\n1,5,2,a\n7,8\n-1,1,a\nTotal,9,\n"
    table = read(CLEAN + "5,5,a\n" * 5 + bad, "missing=-1")
    assert table.frame.height == 8
    assert table.dropped == {
        "blank": 1,
        "force is missing": 3,
        "depth is missing": 1,
        "force is not a number": 2,
        "more cells than the header": 1,
        "fewer cells than the header": 1,
        "totals row": 1,
    }


@pytest.mark.parametrize(
    ("text", "message", "option", "force"),
    [
        ("force;depth\n1.234;5\n", "row 2: '1.234'.*decimal=point or decimal=comma", "decimal=comma", 1234),
        ('force,depth\n"1,234",5\n', "row 2: '1,234'.*decimal=", "decimal=comma", 1.234),
        ("force,Force (kN),depth\n1,2,3\n", "could each be force.*#1", "force=#2", 2),
        ("force (kN),depth\nt,m\n1,2\n", "header says kN and the row below says t", "force=force:t", 9.80665),
        ("force (bar),depth\n100,2\n", r"pressure.*bar\*0.12m2", "force=force (bar):bar*0.12m2", 1200),
        ("force (rpm),depth\n1,2\n", "'rpm' is no unit of force", "force=force:MN", 1000),
        ("F,depth\n1,2\n", "no force_kn column.*force=COLUMN", "force=f", 1),
    ],
)
def test_doubt_names_the_option_that_settles_it(read, text, message, option, force):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, option).frame["force_kn"][0] == pytest.approx(force)


@pytest.mark.parametrize(
    ("text", "maps", "message"),
    [
        ("", [], "is empty"),
        ("force,depth\n", [], "no data below the header"),
        ("1,2\n3,4\n", [], "no header"),
        ("force,depth\n1,5,2,5\n3,5,4,5\n", [], "row 2: more cells than the header"),
        ('force,depth,rock\n1,2,"a\n3,4,b\n', [], "row 2: a quote"),
        (bytes(range(256)) * 8, [], "table.csv"),
        (CLEAN, ["forse=force"], "Did you mean 'force'"),
        (CLEAN, ["force=forze"], "no column 'forze'. Did you mean 'force'"),
        (CLEAN, ["force=force:stone"], "'stone' is no unit of force"),
        (CLEAN, ["decimal=dot"], "point or comma"),
        (CLEAN, ["encoding=klingon"], "encoding=NAME"),
        (CLEAN, ["force"], "name=COLUMN"),
    ],
)
def test_bad_input_is_one_line_with_a_way_out(read, text, maps, message):
    with pytest.raises(InputError, match=message) as caught:
        read(text, *maps)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["table.xlsx", "table.parquet"])
def test_a_wrong_extension_is_named(read, name):
    with pytest.raises(InputError, match="extension"):
        read(CLEAN, name=name)


def test_a_missing_file_and_an_oversized_one_are_refused(read, tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read_table(tmp_path / "none.csv", COLUMNS)
    with pytest.raises(InputError, match="limit"):
        read(CLEAN, max_bytes=10)


def test_a_toml_map_is_overridden_by_a_text_one(read, tmp_path):
    (tmp_path / "map.toml").write_text('force = "A:klbf"\ndepth = "B:ft"\nheader = 1\n')
    table = read("A,B,C\n10,10,10\n", "depth=C:mm", str(tmp_path / "map.toml"))
    assert values(table) == [pytest.approx((44.482216, 0.01))]


def test_the_encoding_option_overrides_the_guess(read):
    assert values(read("force,depth,rock\n1,2,grès\n".encode("cp850"), "encoding=cp850")) == [(1, 2, "grès")]


@pytest.mark.parametrize(("rock", "encoding"), [("гранит", "cp1251"), ("花岗岩", "gb18030")])
def test_a_strict_read_asks_about_names_in_an_uncertain_code_page(read, rock, encoding):
    content = f"force,depth,rock\n1,2,{rock}\n".encode(encoding)
    with pytest.raises(InputError, match="encoding=NAME"):
        read(content, strict=True)
    assert values(read(content, f"encoding={encoding}", strict=True)) == [(1, 2, rock)]


def test_too_many_parquet_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(grid, "MAX_PARQUET_ROWS", 2)
    pl.read_csv(CLEAN.encode()).write_parquet(tmp_path / "table.parquet")
    with pytest.raises(InputError, match="3 rows, and the limit is 2"):
        read_table(tmp_path / "table.parquet", COLUMNS)


def test_a_header_with_many_brackets_is_read(read):
    header = "force,depth," + ",".join(f"T({n}x)" for n in range(60))
    assert values(read(f"{header}\n1,2{',0' * 60}\n")) == [(1, 2)]
