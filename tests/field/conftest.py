import os
from pathlib import Path

import pytest

import mpcsim
from mpcsim.field.log import Log

MAPS = Path(__file__).parents[2] / "experiments" / "field" / "maps"


@pytest.fixture(scope="session")
def measured():
    """`measured("jilin-cycles")` is that public log, read with its column map."""

    def read(name):
        if "MPCSIM_FIELD_DATA" not in os.environ:
            pytest.skip("MPCSIM_FIELD_DATA is not set")
        return mpcsim.read_log(Path(os.environ["MPCSIM_FIELD_DATA"]) / f"{name}.csv", [MAPS / f"{name}.toml"])

    return read


@pytest.fixture(scope="session")
def as_log():
    """A simulated log's table as a Log, without a file between."""

    def convert(table):
        columns = {name: table[name].to_numpy() for name in ("speed_rpm", "force_kn", "torque_knm", "rate_m_h")}
        return Log(**columns, time_s=table["time_s"].to_numpy(), position_m=table["depth_m"].to_numpy())

    return convert
