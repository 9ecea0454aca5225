import os
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from mpcsim.errors import InputError
from mpcsim.plant.channels import FORCE, RATE, SPEED, TORQUE
from mpcsim.supervisor.features import FEATURE_NAMES, log_features
from mpcsim.supervisor.signals import Thresholds, thrust_mask, thrust_phases, window_batches


def cut_windows(*arguments, **options):
    return tuple(map(np.concatenate, zip(*window_batches(*arguments, **options), strict=True)))


def steady(rows):
    return np.tile([3.0, 1000.0, 55.0, 0.6, 0.5, 80.0], (rows, 1))


@pytest.mark.parametrize("channel", [SPEED, FORCE, TORQUE, RATE])
def test_any_zero_among_the_four_is_not_thrust(channel):
    samples = steady(5)
    samples[2, channel] = 0
    assert thrust_mask(samples, 30.0 * np.arange(5)).tolist() == [True, True, False, True, True]


def test_noise_neither_chops_a_phase_nor_biases_the_rate():
    samples = steady(200_000)
    samples[:, RATE] *= 1 + 0.44 * np.random.default_rng(0).standard_normal(len(samples))
    mask = thrust_mask(samples)
    assert samples[samples[:, RATE] > 0, RATE].mean() > 1.01 * 0.6  # What a row-by-row test would report.
    assert mask[3:].all()
    assert samples[mask, RATE].mean() == pytest.approx(0.6, rel=0.003)


def test_a_loaded_head_that_stops_advancing_leaves_thrust_within_ten_seconds():
    samples = steady(100)
    samples[50:, RATE] = 0
    assert thrust_phases(thrust_mask(samples)).tolist() == [[0, 59]]


def test_thresholds_hide_a_sensor_offset():
    assert not thrust_mask(steady(5), thresholds=Thresholds(force_kn=2000)).any()


@pytest.mark.parametrize("dropout", [0.0, np.nan, np.inf])
def test_windows_skip_a_dropout_but_never_span_a_stop(dropout):
    samples = steady(1500)
    samples[100:130] = dropout
    samples[700:1100] = 0
    windows, last_rows = cut_windows(samples)
    assert thrust_phases(thrust_mask(samples)).tolist() == [[0, 700], [1100, 1500]]
    assert last_rows.tolist() == [329, 629, 1399]
    assert (windows == steady(300)).all()


def test_a_gap_in_time_ends_a_phase():
    time_s = 31.0 * np.arange(40)
    time_s[15:] += 3600
    windows, last_rows = cut_windows(steady(40), time_s)
    assert windows.shape == (3, 10, 6)
    assert last_rows.tolist() == [9, 24, 34]


def test_sliding_windows_hold_the_rows_before_their_last():
    samples = steady(3000)
    samples[:, -1] = np.arange(3000)
    windows, last_rows = cut_windows(samples, step_s=5)
    assert last_rows.tolist() == list(range(299, 3000, 5))
    assert (windows[:, :, -1] == last_rows[:, None] + np.arange(-299, 1)).all()


@pytest.mark.parametrize("samples", [steady(0), steady(1), steady(299), 0 * steady(400)])
def test_too_little_thrust_gives_no_windows(samples):
    assert cut_windows(samples)[0].shape == (0, 300, 6)
    assert log_features(samples, 0, 80, 0)[0].shape == (0, 18)


def test_a_stopped_rig_has_no_phases():
    assert thrust_phases(np.zeros(9, bool)).shape == (0, 2)


@pytest.mark.parametrize(
    ("samples", "time_s", "message"),
    [
        (steady(3)[:, :5], None, "at least one current_a"),
        (steady(3) * [1, 1, 1, 1, 1, np.nan], None, "motor 1 is missing in every row"),
        (steady(3), [0, 2, 1], "row 2"),
        (steady(3), [0, np.nan, 2], "row 1"),
        (steady(3), [0, 1], "each of the 3 rows"),
        (steady(3), [0, 600, 1200], "1200 or more"),
        (steady(3), np.arange(3).astype("datetime64[ms]"), "numbers of seconds"),
        (steady(600), np.r_[0:300, 300:3300:10], "near row 300"),
    ],
)
def test_bad_logs_are_refused(samples, time_s, message):
    with pytest.raises(InputError, match=message):
        cut_windows(samples, time_s)


@pytest.mark.skipif("MPCSIM_FIELD_DATA" not in os.environ, reason="needs the field data")
def test_a_real_plc_log_has_258_thrust_rows_in_15_phases():
    log = pl.read_csv(Path(os.environ["MPCSIM_FIELD_DATA"]) / "tbm-plc-log.csv", infer_schema_length=None)
    motors = [f"主驱动电机{motor}电流" for motor in range(1, 17)]
    samples = log.select("刀盘速度", "总推进力", "刀盘转矩", "推进速度", "推进位移", *motors).to_numpy().astype(float)
    samples[:, 3:5] *= [0.06, 0.001]
    time_s = log["运行时间-time"].str.to_datetime("%Y/%m/%d %H:%M:%S").dt.epoch("s").to_numpy()
    mask = thrust_mask(samples, time_s)
    phases = thrust_phases(mask, time_s)
    assert (mask.sum(), len(phases)) == (258, 15)
    assert (mask == (samples[:, :4] != 0).all(axis=1)).all()
    features, _ = log_features(samples, 0, 100, 0, time_s)
    assert len(features) == (np.diff(phases) // 10).sum() > 10
    assert (features[:, FEATURE_NAMES.index("current_mean_a")] > 0).all()
