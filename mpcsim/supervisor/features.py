"""Denoising, the 18 features (Table 3) and the cutting-ability index (Eq. 2) of the cutter paper.

Windows are (n, length, channels). Each is treated alone, so nothing after its last row can reach its features.
"""

import math

import numpy as np
import pywt

from mpcsim.arrays import Floats, Ints
from mpcsim.errors import InputError
from mpcsim.jit import compiled, jitable
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, STROKE, TORQUE
from mpcsim.supervisor.signals import MAX_GAP_S, SMALL, WINDOW_S, Thresholds, as_channels, channel_name, window_batches

FEATURE_NAMES = (
    "rock_index",
    "ucs_mpa",
    "rate_mean_m_h",
    "rate_peak_m_h",
    "rate_variance",
    "force_mean_kn",
    "force_peak_kn",
    "force_variance",
    "speed_mean_rpm",
    "speed_peak_rpm",
    "speed_variance",
    "since_change_m",
    "stroke_range_m",
    "current_max_a",
    "current_min_a",
    "current_mean_a",
    "current_variance_peak",
    "current_kurtosis_peak",
)
_GIVEN = (0, 1, 11)  # The features that come from the caller.

_WAVELET = pywt.Wavelet("db3")
_LEVELS = 2
_NORMAL_MAD = 0.6744897501960817
_ROUNDING = 1e-10  # A spread below this share of the mean is what the filter leaves of a constant.


def denoise(signals: Floats) -> Floats:
    """Soft-threshold two levels of db3 details along the last axis, at each signal's own universal threshold.

    Signals of 10 to 19 samples have room for one level only. Shorter ones come back as they are.
    """
    length = signals.shape[-1]
    smooth = signals.reshape(-1, length)
    details = []
    for _ in range(min(_LEVELS, pywt.dwt_max_level(length, _WAVELET.dec_len))):
        smooth, detail = pywt.dwt(smooth, _WAVELET)
        details.append(detail)
    if details:
        _shrink(tuple(details), math.sqrt(2 * math.log(length)))
    for detail in reversed(details):
        smooth = pywt.idwt(smooth[:, : detail.shape[1]], detail, _WAVELET)
    return smooth[:, :length].reshape(signals.shape)


def window_features(
    windows: Floats, rock_index: Floats | Ints | float, ucs_mpa: Floats | float, since_change_m: Floats | float
) -> Floats:
    """(n, 18) features of raw windows, in the order of `FEATURE_NAMES`.

    The last three arguments have one value for each window, or one for all. Motors that read 0 throughout a window
    are left out. Kurtosis is 3 for normal noise, and is taken as 0 for a constant.
    """
    windows = _checked(windows)
    features = np.zeros((len(windows), len(FEATURE_NAMES)))
    _describe(denoise(np.ascontiguousarray(windows.transpose(0, 2, 1))), features)
    for column, values in zip(_GIVEN, (rock_index, ucs_mpa, since_change_m), strict=True):
        features[:, column] = _one_or_each(values, FEATURE_NAMES[column], len(windows), "windows")
    if not np.isfinite(features).all():
        window, column = np.argwhere(~np.isfinite(features))[0]
        raise InputError(f"Window {window}: {FEATURE_NAMES[column]} is {features[window, column]}. Give finite values.")
    return features


def log_features(
    samples: Floats,
    rock_index: Floats | Ints | float,
    ucs_mpa: Floats | float,
    since_change_m: Floats | float,
    time_s: Floats | None = None,
    *,
    window_s: float = WINDOW_S,
    step_s: float = WINDOW_S,
    thresholds: Thresholds = SMALL,
    max_gap_s: float = MAX_GAP_S,
) -> tuple[Floats, Ints]:
    """The features of every window of a log, and each window's last row, without holding all the windows at once.

    Rock, strength and distance have one value for each row, or one for all. A window takes those of its last row.
    """
    given = [
        np.broadcast_to(_one_or_each(values, FEATURE_NAMES[column], len(samples), "rows"), len(samples))
        for column, values in zip(_GIVEN, (rock_index, ucs_mpa, since_change_m), strict=True)
    ]
    features, last_rows = [], []
    for windows, rows in window_batches(
        samples, time_s, window_s=window_s, step_s=step_s, thresholds=thresholds, max_gap_s=max_gap_s
    ):
        for column, values in zip(_GIVEN, given, strict=True):
            if (missing := rows[~np.isfinite(values[rows])]).size:
                raise InputError(f"{FEATURE_NAMES[column]}, row {missing[0]}: the value is missing. Fill it in.")
        features.append(window_features(windows, *(values[rows] for values in given)))
        last_rows.append(rows)
    return np.concatenate(features), np.concatenate(last_rows)


