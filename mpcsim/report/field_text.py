"""What `replay`, `calibrate` and `monitor` found, in words."""

import re
import textwrap

import tomli_w

from mpcsim.field.calibration import FITTED_SHARE, Calibration
from mpcsim.field.monitoring import Monitoring
from mpcsim.field.replaying import Replay

_SHOWN_ALARMS = 12


def number(value: float | None, style: str) -> str:
    return "–" if value is None else format(value, style)


def replay_text(result: Replay) -> str:
    s = result.summary
    lines = [f"{s['rows']:,} rows. Scored on the last {s['scored_rows']:,} of {s['predicted_rows']:,} predictions.", ""]
    lines.append(f"  {'':<14}{'R²':>8}{'last value':>12}{'RMS error':>12}{'last value':>12}")
    for name, label in (("torque", "Torque, kN·m"), ("rate", "Rate, m/h")):
        r2, rival_r2, rmse, rival_rmse = (s[name][key] for key in ("r2", "persistence_r2", "rmse", "persistence_rmse"))
        lines.append(
            f"  {label:<14}{number(r2, '.3f'):>8}{number(rival_r2, '.3f'):>12}{rmse:>12.4g}{rival_rmse:>12.4g}"
        )
    sensors = ", ".join(f"{name} {number(score['r2'], '.2f')}" for name, score in s["soft_sensors"].items())
    return "\n".join(
        [*lines, "", "Soft sensors, each from the other three, fitted to the first half:", f"  R² of {sensors}"]
    )


def calibration_text(result: Calibration) -> str:
    lines = [f"Fitted, ± one standard deviation, with the rock in {len(result.scenario.geology)} layers:"]
    unknown: dict[str, list[str]] = {}
    for name, (value, spread, why) in result.parameters.items():
        if spread is None:
            unknown.setdefault(why, []).append(f"  {name:<28}{value:>10g}")
        else:
            lines.append(f"  {name:<28}{value:>10g} ± {spread:g}")
    for why, rows in unknown.items():
        lines += ["", f"Not identified, so not fitted ({why}):", *rows]
    lines += ["", f"Median error on the last {1 - FITTED_SHARE:.0%} of the log, fitted to the rest:"]
    lines.append(f"  {'':<22}{'rate':>8}{'torque':>9}{'torque, given the rate':>25}")
    for name, errors in result.held_out.items():
        cells = f"{errors['rate']:>8.1%}{errors['torque']:>9.1%}{errors['torque_given_rate']:>25.1%}"
        lines.append(f"  {name.replace('_', ' '):<22}{cells}")
    return "\n".join(lines)


def calibration_toml(result: Calibration) -> str:
    """The scenario's file, under a comment that holds the spreads, the held-out errors and the notes."""
    notes = (line for note in result.notes for line in ("", *textwrap.wrap(re.sub(r"[\0-\x1f\x7f]", " ", note), 116)))
    comment = "".join(f"# {line}".rstrip() + "\n" for line in (*calibration_text(result).splitlines(), *notes))
    return f"{comment}\n{tomli_w.dumps(result.scenario.to_dict())}"


def monitor_text(result: Monitoring) -> str:
    s = result.summary
    counts = ", ".join(f"{role} {'not watched' if count is None else count}" for role, count in s["alarms"].items())
    lines = [
        f"{s['rows']:,} rows, {s['step_s']:g} s apart, over {s['advance_m']:,.1f} m.",
        "",
        f"  {'Thrust phases':<18}{s['phases']:,}, with {s['thrust_rows']:,} rows",
        f"  {'Windows':<18}{s['windows']:,} of {s['window_s']:g} s",
    ]
    if s["windows"]:
        ability = result.windows["cutting_ability_kj_m"]
        low, middle, high = (ability.quantile(share) for share in (0.1, 0.5, 0.9))
        lines.append(f"  {'Cutting ability':<18}{middle:,.0f} kJ/m (P10 {low:,.0f}, P90 {high:,.0f}); lower is sharper")
    lines.append(f"  {'Alarms':<18}{counts}")
    for time, advance_m, alarm, _ in result.alarms.head(_SHOWN_ALARMS).rows():
        lines.append(f"    {alarm:<8}at {advance_m:,.1f} m, {f'{time:,.0f} s' if isinstance(time, float) else time}")
    if len(result.alarms) > _SHOWN_ALARMS:
        lines.append(f"    and {len(result.alarms) - _SHOWN_ALARMS:,} more")
    if s["forward"]:
        lines += ["", f"  {'Scored forward in time':<34}{'precision':>10}{'recall':>8}{'F1':>6}"]
    for role, score in s["forward"].items():
        rivals = {"  by distance alone": score["distance_rule"]} if "distance_rule" in score else {}
        for label, each in ({f"{role} monitor, {score['events']} events": score} | rivals).items():
            lines.append(f"  {label:<34}{number(each['precision'], '.2f'):>10}{each['recall']:>8.2f}{each['f1']:>6.2f}")
    return "\n".join(lines)
