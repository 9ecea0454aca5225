"""A raise from its start to its end: stops, limits, endings and the books."""

from mpcsim.arrays import Floats, Record
from mpcsim.jit import jitable
from mpcsim.plant import cutters as head
from mpcsim.plant import faults, ground, laws, sensors, state
from mpcsim.plant.cutting import cut

# A raise is given up when it gains less than this in a day, trips aside.
_PROGRESS_M = 0.1
_PATIENCE_S = 24 * 3600.0


@jitable
def begin(s: Record, c: Record, layers: Record, cutters: Record, wear: float) -> None:
    """Start a raise on a state that is zero but for `key`, `start_m` and `end_m`."""
    s.reamed_m = s.progress_m = s.start_m
    s.cell = int(s.start_m / faults.CELL_M)
    head.fit_set(s, c, cutters, wear)
    sensors.schedule_glitch(s, c, 0)
    ground.set_rock(s, c, layers, s.key, c.bottom_m - s.reamed_m)


@jitable
def total_cost(s: Record) -> float:
    cutters = s.cost_cutters_used + s.cost_cutters_discarded
    return float(s.cost_time + s.cost_energy + cutters + s.cost_trips + s.cost_stalls + s.cost_damage)


@jitable
def _stand_still(s: Record, c: Record, seconds: float) -> float:
    """Stop, so that the head restarts unloaded. Returns what the time costs."""
    s.speed_now_rpm = s.force_now_kn = s.drive_load = 0.0
    s.stick_slip = 0
    s.time_s += seconds
    s.energy_kwh += c.idle_power_kw * seconds / 3600
    return float(c.rig_per_h * seconds / 3600)


@jitable
def _change_cutters(s: Record, c: Record, cutters: Record) -> None:
    seconds = 3600 * laws.trip_h(c, s.reamed_m)
    s.cost_trips += _stand_still(s, c, seconds)
    s.progress_s += seconds
    s.cost_cutters_discarded += c.cutter_set * (1 - s.wear)
    s.cutter_changes += 1
    s.change_wanted = 0
    head.fit_set(s, c, cutters, 0.0)
    faults.clear_block(s)


@jitable
def _violations(s: Record, c: Record, pull_kn: float) -> int:
    """A bit for each of `state.LIMITS` that the period's means broke."""
    return int(
        (s.torque_knm > c.torque_limit_knm)
        + 2 * (laws.rotary_power_kw(s.torque_knm, s.speed_rpm) > c.power_limit_kw)
        + 4 * (laws.rod_stress_mpa(c, pull_kn, s.torque_knm) > c.stress_limit_mpa)
        + 8 * (s.force_kn * s.peak_share > c.cutter_limit_kn * (1 + 1e-6))
        + 16 * (2 * s.stick_slip_s > s.running_s)
    )


@jitable
def _ending(s: Record, c: Record, pull_kn: float) -> int:
    overstressed = laws.rod_stress_mpa(c, pull_kn, s.peak_torque_knm) > c.break_ratio * c.stress_limit_mpa
    if overstressed or s.block_stalls >= c.stalls_to_break:
        return state.ROD_BROKEN
    if s.reamed_m >= s.end_m - 1e-9:
        return state.FINISHED
    if s.failed > c.wreck_share * c.cutters or s.failed >= c.cutters - 1:
        return state.HEAD_WRECKED
    if s.time_s - s.progress_s > _PATIENCE_S:
        return state.NO_PROGRESS
    return state.TIME_LIMIT if s.time_s >= c.time_limit_s else state.RUNNING


@jitable
def advance(s: Record, c: Record, layers: Record, cutters: Record, samples: Floats) -> None:
    """One control period at the state's setpoints, with any stop that falls in it. `samples` gets the readings."""
    if s.change_wanted:
        _change_cutters(s, c, cutters)
    pull0_kn = laws.pull_kn(c, 0.0, c.bottom_m - s.reamed_m)
    cut(s, c, cutters, samples)
    head.wear_down(s, c, cutters)
    sensors.measure(s, c, samples)
    s.steps += 1
    s.tick += len(samples)
    s.time_s += s.running_s
    s.cost_time += c.rig_per_h * s.running_s / 3600

    pull_kn = pull0_kn + c.pull_factor * s.force_kn
    s.violated = _violations(s, c, pull_kn)
    s.limit_violations += s.violated > 0
    s.stalled = s.drive_load > c.stall_ratio
    if s.stalled:
        s.stalls += 1
        s.block_stalls += s.bouncing
        s.cost_stalls += c.per_stall + _stand_still(s, c, 60 * c.stall_min)
    if s.stroke_m >= c.rod_length_m and s.reamed_m < s.end_m - c.position_step_m:
        s.rod_changes += 1
        s.stroke_m -= c.rod_length_m
        s.cost_time += _stand_still(s, c, 60 * c.rod_change_min)
    if s.reamed_m > s.progress_m + _PROGRESS_M:
        s.progress_m, s.progress_s = s.reamed_m, s.time_s

    s.ending = _ending(s, c, pull_kn)
    if s.ending == state.FINISHED:
        s.reamed_m = s.end_m
    elif state.FINISHED < s.ending < state.TIME_LIMIT:
        # Dearer than any cutter change, so that giving up never pays.
        s.cost_damage += c.per_wreck + c.cutter_set + c.rig_per_h * laws.trip_h(c, s.reamed_m)
    s.cost_energy = c.energy_per_kwh * s.energy_kwh
    ground.set_rock(s, c, layers, s.key, c.bottom_m - s.reamed_m)
