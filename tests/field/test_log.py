import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from mpcsim.errors import InputError
from mpcsim.field.log import read_log
from mpcsim.tables import grid

TIMES = [datetime(2024, 3, 12, 23, 59, 0, tzinfo=UTC) + timedelta(seconds=30 * step) for step in range(4)]
SECONDS = [time.timestamp() for time in TIMES]


@pytest.fixture
def read(tmp_path):
    def read(text, *maps):
        (tmp_path / "log.csv").write_text(text, encoding="utf-8")
        return read_log(tmp_path / "log.csv", maps)

    return read


@pytest.fixture
def field_data():
    if "MPCSIM_FIELD_DATA" not in os.environ:
        pytest.skip("MPCSIM_FIELD_DATA is not set")
    return Path(os.environ["MPCSIM_FIELD_DATA"])


def timed(times, header="Time"):
    return f"{header};force;torque;speed;rate\n" + "".join(f"{time};{at};1;1;1\n" for at, time in enumerate(times))


def test_units_come_from_the_map_then_the_header_then_are_assumed(read):
    log = read("Pull (t),M,RPM,Pr (m/h),stroke_mm\n10,5,8,50,900\n", "force=Pull", "torque=M", "rate=Pr:mm/min")
    row = [log.force_kn, log.torque_knm, log.speed_rpm, log.rate_m_h, log.stroke_m]
    assert np.concatenate(row) == pytest.approx([98.0665, 5, 8, 3, 0.9])
    assert log.assumed == {"torque_knm"}
    assert len(log.notes) == 1
    assert "kN·m assumed" in log.notes[0]
    assert log.time_s is log.position_m is log.currents_a is None


def test_a_torque_pressure_is_relative_until_it_has_a_factor(read):
    text = "force,torque (psi),speed,rate\n1,200,1,1\n"
    assert (read(text).torque_knm[0], read(text).relative) == (200, {"torque_knm"})
    log = read(text, "torque=torque:psi*0.05")
    assert (log.torque_knm[0], log.relative) == (10, set())


@pytest.mark.parametrize("maps", [["currents=I?"], ["currents=I1", "currents=I2"]])
def test_currents_are_rows_by_motors_and_a_gap_costs_no_row(read, maps):
    log = read("force,torque,speed,rate,I1,I2\n1,1,1,1,10,20\n1,1,1,1,-9999,21\n,1,1,1,12,22\n", *maps)
    np.testing.assert_array_equal(log.currents_a, [[10, 20], [np.nan, 21]])
    assert log.dropped == {"force is missing": 1}
    assert any("'I1' has no value in 1" in note for note in log.notes)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%dT%H:%M:%S+00:00",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M:%S,000",
        "%d/%m/%Y %H:%M:%S",
        "%d/%m/%y %H:%M:%S",
        "%m/%d/%Y %I:%M:%S %p",
        "%d %b %Y %H:%M:%S",
        "%d-%b-%y %H:%M:%S",
        "%B %d, %Y %H:%M:%S",
    ],
)
def test_date_spellings_give_the_same_seconds(read, form, monkeypatch):
    monkeypatch.setattr(grid, "_BLOCK_CHARS", 10)  # Only a later block shows whether the day stands first.
    assert read(timed(time.strftime(form) for time in TIMES)).time_s.tolist() == SECONDS


def test_a_date_column_and_a_clock_column_are_joined(read):
    assert read(timed((f"{time:%d.%m.%Y;%H:%M:%S}" for time in TIMES), "Date;Time")).time_s.tolist() == SECONDS


def test_a_bare_clock_runs_on_past_midnight(read):
    assert read(timed(f"{time:%H:%M:%S}" for time in TIMES)).time_s.tolist() == [86340, 86370, 86400, 86430]


@pytest.mark.parametrize(
    ("times", "message", "option"),
    [
        (["12/03/2024 23:59:00", "12/03/2024 23:59:30"], "row 2.*dates=day-first", "dates=day-first"),
        (["45363.999305556", "45363.999652778"], "time=Time:serial", "time=Time:serial"),
        ([int(1e3 * second) for second in SECONDS[:2]], "time=Time:ms", "time=Time:ms"),
        (["20240312_235900", "20240312_235930"], "dates=FORMAT", "dates=%Y%m%d_%H%M%S"),
    ],
)
def test_doubtful_times_name_the_option_that_settles_them(read, times, message, option):
    with pytest.raises(InputError, match=message):
        read(timed(times))
    assert read(timed(times), option).time_s.tolist() == SECONDS[:2]


