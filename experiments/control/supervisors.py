"""`learned` against `odometer` and the truth, by cost and event by event, with elm-mpc. Simulated."""

import numpy as np
from paired import columns, excess, paired, parser_for, print_table, seeds_of, with_interval

import mpcsim
from mpcsim.study.engine import Engine

DEADLINE_S = 60


def scored_run(job):
    """A run's summary, with its faults and cutter changes judged against the truth in its trace."""
    run = mpcsim.simulate(*job)
    trace = run.trace
    ends_s, running_s = trace["time_h"].to_numpy() * 3600, trace["running_s"].to_numpy()

    def times_s(event):
        return run.events.filter(event=event)["time_h"].to_numpy() * 3600

    def reaming_s(clock_s):
        """Time with the head turning: a block cannot be felt during a rod change."""
        rows = np.searchsorted(ends_s, clock_s - 1e-3)
        return (np.cumsum(running_s) - running_s)[rows] + np.minimum(clock_s - np.r_[0, ends_s][rows], running_s[rows])

    calls_s, onsets_s = np.r_[reaming_s(times_s("fault")), np.inf], reaming_s(times_s("bit bouncing"))
    delays_s = calls_s[np.searchsorted(calls_s, onsets_s - 1e-3)] - onsets_s
    troubled = trace["bouncing"].to_numpy() | (np.diff(trace["bounces"].to_numpy(), prepend=0) > 0)
    troubled = troubled | np.r_[False, troubled[:-1]]
    # A change is needed if the set would not have finished, or did not. It is late if a cutter wore out first.
    sets = trace.group_by("cutter_changes").agg("wear").sort("cutter_changes")["wear"].list.max().to_numpy()
    return run.summary | {
        "caught": int((delays_s <= DEADLINE_S + 1e-3).sum()),
        "false_alarms": int((~troubled[np.searchsorted(ends_s, times_s("fault") - 1e-3)]).sum()),
        "in_time": int((sets[:-1] < 1).sum()),
        "needed": len(sets) - 1 + int(sets[-1] >= 1),
    }


def main():
    arguments = parser_for(__doc__, seeds=100).parse_args()
    seeds, costs, events, everything = seeds_of(arguments), [], [], []
    with Engine(arguments.workers) as engine:
        for name in arguments.scenarios:
            scenario = mpcsim.load_scenario(name)
            oracle = paired(engine, scenario, {"oracle": ("oracle", {})}, seeds)["oracle"]
            odometer = paired(engine, scenario, {"elm-mpc": ("elm-mpc", {})}, seeds, "odometer")["elm-mpc"]
            rows = engine.map(scored_run, [(scenario, "elm-mpc", seed, "learned") for seed in seeds])
            learned, everything = columns(rows), everything + rows
            three = oracle, learned, odometer
            costs.append(
                [
                    f"`{name}`",
                    with_interval(learned, oracle),
                    with_interval(odometer, oracle),
                    f"{excess(learned, oracle) / excess(odometer, oracle):.2f}",
                    *(
                        " / ".join(str(each[key].sum()) for each in three)
                        for key in ("cutter_changes", "cutter_failures")
                    ),
                ]
            )
            events.append([f"`{name}`", *event_cells(learned)])
    print_table(["Scenario", "learned, % above", "odometer, % above", "Ratio", "Changes", "Cutter failures"], costs)
    header = ["Scenario", "Needed changes called in time", "Faults caught within 60 s", "False alarms in 100 m"]
    print_table(header, [*events, ["All", *event_cells(columns(everything))]])


def event_cells(runs):
    def share(part, whole):
        count, total = runs[part].sum(), runs[whole].sum()
        return f"{count} of {total} ({count / total:.1%})" if total else "none"

    return (
        share("in_time", "needed"),
        share("caught", "faults"),
        f"{100 * runs['false_alarms'].sum() / runs['length_m'].sum():.2f}",
    )


if __name__ == "__main__":
    main()
