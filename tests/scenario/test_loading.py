import pydantic
import pytest

import mpcsim
from mpcsim.settings import presets


@pytest.mark.parametrize("name", presets("scenario"))
def test_a_scenario_printed_in_full_loads_back_the_same(name, tmp_path):
    scenario = mpcsim.load_scenario(name)
    (tmp_path / "copy.toml").write_text(scenario.to_commented_toml(), encoding="utf-8")
    assert mpcsim.load_scenario(tmp_path / "copy.toml") == scenario


def test_a_scenario_is_frozen():
    with pytest.raises(pydantic.ValidationError):
        mpcsim.load_scenario().rig.motors = 3


def test_the_surveyed_scenario_keeps_nothing_of_the_truth():
    assert mpcsim.load_scenario("wrong-survey").surveyed().truth == mpcsim.load_scenario("granite").truth


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"rig.thrust_kn": 1}, r"in that unit are: rig.pull_limit_kn, rig.friction_kn\.$"),
        ({"rig.torque_limit": 1}, r"unknown key 'rig.torque_limit'. Did you mean 'rig.torque_limit_knm'"),
        ({"diameter_m": 3}, r"Did you mean 'raise.diameter_m'"),
        ({"geology.0.ucs": 3}, r"Did you mean 'geology.ucs_mpa'"),
        ({"raise.pilot_m": 3}, r"pilot hole of 3 m .* Lower pilot_m"),
        ({"rig.pull_limit_kn": 500}, r"rig.pull_limit_kn \(500\) cannot lift .* Raise it above"),
        ({"rig.motors": "two"}, r"rig.motors is 'two'"),
        ({"prices.rig_per_h": float("nan")}, r"prices.rig_per_h is nan"),
        ({"geology.0.to_m": 9000}, r"past the limit of 5000 m"),
        ({"geology.0.rock": "granit"}, r"Did you mean 'granite'"),
        ({"geology.0.rock": "norite"}, r"from\. Give those values, or under `like` the preset"),
        ({"geology.5.cai": 1}, r"no such table or item"),
        ({"format": 2}, r"format is 2"),
    ],
)
def test_bad_settings_get_one_line_with_the_field_and_the_way_out(overrides, message):
    with pytest.raises(mpcsim.InputError, match=message) as caught:
        mpcsim.load_scenario("granite", overrides=overrides)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("0,5,granite,,\n6,9,shale,,", r"hole.csv, row 3 \(6–9 m\): it leaves a gap .* Set its from_m to 5"),
        ("0,5,granite,,\n4,9,shale,,", r"hole.csv, row 3 \(4–9 m\): it overlaps"),
        ("0,5,granite,,\n5,9,granite,19,86.2", r"row 3 \(5–9 m\): BTS 19 MPa .* Eq. 23 \(31 kWh/m³\).*specific_energy"),
        ("5,0,granite,,", r"row 2: to_m \(0\) must be"),
        ("0,5,cheese,,", r"row 2: rock 'cheese' has no preset"),
    ],
)
def test_bad_geology_is_named_by_file_and_row(rows, message, tmp_path):
    (tmp_path / "hole.csv").write_text(f"from_m,to_m,rock,bts_mpa,e_gpa\n{rows}\n")
    with pytest.raises(mpcsim.InputError, match=message):
        mpcsim.load_scenario(geology=tmp_path / "hole.csv")


def test_a_table_sets_the_length_and_says_what_was_filled_in(tmp_path):
    (tmp_path / "hole.csv").write_text("from_m,to_m,rock,ucs_mpa\n4,9,Shale,\n0,4,granite,150\n")
    (tmp_path / "site.toml").write_text('geology = "hole.csv"\n')
    for scenario in mpcsim.load_scenario(geology=tmp_path / "hole.csv"), mpcsim.load_scenario(tmp_path / "site.toml"):
        assert scenario.length_m == 9
        assert [(layer.ucs_mpa, layer.cai) for layer in scenario.geology] == [(150, 4.5), (40, 1.0)]
        assert (
            scenario.filled_in()[0] == "bts_mpa, e_gpa, shore, rqd, cai of 1 layer came from the presets for granite."
        )


def test_another_rock_brings_its_own_preset_and_keeps_what_was_given():
    scenario = mpcsim.load_scenario("fractured").changed({"geology.0.rock": "granite"})
    assert (scenario.geology[0].ucs_mpa, scenario.geology[0].rqd) == (180, 35)


def test_unknown_names_and_broken_files_are_explained(tmp_path):
    with pytest.raises(mpcsim.InputError, match="Did you mean 'layered'"):
        mpcsim.load_scenario("layerd")
    (tmp_path / "bad.toml").write_text("[rig\n")
    with pytest.raises(mpcsim.InputError, match=r"bad.toml: not valid TOML.*line 1"):
        mpcsim.load_scenario(tmp_path / "bad.toml")


def test_a_rock_without_a_preset_borrows_the_one_that_it_is_like(tmp_path):
    (tmp_path / "hole.csv").write_text("from,to,rock,like,ucs\n0,5,Dolomite,Limestone,110\n5,9,granite,,\n")
    scenario = mpcsim.load_scenario(geology=tmp_path / "hole.csv")
    assert [(each.rock, each.ucs_mpa, each.cai) for each in scenario.geology] == [
        ("Dolomite", 110, 1.0),
        ("granite", 180, 4.5),
    ]
    assert "for limestone" in scenario.filled_in()[0]
    assert scenario.changed({"geology.0.like": "marble"}).geology[0].cai == 1.2


def test_a_table_can_be_set_like_any_key_and_holds_one_borehole(tmp_path):
    (tmp_path / "hole.csv").write_text("from,to,rock\n0,5,shale\n")
    assert mpcsim.load_scenario("granite", overrides={"geology": str(tmp_path / "hole.csv")}).length_m == 5
    (tmp_path / "hole.csv").write_text("hole,from,to,rock\nA,0,5,shale\nB,0,6,granite\n")
    with pytest.raises(mpcsim.InputError, match="one borehole to a table"):
        mpcsim.load_scenario(geology=tmp_path / "hole.csv")
