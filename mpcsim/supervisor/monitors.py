"""Trained monitors, and the file that they are kept in: arrays and JSON, never a pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpcsim.arrays import Floats
from mpcsim.errors import InputError
from mpcsim.learning.expansion import KernelExpansion
from mpcsim.storage import atomic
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
        about: dict[str, object] = {"format": FORMAT}
        arrays: dict[str, Floats] = {}
        for role, monitor in self._asdict().items():
            if monitor is not None:
                about[role] = {"features": monitor.names, "threshold": monitor.threshold}
                parts = monitor.model.to_arrays() | {"low": monitor.scaler.low, "high": monitor.scaler.high}
                arrays |= {f"{role}.{name}": array for name, array in parts.items()}
        with atomic(path) as draft, draft.open("wb") as file:
            np.savez(file, allow_pickle=False, about=json.dumps(about), **arrays)

    @classmethod
    def load(cls, path: Path) -> "Monitors":
        try:
            with np.load(path, allow_pickle=False) as arrays:
                about = json.loads(arrays["about"].item())
                if about["format"] > FORMAT:
                    raise InputError(f"{path} was saved by a later mpcsim (format {about['format']}). Upgrade mpcsim.")
                found: dict[str, Monitor | None] = dict.fromkeys(_OFFERED)
                for role in _OFFERED.keys() & about.keys():
                    parts = {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{role}.")}
                    scaler, model = TukeyScaler(parts["low"], parts["high"]), KernelExpansion.from_arrays(parts)
                    names, threshold = tuple(about[role]["features"]), about[role]["threshold"]
                    found[role] = Monitor(_OFFERED[role], names, scaler, model, threshold)
        except FileNotFoundError:
            raise InputError(f"{path}: no such file. Check the path.") from None
        except InputError:
            raise
        except (
            OSError,
            EOFError,
            KeyError,
            TypeError,
            ValueError,
            NotImplementedError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            raise InputError(f"{path} is damaged, or does not hold monitors. Train them again.") from None
        return cls(**found)
