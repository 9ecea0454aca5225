"""A run's trace, averaged over stretches of depth."""

import polars as pl

from mpcsim.study.run import Run

_STRETCHES = 120
_KEPT = ("depth_m", "speed_rpm", "force_kn", "torque_knm", "rate_m_h", "wear", "rate_error", "torque_error")


def by_depth(run: Run, stretches: int) -> pl.DataFrame:
    """Means over the periods of steady reaming in each stretch, or over all if it has none, as between stalls.

    `highest_torque_knm` is over all periods. For an MPC, `rate_error` and `torque_error` are the relative errors of its
    one-step predictions against the truth, in steady periods only.
    """
    trace = run.trace.with_columns(
        (pl.col(f"predicted_{column}") / pl.col(column) - 1).abs().replace(float("inf"), None).alias(f"{name}_error")
        for name, column in (("rate", "rate_m_h"), ("torque", "torque_knm"))
        if f"predicted_{column}" in run.trace.columns
    )
    stretch = ((pl.col("depth_m") - run.scenario.top_m) * stretches / run.scenario.length_m).floor()
    # A restart ramps the force up, far from its setpoint.
    steady = ~pl.col("supervising") & (pl.col("force_kn") > 0.9 * pl.col("force_set_kn")) & (pl.col("rate_m_h") > 0)
    numbers = [name for name, kind in trace.schema.items() if kind.is_float() and name != "depth_m"]
    return (
        trace.group_by(stretch.clip(0, stretches - 1).alias("stretch"), "cutter_changes")
        .agg(
            pl.col("depth_m").mean(),
            pl.col("torque_knm").max().alias("highest_torque_knm"),
            *(pl.col(name).filter(steady if "_error" in name else steady | ~steady.any()).mean() for name in numbers),
        )
        .sort("depth_m", "cutter_changes", descending=[False, True])
    )


def depth_profile(run: Run) -> dict[str, list[float | None]]:
    """What a study keeps of a trace: small enough to send and store."""
    table = by_depth(run, _STRETCHES)
    kept = (pl.col(name).fill_nan(None).round_sig_figs(5) for name in _KEPT if name in table.columns)
    return table.select(kept).to_dict(as_series=False)
