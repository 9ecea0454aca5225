"""The cutting law and the force offset, from how a log changes inside short stretches of one rock.

Operators push harder in harder rock, so across a whole log thrust says more about the rock than about the law. Each
stretch therefore has a rock of its own. Noise on the force would flatten every slope, so the rows are dealt into two
halves, and each serves as the instrumental variable of the other.
"""

from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.field.track import Duty, Track
from mpcsim.plant import laws

LAW = ("exponent", "max_penetration_mm", "rolling_share", "friction_kn")

_SLOWEST_STEP_S = 10.0  # slower rows miss the ramps of force, and what is left follows the rock
_BLOCK_S, _STRETCH_S = 4.0, 160.0
_LEAST_STRETCHES, _MOST_STRETCHES = 12, 1500
_FASTEST_RAMP = 0.7  # of log force, over two blocks: the mean over a faster ramp does not obey the law
_OUTLIER_SIGMAS = 4.0
_FIRM = 0.5  # a parameter is identified once its spread is under this share of what was plausible beforehand
_APPROXIMATION = 0.03  # of the same: what averaging and a rock that is not quite constant may cost


class Estimate(NamedTuple):
    """A value and its standard deviation. Without a spread the log does not identify it, and `why` says why."""

    value: float
    spread: float | None = None
    why: str = ""


class _Stretches(NamedTuple):
    """Arrays that broadcast to (2 halves, stretches, blocks)."""

    duty: Duty
    usable: Floats
    penetration0_mm: Floats


def fit_law(track: Track, end: int, c: SimpleNamespace, penetration0_mm: Floats) -> dict[str, Estimate]:
    """Estimate `LAW` on the rows before `end`, starting from `c`. `penetration0_mm` is the survey's, at each row."""
    if track.step_s is None or track.step_s > _SLOWEST_STEP_S:
        why = f"rows must be at most {_SLOWEST_STEP_S:g} s apart to tell a change of thrust from one of rock"
        return {name: Estimate(getattr(c, name), None, why) for name in LAW}
    data = _stretches(track, end, penetration0_mm)
    if data is None:
        return {name: Estimate(getattr(c, name), None, "the log is too short") for name in LAW}
    force_kn = data.duty.force_kn[:, data.usable > 0].mean(axis=0)
    lowest_kn, first = np.quantile(force_kn, 0.005), np.array([getattr(c, name) for name in LAW])
    plausible = np.array([1.0, 0.5 * c.max_penetration_mm, 0.2, 0.2 * np.median(force_kn)])
    ends = np.array([[0.5, 2.0, 0.0, -0.5 * lowest_kn], [5.0, 100.0, 1.0, lowest_kn]])

    joint, joint_spreads = _solve(data, c, first, plausible, ends)
    values, spreads, free = joint, joint_spreads, np.ones(len(LAW), bool)
    outside = (joint == ends).any(axis=0) & (np.array(LAW) != "rolling_share")  # a share of 0 or 1 is a law too
    while (loose := free & (outside | ~(spreads < _FIRM * plausible))).any():
        free &= ~loose
        values = _solve(data, c, np.where(free, joint, first), plausible * free, ends)[0] if free.any() else first
        # Holding the others at their defaults does not make these any better known.
        spreads = np.hypot(joint_spreads, values - joint)
    spreads = np.hypot(spreads, _APPROXIMATION * plausible)
    whys = np.where(outside, "the best fit is outside its physical range", "the log varies too little to show it")
    return {
        name: Estimate(values.item(i), spreads.item(i)) if free[i] else Estimate(first.item(i), None, whys.item(i))
        for i, name in enumerate(LAW)
    }