def cutting_ability(windows: Floats, force_weight: float = 1.0, torque_weight: float = 2 * math.pi) -> Floats:
    """Eq. 2, `force_weight`·F + `torque_weight`·T/p, from each window's means, with p in metres a revolution.

    The paper gives no weights. The defaults make it the energy spent on a metre of advance, in kJ/m, which rises
    as cutters wear. A window with no advance gives infinity.
    """
    means = _checked(windows).mean(axis=1)
    work = np.abs(means[:, TORQUE] * means[:, SPEED]) * 60
    torque_term = np.divide(work, means[:, RATE], out=np.full(len(means), np.inf), where=means[:, RATE] > 0)
    return np.asarray(force_weight * np.abs(means[:, FORCE]) + torque_weight * torque_term)


def _checked(windows: Floats) -> Floats:
    windows = as_channels(windows, "windows", "n", "length")
    if windows.shape[1] < 2:
        raise InputError(f"windows: the length is {windows.shape[1]}. Give each window two rows or more.")
    if not np.isfinite(windows).all():
        window, row, channel = np.argwhere(~np.isfinite(windows))[0]
        raise InputError(
            f"Window {window}, row {row}: {channel_name(channel)} is {windows[window, row, channel]}. "
            "Keep only the rows that thrust_mask passes."
        )
    return windows


def _one_or_each(values: Floats | Ints | float, name: str, count: int, unit: str) -> Floats:
    array = np.asarray(values, dtype=np.float64)
    if array.shape not in ((), (count,)):
        raise InputError(f"{name}: the shape is {array.shape}. Give one value, or one for each of the {count} {unit}.")
    return array


@compiled
def _shrink(details: tuple[Floats, ...], sigmas: float) -> None:
    """Soft-threshold in place. The noise is estimated from the finest level, which comes first."""
    for signal in range(len(details[0])):
        threshold = sigmas * np.median(np.abs(details[0][signal])) / _NORMAL_MAD
        for detail in details:
            for i in range(detail.shape[1]):
                value = detail[signal, i]
                detail[signal, i] = value - min(max(value, -threshold), threshold)


@jitable
def _statistics(signal: Floats) -> tuple[float, float, float, float, float]:
    """Mean, largest, smallest, variance and kurtosis."""
    total, high, low = 0.0, signal[0], signal[0]
    for i in range(len(signal)):
        total += signal[i]
        high, low = max(high, signal[i]), min(low, signal[i])
    mean = total / len(signal)
    second = fourth = 0.0
    for i in range(len(signal)):
        square = (signal[i] - mean) ** 2
        second += square
        fourth += square * square
    variance = second / len(signal)
    if variance <= (_ROUNDING * mean) ** 2:
        return mean, mean, mean, 0.0, 0.0
    return mean, high, low, variance, fourth / second / variance


@compiled
def _describe(signals: Floats, features: Floats) -> None:
    """Fill the measured columns of zeroed `features` from denoised (n, channels, length) signals."""
    for window in range(len(signals)):
        row = features[window]
        for column, channel in ((2, RATE), (5, FORCE), (8, SPEED)):
            row[column], row[column + 1], _, row[column + 2], _ = _statistics(signals[window, channel])
        _, high, low, _, _ = _statistics(signals[window, STROKE])
        row[12] = high - low
        motors = 0
        for channel in range(CURRENTS, signals.shape[1]):
            mean, high, low, variance, kurtosis = _statistics(signals[window, channel])
            if high == 0 and low == 0:
                continue
            motors += 1
            row[13] = high if motors == 1 else max(row[13], high)
            row[14] = low if motors == 1 else min(row[14], low)
            row[15] += (mean - row[15]) / motors
            row[16] = max(row[16], variance)
            row[17] = max(row[17], kurtosis)
