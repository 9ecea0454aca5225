"""The public logs in the folder that MPCSIM_FIELD_DATA names, and their column maps."""

import os
import sys
from pathlib import Path

import mpcsim
from mpcsim.field.log import Log

HERE = Path(__file__).parent


def read(name: str) -> Log:
    if "MPCSIM_FIELD_DATA" not in os.environ:
        sys.exit("Set MPCSIM_FIELD_DATA to the folder of public logs. docs/validation.md says where they are from.")
    return mpcsim.read_log(Path(os.environ["MPCSIM_FIELD_DATA"]) / f"{name}.csv", [HERE / "maps" / f"{name}.toml"])
