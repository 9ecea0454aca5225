"""Trained monitors, and the file that they are kept in."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpcsim.archives import read_archive, write_archive
from mpcsim.arrays import Floats
from mpcsim.learning.expansion import KernelExpansion
from mpcsim.supervisor.bounce import FAULT_FEATURE_NAMES
from mpcsim.supervisor.scaling import TukeyScaler
from mpcsim.supervisor.wear import MONITOR_FEATURE_NAMES

FORMAT = 1
_OFFERED = {"fault": FAULT_FEATURE_NAMES, "cutter": MONITOR_FEATURE_NAMES}


class Monitor:
    """A classifier over some of the `offered` features. It calls an event where its score passes `threshold`."""

    def __init__(
        self,
        offered: tuple[str, ...],
        names: tuple[str, ...],
        scaler: TukeyScaler,
        model: KernelExpansion,
        threshold: float,
    ) -> None:
        self.names, self.scaler, self.model, self.threshold = names, scaler, model, threshold
        self._columns = np.array([offered.index(name) for name in names])

    def score(self, features: Floats) -> float:
        """The score of one row of all the offered features."""
        return self.model.score_one(self.scaler.transform_one(features[self._columns]))

    def scores(self, features: Floats) -> Floats:
        return self.model.score(self.scaler.transform(features[:, self._columns]))[:, 0]


class Monitors(NamedTuple):
    """The KELM for bit faults and the KSVM for cutters. Where one is None, one trained by simulation stands in."""

    fault: Monitor | None
    cutter: Monitor | None

    def save(self, path: Path) -> None:
        present = {role: each for role, each in self._asdict().items() if each is not None}
        about = {role: {"features": each.names, "threshold": each.threshold} for role, each in present.items()}
        parts = {role: each.model.to_arrays() | vars(each.scaler) for role, each in present.items()}
        write_archive(path, {"format": FORMAT, **about}, parts)

    @classmethod
    def load(cls, path: Path) -> "Monitors":
        found: dict[str, Monitor | None] = dict.fromkeys(_OFFERED)
        if_damaged = "does not hold monitors. Train them again."
        with read_archive(path, FORMAT, "Check the path.", if_damaged) as (about, parts):
            for role in _OFFERED.keys() & about.keys():
                scaler = TukeyScaler(parts[role]["low"], parts[role]["high"])
                names, model = tuple(about[role]["features"]), KernelExpansion.from_arrays(parts[role])
                found[role] = Monitor(_OFFERED[role], names, scaler, model, about[role]["threshold"])
            if not any(found.values()):
                raise KeyError(about)
        return cls(**found)
