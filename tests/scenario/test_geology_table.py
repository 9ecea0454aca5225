import pytest
import xlsxwriter

from mpcsim.errors import InputError
from mpcsim.scenario.geology_table import read_geology_rows


@pytest.fixture
def read(tmp_path):
    def read(text, *maps, encoding="utf-8"):
        (tmp_path / "hole.csv").write_text(text, encoding=encoding)
        return read_geology_rows(tmp_path / "hole.csv", maps)

    return read


def test_rows_keep_their_numbers_and_only_their_filled_cells(read):
    assert read("Hole 7\n\nfrom_m,to_m,rock,ucs_mpa,cai\n0,6,granite,180,\n\n6,9.5,shale,-9999,1.5\n9.5,11,coal\n") == [
        (4, {"from_m": 0, "to_m": 6, "rock": "granite", "ucs_mpa": 180}),
        (6, {"from_m": 6, "to_m": 9.5, "rock": "shale", "cai": 1.5}),
        (7, {"from_m": 9.5, "to_m": 11, "rock": "coal"}),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_headers_as_engineers_type_them(read, encoding):
    header = "From (ft);Depth to [ft];Rock type;UCS [psi];Young's modulus (MPa);RQD %;SE (kWh/m³);RPM;Strength ratio"
    [(_, cells)] = read(f"{header}\n10;20,5;granite;10000;50000;85%;9,5;8;0,5\n", encoding=encoding)
    assert cells.pop("rock") == "granite"
    expected = {"from_m": 3.048, "to_m": 6.2484, "ucs_mpa": 68.94757, "e_gpa": 50, "rqd": 85}
    assert cells == pytest.approx(expected | {"specific_energy_kwh_m3": 9.5, "speed_rpm": 8, "strength_ratio": 0.5})


def test_a_unit_merged_over_from_and_to_applies_to_both(read):
    [(_, cells)] = read("Depth (ft),,,Strength (MPa),\nFrom,To,Rock,UCS,E\n10,20,granite,100,50\n")
    assert cells == pytest.approx({"from_m": 3.048, "to_m": 6.096, "rock": "granite", "ucs_mpa": 100, "e_gpa": 50})


@pytest.mark.parametrize(
    "extra",
    ["Comments", "Hole ID", "Description", "Core recovery (%)", "Density (t/m3)", "Dip", "Thickness (m)", "RMR"],
)
def test_other_columns_are_ignored(read, extra):
    assert read(f"from,to,rock,{extra}\n0,6,granite,x\n") == [(2, {"from_m": 0, "to_m": 6, "rock": "granite"})]


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("USC", "ucs_mpa"),
        ("ucs_mpaa", "ucs_mpa"),
        ("UCS mean (MPa)", "ucs_mpa"),
        ("Rock strength (MPa)", "ucs_mpa"),
        ("RDQ", "rqd"),
        ("Shor", "shore"),
        ("Hardness", "shore"),
        ("Emod (GPa)", "e_gpa"),
    ],
)
def test_a_near_miss_is_asked_about_and_can_be_mapped_or_ignored(read, header, name):
    text = f"from,to,rock,{header}\n0,6,granite,50\n"
    with pytest.raises(InputError, match=f"the {name} column"):
        read(text)
    assert read(text, f"{name}={header}")[0][1][name] == 50
    assert name not in read(text, f"ignore={header}")[0][1]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("6,9,shale,80-100", "column 'UCS'.*'80-100'"),
        ("6,9,shale,>100", "column 'UCS'.*'>100'"),
        ("6,9 ft,shale,80", "column 'To'.*'9 ft'"),
        ("6,,shale,80", "column 'To'.*missing"),
        ("6,9,,80", "column 'Rock'.*missing"),
        ("6,9,5,shale,80", "more cells"),
    ],
)
def test_a_bad_cell_names_file_row_and_column(read, row, message):
    with pytest.raises(InputError, match=f"hole.csv, row 3.*{message}"):
        read(f"From,To,Rock,UCS\n0,6,granite,180\n{row}\n")


def test_an_unknown_unit_is_refused(read):
    with pytest.raises(InputError, match="'fathom' is no unit of to"):
        read("from,to (fathom),rock\n0,6,granite\n")


def test_rqd_that_may_be_a_fraction_is_asked_about(read):
    text = "from,to,rock,RQD (%)\n0,6,granite,0.85\n"
    with pytest.raises(InputError, match="fraction"):
        read(text)
    assert read(text, "rqd=RQD:fraction")[0][1]["rqd"] == pytest.approx(85)


@pytest.mark.parametrize(("result", "message"), [("#DIV/0!", "#DIV/0!"), ("", "never calculated")])
def test_a_failed_formula_is_not_an_empty_cell(tmp_path, result, message):
    with xlsxwriter.Workbook(tmp_path / "hole.xlsx") as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["From", "To", "UCS", "Rock"])
        sheet.write_row(3, 1, [0, 6, None, "granite"])
        sheet.write_formula(3, 3, "=1/0", None, result)
    with pytest.raises(InputError, match=f"row 4, column 'UCS'.*{message}"):
        read_geology_rows(tmp_path / "hole.xlsx")


@pytest.mark.parametrize("header", [",,,UCS,RQD\nFrom,To,Rock,MPa,%", "Depth (m),,,UCS (MPa),RQD\nFrom,To,Rock,,"])
def test_a_name_in_the_upper_of_two_header_rows_counts(read, header):
    [(_, cells)] = read(f"{header}\n0,10,granite,120,50\n")
    assert cells == {"from_m": 0, "to_m": 10, "rock": "granite", "ucs_mpa": 120, "rqd": 50}


@pytest.mark.parametrize(
    "top", ["Hole 7 (depths in ft)\nFrom,To,Rock,Units", "From (ft),To,Rock,Units", "From,To,Rock,Units"]
)
def test_depths_that_may_be_in_feet_are_asked_about(read, top):
    text = f"{top}\n0,100,granite,{'' if 'ft' in top else 'ft'}\n"
    with pytest.raises(InputError, match=r"mentions ft\. Map .*to=To:ft"):
        read(text)
    assert read(text, "from=From:ft", "to=To:ft")[0][1]["to_m"] == pytest.approx(30.48)


def test_one_rqd_that_was_typed_with_a_percent_sign_is_asked_about(read):
    with pytest.raises(InputError, match="fraction"):
        read("from,to,rock,rqd\n0,10,granite,0.85\n10,20,granite,90\n")
    assert [cells["rqd"] for _, cells in read("from,to,rock,rqd\n0,10,shale,0\n10,20,granite,90\n")] == [0, 90]


def test_a_value_merged_over_several_layers_holds_for_each(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "hole.xlsx") as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["From", "To", "Rock", "UCS"], *([m, m + 5, "granite"] for m in (0, 5, 10))]):
            sheet.write_row(row, 1, cells)
        sheet.merge_range(1, 4, 2, 4, 120)
    assert [cells.get("ucs_mpa") for _, cells in read_geology_rows(tmp_path / "hole.xlsx")] == [120, 120, None]
