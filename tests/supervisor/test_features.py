import tracemalloc

import numpy as np
import pytest
import pywt
from scipy import stats

from mpcsim.errors import InputError
from mpcsim.supervisor.features import FEATURE_NAMES, cutting_ability, denoise, log_features, window_features
from mpcsim.supervisor.signals import thrust_mask

LEVELS = np.array([3.0, 1000.0, 55.0, 0.6, 0.5, 80.0, 90.0])


def noisy(*shape, seed=0):
    noise = np.random.default_rng(seed).standard_normal((*shape, 7))
    return LEVELS * (1 + [0.01, 0.05, 0.11, 0.44, 0.01, 0.11, 0.11] * noise)


def textbook_denoise(signal, levels):
    smooth, *details = pywt.wavedec(signal, "db3", level=levels)
    threshold = np.median(abs(details[-1])) / stats.norm.ppf(0.75) * np.sqrt(2 * np.log(len(signal)))
    return pywt.waverec([smooth, *(pywt.threshold(d, threshold, "soft") for d in details)], "db3")[: len(signal)]


@pytest.mark.parametrize(("length", "levels"), [(300, 2), (301, 2), (20, 2), (19, 1), (10, 1), (9, 0), (2, 0)])
def test_features_match_numpy_scipy_and_pywavelets(length, levels):
    windows = noisy(3, length)
    windows[:, length // 2] *= 3  # A spike, so that some details pass the threshold.
    original = windows.copy()
    features = window_features(windows, [0, 1, 2], 80, [5.0, 6.0, 7.0])
    assert (windows == original).all()
    for i, window in enumerate(windows):
        speed, force, _, rate, stroke, *currents = (textbook_denoise(s, levels) if levels else s for s in window.T)
        expected = [i, 80, *(f(s) for s in (rate, force, speed) for f in (np.mean, np.max, np.var)), 5 + i]
        expected += [np.ptp(stroke), np.max(currents), np.min(currents), np.mean(currents)]
        expected += [np.var(currents, axis=1).max(), stats.kurtosis(currents, axis=1, fisher=False).max()]
        np.testing.assert_allclose(features[i], expected, rtol=1e-9)


def test_two_levels_remove_three_quarters_of_white_noise():
    truth = np.sin(np.arange(300) / 30)
    signals = truth + 0.3 * np.random.default_rng(0).standard_normal((200, 300))
    assert np.mean((denoise(signals) - truth) ** 2) == pytest.approx(0.3**2 / 4, rel=0.1)


def test_constant_channels_have_no_spread():
    features = dict(zip(FEATURE_NAMES, window_features(np.tile(LEVELS, (1, 300, 1)), 0, 80, 0)[0], strict=True))
    assert all(value == 0 for name, value in features.items() if "variance" in name or "kurtosis" in name)
    assert [features[f"current_{name}_a"] for name in ("min", "mean", "max")] == pytest.approx([80, 85, 90])


def test_dead_motors_change_nothing():
    windows = noisy(2, 300)
    expected = window_features(windows, 0, 80, 0)
    np.testing.assert_allclose(window_features(np.insert(windows, 5, 0, axis=2), 0, 80, 0), expected)
    windows[:, :, 5:] = 0
    assert (window_features(windows, 0, 80, 0)[:, 13:] == 0).all()


@pytest.mark.parametrize("period_s", [1.0, 31.0])
def test_the_future_never_changes_the_past(period_s):
    samples, time_s, metres = noisy(3000), period_s * np.arange(3000), np.arange(3000.0)
    samples[700:720] = samples[1500:1900] = 0
    whole, last_rows = log_features(samples, 1, 80, metres, time_s, step_s=5)
    for rows in (300, 705, 1234, 1900, 2405):
        part, part_rows = log_features(samples[:rows], 1, 80, metres[:rows], time_s[:rows], step_s=5)
        assert (thrust_mask(samples[:rows], time_s[:rows]) == thrust_mask(samples, time_s)[:rows]).all()
        assert part_rows.tolist() == last_rows[last_rows < rows].tolist() != []
        np.testing.assert_array_equal(part, whole[: len(part)])


def test_a_live_window_gives_what_the_stored_log_does():
    samples = noisy(900)
    stored, last_rows = log_features(samples, 1, 80, np.arange(900.0))
    live = [window_features(samples[None, row - 299 : row + 1], 1, 80, row)[0] for row in last_rows]
    assert len(live) == 3
    np.testing.assert_array_equal(live, stored)


def test_overlapping_windows_are_never_all_in_memory():
    samples = noisy(30_000)
    log_features(samples[:600], 0, 80, 0)
    tracemalloc.start()
    features, _ = log_features(samples, 0, 80, 0, step_s=5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(features) * samples[:300].nbytes / 5


def test_cutting_ability_is_the_energy_of_a_metre():
    windows = np.tile(LEVELS, (2, 10, 1))
    windows[1, :, 3] = 0
    # A metre at 0.6 m/h and 3 rpm takes 300 turns.
    assert cutting_ability(windows) == pytest.approx([1000 + 300 * 2 * np.pi * 55, np.inf])
    assert cutting_ability(windows[:1], 2, 1) == pytest.approx([2000 + 300 * 55])


def test_bad_windows_are_refused():
    windows = noisy(2, 30)
    with pytest.raises(InputError, match="Window 1: ucs_mpa is nan"):
        window_features(windows, 0, [80, np.nan], 0)
    with pytest.raises(InputError, match="ucs_mpa, row 299"):
        log_features(noisy(400), 0, np.nan, 0)
    with pytest.raises(InputError, match="each of the 2 windows"):
        window_features(windows, [0, 1, 2], 80, 0)
    with pytest.raises(InputError, match="two rows or more"):
        window_features(windows[:, :1], 0, 80, 0)
    with pytest.raises(InputError, match=r"\(n, length, channels\)"):
        window_features(windows[0], 0, 80, 0)
    windows[1, 4, 3] = np.nan
    with pytest.raises(InputError, match="Window 1, row 4: rate_m_h is nan"):
        window_features(windows, 0, 80, 0)