def _stretches(track: Track, end: int, penetration0_mm: Floats) -> _Stretches | None:
    size = 2 * track.rows_in(_BLOCK_S / 2)
    blocks, length = track.blocks(size), track.rows_in(_STRETCH_S) // size
    blocks = blocks[blocks[:, -1] < end]
    count = len(blocks) // length
    if count < _LEAST_STRETCHES:
        return None
    log_force, usable = np.log(track.means(blocks).force_kn), np.zeros(len(blocks))
    usable[1:-1] = np.abs(log_force[2:] - log_force[:-2]) < _FASTEST_RAMP
    usable[1:] *= track.follows(blocks[:-1, -1], blocks[1:, 0])
    chosen = np.arange(count * length).reshape(count, length)[:: -(-count // _MOST_STRETCHES)]
    chosen = chosen[usable[chosen].sum(axis=1) >= length / 2]
    if len(chosen) < _LEAST_STRETCHES:
        return None
    picked = blocks[chosen]
    duty = track.means(np.stack([picked[..., ::2], picked[..., 1::2]]))
    return _Stretches(duty, usable[chosen], penetration0_mm[picked[:, :1, 0]])


def _misfits(data: _Stretches, c: SimpleNamespace, weights: Floats) -> Floats:
    """(2, halves, stretches, blocks): relative errors of penetration and torque, in each stretch's best rock."""

    def mean(values: Floats, output: int = 0) -> Floats:
        return np.fmax(np.average(values, axis=-1, weights=weights[output], keepdims=True), 1e-9)

    duty, logged_mm = data.duty, data.duty.penetration_mm
    net_kn, half_mm = np.maximum(duty.force_kn - c.friction_kn, 0.02 * duty.force_kn), c.max_penetration_mm / 2
    force0_kn = mean(net_kn)
    for _ in range(5):  # Newton's method, for the force that cuts half the insert height
        cut_mm = laws.penetration_mm(c, net_kn, force0_kn, half_mm, 0.0)
        slope = c.exponent * mean(1 - cut_mm / c.max_penetration_mm)
        force0_kn = force0_kn * np.exp(np.clip(-np.log(mean(logged_mm / cut_mm)) / slope, -1, 1))
    cut_mm = laws.penetration_mm(c, net_kn, force0_kn, half_mm, 0.0)
    shape = laws.torque_ratio(c, net_kn, cut_mm / data.penetration0_mm, laws.weakening(c, duty.speed_rpm))
    return np.array(
        [ratio / mean(ratio, i) - 1 for i, ratio in enumerate((logged_mm / cut_mm, duty.torque_knm / shape))]
    )


def _solve(
    data: _Stretches, c: SimpleNamespace, values: Floats, plausible: Floats, ends: Floats
) -> tuple[Floats, Floats]:
    """Gauss-Newton steps in units of `plausible`, where 0 holds a parameter. The spreads are clustered by stretch."""
    first, unit = np.array([getattr(c, name) for name in LAW]), np.eye(len(LAW))
    weights, scale = np.ones((2, 2, 1, 1)) * data.usable, np.where(plausible > 0, plausible, np.inf)

    def misfits(at: Floats) -> Floats:
        return _misfits(data, SimpleNamespace(**vars(c) | dict(zip(LAW, at, strict=True))), weights)

    robust = False
    for turn in range(30):
        errors = misfits(values)
        sigmas = 1.4826 * np.median(np.abs(errors[:, :, data.usable > 0]), axis=(1, 2))[:, None, None, None] + 1e-4
        slopes = np.stack([misfits(values + 1e-5 * step) - errors for step in np.diag(plausible)], axis=-1) / 1e-5
        instruments = slopes[:, ::-1] * (weights / sigmas**2)[..., None]
        scores = np.einsum("ohsbi,ohsb->si", instruments, errors)
        inverse = np.linalg.pinv(instruments.reshape(-1, len(LAW)).T @ slopes.reshape(-1, len(LAW)) + unit)
        step = -inverse @ (scores.sum(axis=0) + (values - first) / scale)
        before, values = values, np.clip(values + plausible * step / max(1, 3 * np.abs(step).max()), *ends)
        moved = np.abs((values - before) / scale).max()
        if robust and moved < 5e-3:
            break
        # Until the law is nearly right, the ramps that show it would look like outliers.
        if robust := robust or turn >= 10 or moved < 0.05:
            squares = (errors / sigmas) ** 2 * data.usable
            # A fault spoils both outputs, and the rock that the rest of its stretch is measured against.
            spoilt = np.maximum(squares.mean(axis=3, keepdims=True).mean(axis=1).max(axis=0) / 2.5, 1)
            weights = data.usable / (1 + squares / _OUTLIER_SIGMAS**2) / spoilt**2
    return values, plausible * np.sqrt(np.diag(inverse @ (scores.T @ scores + unit) @ inverse.T))
