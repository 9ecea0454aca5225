"""A trained policy as plain arrays, and the file that it is kept in: arrays and JSON, never a pickle."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from mpcsim.archives import read_archive, write_archive
from mpcsim.arrays import Floats, Value
from mpcsim.env.observation import OBSERVATION_FIELDS
from mpcsim.errors import InputError
from mpcsim.scenario import Scenario
from mpcsim.settings import Settings

FORMAT = 1

# All that a policy may see. The last two are the base controller's action, under a residual policy.
BASE_FIELDS = ("base_speed", "base_force")
INPUT_FIELDS = (*OBSERVATION_FIELDS, "wear_price", "supervising", *BASE_FIELDS)


def policy_inputs(scenario: Scenario, observation: Floats, info: Mapping[str, Any], base_action: Value = 0.0) -> Floats:
    """`INPUT_FIELDS`, for one raise or a row for each of many. The price is relative to that of a set."""
    set_price, seen = scenario.prices.cutter_set, len(OBSERVATION_FIELDS)
    inputs = np.empty((*np.shape(observation)[:-1], len(INPUT_FIELDS)), np.float32)
    inputs[..., :seen] = observation
    inputs[..., seen] = np.log1p(info.get("wear_price", set_price) / (set_price or 1.0))
    inputs[..., seen + 1] = info.get("supervising", False)
    inputs[..., seen + 2 :] = base_action
    return inputs


class Layout(Settings):
    """What a policy's arrays mean."""

    inputs: tuple[str, ...]
    activation: Literal["tanh", "relu"]
    squashed: bool
    """Whether the output passes through tanh, as SAC's does, or is clipped."""
    input_bound: float | None = None
    """Normalised inputs are clipped to this."""
    residual_on: str | None = None
    """The controller whose action the output corrects."""
    residual_scale: float = 0.0


class Policy:
    """A network's deterministic action, with its input normalisation. It needs NumPy alone.

    `arrays` holds `mean` and `spread`, then `weight0`, `bias0`, `weight1` and so on.
    """

    def __init__(self, layout: Layout, arrays: Mapping[str, Floats]) -> None:
        self.layout, self.arrays = layout, {name: np.array(array, float) for name, array in arrays.items()}
        self._columns = np.array([INPUT_FIELDS.index(name) for name in layout.inputs])
        self._layers = [(self.arrays[f"weight{i}"].T, self.arrays[f"bias{i}"]) for i in range(len(arrays) // 2 - 1)]

    def predict(self, inputs: Floats) -> Floats:
        """The action for `INPUT_FIELDS`. A reading that is missing counts as its mean in training."""
        layout = self.layout
        values = (inputs[..., self._columns] - self.arrays["mean"]) / self.arrays["spread"]
        values[~np.isfinite(values)] = 0.0
        if layout.input_bound is not None:
            values = np.minimum(np.maximum(values, -layout.input_bound), layout.input_bound)
        for weight, bias in self._layers[:-1]:
            values = values @ weight + bias
            values = np.tanh(values) if layout.activation == "tanh" else np.maximum(values, 0.0)
        values = values @ self._layers[-1][0] + self._layers[-1][1]
        return np.float32(np.tanh(values) if layout.squashed else np.minimum(np.maximum(values, -1.0), 1.0))  # type: ignore[return-value]


def write_policies(path: Path, policies: Sequence[Policy], training: Mapping[str, Any]) -> None:
    """One policy for each training seed, and a record of how they were trained."""
    about = {"format": FORMAT, "layouts": [policy.layout.to_dict() for policy in policies], "training": training}
    parts = {
        str(seed): {name: a if name in ("mean", "spread") else a.astype(np.float32) for name, a in each.arrays.items()}
        for seed, each in enumerate(policies)
    }
    write_archive(path, about, parts)


def read_policy(path: Path, train_seed: int = 0) -> Policy:
    if_missing = "Keep it beside its TOML file; `mpcsim show ppo --full` locates the shipped ones."
    if_damaged = "is not a policy. Make one with `mpcsim train` or mpcsim.save_policy."
    with read_archive(path, FORMAT, if_missing, if_damaged) as (about, parts):
        if train_seed >= (count := len(about["layouts"])):
            raise InputError(f"{path} holds {count} training seed(s). Set train_seed to at most {count - 1}.")
        policy = Policy(Layout.model_validate(about["layouts"][train_seed]), parts[str(train_seed)])
        action = policy.predict(np.zeros(len(INPUT_FIELDS)))
        if action.shape != (2,) or not all(np.isfinite(array).all() for array in policy.arrays.values()):
            raise ValueError(path)
    return policy
