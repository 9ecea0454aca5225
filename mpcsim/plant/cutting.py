"""One control period of reaming, second by second."""

import math

from mpcsim.arrays import Floats, Record
from mpcsim.jit import jitable
from mpcsim.plant import draws, faults, laws
from mpcsim.plant.channels import FORCE, RATE, SPEED, STROKE, TORQUE

# Roughness of torque lasts about three seconds.
ROUGHNESS_MEMORY = 0.7
_TURNING_RPM = 0.05


@jitable
def _follow(value: float, target: float, gain: float, ramp: float) -> float:
    """One second of a first-order lag with a rate limit."""
    return value + min(max(gain * (target - value), -ramp), ramp)


@jitable
def _update_stick_slip(s: Record, c: Record, torque_knm: float, impedance_knm_rpm: float) -> None:
    threshold_rpm = laws.stick_slip_onset_rpm(c, torque_knm, impedance_knm_rpm)
    if s.stick_slip:
        threshold_rpm = max(threshold_rpm, laws.stick_slip_release_rpm(c, torque_knm, impedance_knm_rpm))
    s.stick_slip = _TURNING_RPM < s.speed_now_rpm < threshold_rpm


@jitable
def cut(s: Record, c: Record, cutters: Record, samples: Floats) -> None:
    """Ream until the period, the rod or the raise ends, or the drive stalls. `samples` gets the true values."""
    depth_m = c.bottom_m - s.reamed_m
    target_kn = min(s.force_set_kn, laws.force_cap_kn(c, depth_m))
    impedance = laws.torsional_impedance_knm_rpm(c, depth_m)
    # No torque that the drive can hold sets off stick-slip above this speed, which spares most seconds a logarithm.
    safe_rpm = laws.stick_slip_onset_rpm(c, 3 * c.torque_limit_knm, impedance)
    weakening0 = laws.weakening(c, s.speed0_rpm)
    rough_kick = laws.torque_roughness(c, s.blockiness) * math.sqrt(1 - ROUGHNESS_MEMORY**2)
    speed_sum = force_sum = torque_sum = rate_sum = rotary_sum = peak_knm = 0.0
    seconds = stick_slip_s = 0
    while seconds < len(samples):
        speed_rpm = s.speed_now_rpm = _follow(s.speed_now_rpm, s.speed_set_rpm, c.speed_gain, c.speed_ramp_rpm_s)
        force_kn = s.force_now_kn = _follow(s.force_now_kn, target_kn, c.force_gain, c.force_ramp_kn_s)
        s.turns += speed_rpm / 60
        if s.bouncing:
            force_kn *= faults.ride_block(s, c, speed_rpm / 60)

        cut_mm = laws.penetration_mm(c, force_kn, s.force0_kn, s.penetration0_mm, s.bluntness)
        weakening = laws.weakening(c, speed_rpm) / weakening0
        steady_knm = s.torque0_knm * laws.torque_ratio(c, force_kn / s.force0_kn, cut_mm / s.penetration0_mm, weakening)
        if s.stick_slip or speed_rpm < safe_rpm:
            _update_stick_slip(s, c, steady_knm / (weakening * weakening0), impedance)

        shock = draws.normal(draws.bits(s.key, draws.ROUGHNESS, s.tick + seconds), 0)
        s.rough = ROUGHNESS_MEMORY * s.rough + rough_kick * shock
        torque_knm = steady_knm * max(1 + s.rough, 0.0) * (1 + s.jam)
        if s.failed:
            torque_knm *= 1 + s.imbalance * math.sin(2 * math.pi * s.turns)
        crest_knm = torque_knm
        if s.stick_slip:
            stick_slip_s += 1
            crest_knm *= 1 + c.weakening
            torque_knm *= 1 + c.weakening * math.sin(2.0 * (s.tick + seconds))  # faster than the logger, so aliased
        rate_m_h = laws.rate_m_h(cut_mm, speed_rpm) * (1 - c.bounce_slip * s.bouncing)
        rate_m_h = min(rate_m_h, 3600 * (s.end_m - s.reamed_m))
        s.reamed_m += rate_m_h / 3600
        s.stroke_m += rate_m_h / 3600

        samples[seconds, SPEED], samples[seconds, FORCE] = speed_rpm, force_kn
        samples[seconds, TORQUE], samples[seconds, RATE], samples[seconds, STROKE] = torque_knm, rate_m_h, s.stroke_m
        seconds += 1
        speed_sum += speed_rpm
        force_sum += force_kn
        torque_sum += torque_knm
        rate_sum += rate_m_h
        rotary_sum += laws.rotary_power_kw(torque_knm, speed_rpm)
        peak_knm = max(peak_knm, crest_knm)

        while s.reamed_m > (s.cell + 1) * faults.CELL_M:
            faults.enter_cell(s, c, cutters, s.time_s + seconds)
        load = max(crest_knm / c.torque_limit_knm, laws.rotary_power_kw(torque_knm, speed_rpm) / c.power_limit_kw)
        s.drive_load += c.stall_gain * (load - s.drive_load)
        if s.drive_load > c.stall_ratio or s.stroke_m >= c.rod_length_m or s.reamed_m >= s.end_m - 1e-9:
            break

    s.running_s, s.stick_slip_s, s.peak_torque_knm = seconds, stick_slip_s, peak_knm
    s.speed_rpm, s.force_kn = speed_sum / seconds, force_sum / seconds
    s.torque_knm, s.rate_m_h = torque_sum / seconds, rate_sum / seconds
    pull_kn = laws.pull_kn(c, s.force_kn, depth_m)
    s.energy_kwh += laws.supply_power_kw(c, rotary_sum / seconds, pull_kn, s.rate_m_h) * seconds / 3600
