import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import mpcsim

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# Test processes run side by side, one to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")
threadpool_limits(1)

EXACT = {
    "ground": {"variation": 0, "survey_error": 0, "contact_error_m": 0, "roughness": 0},
    "faults": {"bounces_per_m": 0, "breaks_per_m": 0},
    "sensors": {"speed_noise": 0, "force_noise": 0, "torque_noise": 0, "rate_noise": 0, "bias": 0, "dropouts_per_h": 0},
    "wear": {"cutter_scatter": 0},
}


@pytest.fixture(scope="session")
def column():
    """`column(("granite", 3), ("shale", 2))` is a raise through those metres, from the top down.

    With `exact`, the survey is the truth and nothing is random. Other keywords are the scenario's tables.
    """

    def make(*layers, exact=False, top_m=0, **tables):
        geology, depth_m = [], top_m
        for rock, thickness_m, *properties in layers:
            geology.append({"from_m": depth_m, "to_m": depth_m + thickness_m, "rock": rock, **dict(*properties)})
            depth_m += thickness_m
        scenario = mpcsim.Scenario.parse({"geology": geology} | (EXACT if exact else {}), "test")
        return scenario.changed(tables)

    return make
