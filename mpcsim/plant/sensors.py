"""From true 1 Hz values to what the logger records: bias, noise, outages and spikes."""

import math

from mpcsim.arrays import Floats, Record
from mpcsim.jit import jitable
from mpcsim.plant import draws
from mpcsim.plant.channels import CURRENTS, FORCE, RATE, SPEED, STROKE, TORQUE

# Noise is declared for a 30 s mean.
SAMPLE_NOISE_RATIO = math.sqrt(30)
_ALL_CHANNELS = -1


@jitable
def encoded_m(c: Record, position_m: float) -> float:
    return float(math.floor(position_m / c.position_step_m + 0.5) * c.position_step_m)


@jitable
def schedule_glitch(s: Record, c: Record, tick: int) -> None:
    per_s = (c.dropouts_per_h + c.stuck_per_h + c.spikes_per_h) / 3600
    s.glitches += 1
    wait = -math.log(draws.uniform(draws.bits(s.key, draws.SENSOR_FAULT, 2 * s.glitches), 0))
    s.next_glitch = tick + 1 + int(wait / max(per_s, 1e-15))


@jitable
def _glitch(s: Record, c: Record, samples: Floats, second: int) -> None:
    tick = s.tick + second
    drawn = draws.bits(s.key, draws.SENSOR_FAULT, 2 * s.glitches + 1)
    kind = draws.uniform(drawn, 0) * (c.dropouts_per_h + c.stuck_per_h + c.spikes_per_h)
    channel = s.glitches % STROKE
    if kind < c.spikes_per_h:
        samples[second, channel] *= c.spike_ratio
    else:
        s.outage_channel = channel if kind < c.spikes_per_h + c.stuck_per_h else _ALL_CHANNELS
        s.outage_until = tick + 1 + int(-c.outage_s * math.log(draws.uniform(drawn, 1)))
        s.stuck_value = samples[second, channel]
    schedule_glitch(s, c, tick)


@jitable
def _add_noise(s: Record, c: Record, samples: Floats, running_s: int) -> None:
    key, tick = s.key, s.tick
    bias = draws.bits(key, draws.SENSOR_BIAS, 0)
    speed_gain, force_gain = 1 + c.bias * draws.normal(bias, 0), 1 + c.bias * draws.normal(bias, 1)
    torque_gain, rate_gain = 1 + c.bias * draws.normal(bias, 2), 1 + c.bias * draws.normal(bias, 3)
    speed_noise, force_noise = SAMPLE_NOISE_RATIO * c.speed_noise, SAMPLE_NOISE_RATIO * c.force_noise
    torque_noise, rate_noise = SAMPLE_NOISE_RATIO * c.torque_noise, SAMPLE_NOISE_RATIO * c.rate_noise
    idle_a = c.rated_current_a * c.idle_current_share
    a_per_knm = (c.rated_current_a - idle_a) / c.torque_limit_knm
    for second in range(running_s):
        current_a = idle_a + a_per_knm * samples[second, TORQUE]
        drawn = draws.bits(key, draws.SENSOR_NOISE, tick + second)
        samples[second, SPEED] *= speed_gain + speed_noise * draws.normal(drawn, 0)
        samples[second, FORCE] *= force_gain + force_noise * draws.normal(drawn, 1)
        samples[second, TORQUE] *= torque_gain + torque_noise * draws.normal(drawn, 2)
        samples[second, RATE] *= rate_gain + rate_noise * draws.normal(drawn, 3)
        samples[second, STROKE] = encoded_m(c, samples[second, STROKE])
        for motor in range(samples.shape[1] - CURRENTS):
            if motor % 4 == 0:
                drawn = draws.bits(key, draws.CURRENT_NOISE + motor, tick + second)
            samples[second, CURRENTS + motor] = current_a * (1 + torque_noise * draws.normal(drawn, motor % 4))


@jitable
def measure(s: Record, c: Record, samples: Floats) -> None:
    """Turn the period's true samples into readings, in place. Their means hold their values while none come in."""
    running_s = int(s.running_s)
    _add_noise(s, c, samples, running_s)
    live = 0
    speed = force = torque = rate = torque_squared = 0.0
    for second in range(running_s):
        if s.tick + second >= s.next_glitch:
            _glitch(s, c, samples, second)
        if s.tick + second < s.outage_until:
            if s.outage_channel == _ALL_CHANNELS:
                for channel in range(samples.shape[1]):
                    samples[second, channel] = 0.0
                continue
            samples[second, s.outage_channel] = s.stuck_value
        live += 1
        speed += samples[second, SPEED]
        force += samples[second, FORCE]
        torque += samples[second, TORQUE]
        torque_squared += float(samples[second, TORQUE]) ** 2
        rate += samples[second, RATE]
    s.live_s = live
    if live:
        s.speed_read_rpm, s.force_read_kn = speed / live, force / live
        s.torque_read_knm, s.rate_read_m_h = torque / live, rate / live
        s.torque_spread_knm = math.sqrt(max(torque_squared / live - (torque / live) ** 2, 0.0))
