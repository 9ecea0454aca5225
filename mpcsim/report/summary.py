"""A run's summary in words."""

from collections import Counter

from mpcsim.study.run import Run

COST_LABELS = {
    "cost_time": "rig time",
    "cost_energy": "energy",
    "cost_cutters_used": "cutter life used",
    "cost_cutters_discarded": "cutter life thrown away",
    "cost_trips": "reamer trips",
    "cost_stalls": "stalls",
    "cost_damage": "damage",
}


def verdict(run: Run) -> str:
    s = run.summary
    took = f"in {s['duration_h']:,.1f} h ({s['duration_h'] / 24:.1f} days)"
    if s["finished"]:
        return f"Reamed all {s['length_m']:g} m {took}, at {s['cost_per_m']:,.0f} a metre."
    return f"Not finished: {s['length_m']:.1f} of {run.scenario.length_m:g} m {took}. {s['why']}"


def _commonest(run: Run, column: str) -> str:
    """The limits that a column of the trace names, each with its share of the periods."""
    counts = Counter(name for names in run.trace[column].drop_nulls() for name in names.split())
    return ", ".join(f"{name.replace('_', ' ')} {count / len(run.trace):.1%}" for name, count in counts.most_common(3))


def facts(run: Run) -> dict[str, str]:
    s, changes = run.summary, run.events.filter(event="cutter change")["depth_m"]
    where = f" (at {', '.join(f'{depth:.1f}' for depth in changes)} m)" if 0 < len(changes) <= 8 else ""
    over = f" ({broken})" if (broken := _commonest(run, "violated")) else ""
    return {
        "Advance": f"{s['length_m'] / max(s['duration_h'], 1e-9):.2f} m/h, stops included",
        "Energy": f"{s['energy_kwh']:,.0f} kWh",
        "Cutter changes": f"{s['cutter_changes']}{where}; the last set is {s['final_wear']:.0%} worn",
        "Cutter failures": f"{s['cutter_failures']}",
        "Bit faults": f"{s['faults']} met, {s['fault_calls']} called by the supervisor",
        "Stalls": f"{s['stalls']}",
        "Over a limit": f"{s['limit_violations']:,} of {s['steps']:,} periods{over}",
        **({"Binding limit": _commonest(run, "binding_limit") or "none"} if "binding_limit" in run.trace else {}),
        "Solver fallbacks": f"{s['solver_fallbacks']}",
    }


def summary_text(run: Run) -> str:
    s = run.summary
    lines = [f"{run.scenario.name}: {run.controller.name} under {run.supervisor.name}, seed {run.seed} (simulated)"]
    lines += [verdict(run), "", *(f"  {label:<18}{text}" for label, text in facts(run).items())]
    lines += ["", f"  {'Cost':<26}{s['cost']:>12,.0f}"]
    lines += [
        f"    {label:<24}{s[item]:>12,.0f}{s[item] / s['cost']:>6.0%}" for item, label in COST_LABELS.items() if s[item]
    ]
    return "\n".join(lines)