def test_a_row_with_a_broken_date_is_counted(read):
    log = read(timed(["2024-03-12 23:59:00", "2024-03-12 23:5#", "2024-03-13 00:00:00"]))
    assert (log.force_kn.tolist(), log.dropped) == ([0, 2], {"time is not a date": 1})


def test_a_newest_first_log_is_turned_round(read):
    log = read(timed([30, 20, 10]))
    assert (log.time_s.tolist(), log.force_kn.tolist()) == ([10, 20, 30], [2, 1, 0])


@pytest.mark.parametrize(("name", "write"), [("log.parquet", "write_parquet"), ("log.xlsx", "write_excel")])
def test_typed_dates_and_numbers_are_read(tmp_path, name, write):
    times = [time.replace(tzinfo=None) for time in TIMES]
    frame = pl.DataFrame({"time": times, "force": [1, 2, None, 4], "torque": 1.125, "speed": 8, "rate": 0.5})
    getattr(frame, write)(tmp_path / name)
    log = read_log(tmp_path / name)
    assert log.time_s.tolist() == [SECONDS[0], SECONDS[1], SECONDS[3]]
    assert log.torque_knm.tolist() == [1.125] * 3
    assert log.speed_rpm.dtype == np.float64


def test_jilin_cycles_need_no_units(field_data):
    log = read_log(field_data / "jilin-cycles.csv", ["force=Total F", "torque=Total T", "speed=RPM", "rate=Pr"])
    assert (len(log), log.dropped) == (3068, {})
    assert (log.force_kn[0], log.torque_knm[0]) == (8798.830293, 1695.060349)
    assert "rate_m_h" in log.assumed


def test_the_plc_log_has_its_sixteen_motors(field_data):
    maps = "time=运行时间-time force=总推进力 torque=刀盘转矩 speed=刀盘速度 rate=推进速度:mm/min position=刀盘里程"
    log = read_log(field_data / "tbm-plc-log.csv", [*maps.split(), "currents=主驱动电机*电流"])
    assert log.currents_a.shape == (975, 16)
    assert not log.currents_a[:, 5].any()
    assert np.count_nonzero(log.force_kn * log.torque_knm * log.speed_rpm * log.rate_m_h) == 258
    assert log.time_s[0] == datetime(2023, 10, 24, 15, 39, 47, tzinfo=UTC).timestamp()


def test_the_forge_well_is_converted_from_us_units(field_data):
    maps = ["torque=Surface Torque", "rate=ROP(1 ft):ft/h", "position=Depth:ft"]
    log = read_log(field_data / "forge-drilling.csv", maps)
    assert len(log) == 7311
    assert (log.force_kn[-1], log.rate_m_h[-1], log.position_m[-1]) == pytest.approx((136.116, 3.9533, 2297.05), 1e-4)
    assert log.relative == {"torque_knm"}


@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M:%S UTC", "%d.%m.%Y %H.%M.%S", "%m/%d/%Y %I:%M:%S %p."])
def test_more_spellings_of_a_timestamp(read, form):
    stamps = [time.strftime(form).replace("AM.", "a.m.").replace("PM.", "p.m.") for time in TIMES]
    log = read("Local Time,force,torque,speed,rate\n" + "".join(f"{stamp},1,2,3,4\n" for stamp in stamps))
    assert log.time_s.tolist() == SECONDS


def test_columns_that_were_passed_over_are_named(read):
    text = "Date,Hour,Bit depth (ft),force,torque,speed,rate\n" + "2024-03-13,10:00:00,5,1,2,3,4\n" * 2
    notes = " ".join(read(text).notes)
    assert "map position=Bit depth (ft)" in notes
    assert "no time of day" in notes
    assert read(text, "time=Date", "time=Hour").time_s[0] % 86_400 == 36_000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("force (tons),torque,speed,rate\n1,2,3,4\n", "'tons' is no unit"),
        ("time,force,torque,speed,rate\n20240313101559,1,2,3,4\n", "dates=%Y%m%d%H%M%S"),
    ],
)
def test_what_could_be_misread_is_asked_about(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
