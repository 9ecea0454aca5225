"""Fit a scenario to a log."""

import math
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.ndimage import median_filter

from mpcsim.arrays import Floats, Record
from mpcsim.errors import InputError
from mpcsim.field import rock_fit, site
from mpcsim.field.geology_fit import fit_ground, place
from mpcsim.field.law_fit import Estimate, fit_law
from mpcsim.field.log import Log
from mpcsim.field.rock_fit import Site, rounded
from mpcsim.field.track import Duty, Track
from mpcsim.plant import laws
from mpcsim.plant.channels import CHANNELS, FORCE, STROKE, TORQUE
from mpcsim.plant.constants import constants, layer_table
from mpcsim.scenario import Scenario, ScenarioLike, load_scenario
from mpcsim.scenario.model import MAX_LENGTH_M

FITTED_SHARE = 0.7
_ROW_S = 30.0
_LEAST_ROWS = 30
_JUST_CUT_M = 0.5
_MID_LIFE, _WEAR_DOUBT = 0.5, 0.3
_BLUNTNESS_PER_WEAR = 2 / 3  # the mean over the face, where wear grows with the radius


@dataclass(frozen=True)
class Calibration:
    """`parameters` are keyed as in a scenario file. `held_out` has median relative errors on the log's last 30%."""

    scenario: Scenario
    parameters: dict[str, Estimate]
    held_out: dict[str, dict[str, float]]
    notes: tuple[str, ...]

    @property
    def summary(self) -> dict[str, Any]:
        return {
            "parameters": {name: estimate._asdict() for name, estimate in self.parameters.items()},
            "unidentified": [name for name, estimate in self.parameters.items() if estimate.spread is None],
            "held_out": self.held_out,
            "layers": len(self.scenario.geology),
            "notes": list(self.notes),
        }


class _Fit(NamedTuple):
    law: dict[str, Estimate]
    c: SimpleNamespace
    site: Site


def calibrate(
    log: Log,
    scenario: ScenarioLike = "layered",
    *,
    pull: bool | None = None,
    wear: float | None = None,
    length_m: float | None = None,
) -> Calibration:
    """Fit the cutting law, the force offset, the noise and the rock of `scenario` to a log.

    `pull` says whether the logged force includes the weight of string and head; it is asked for if it may. `wear` is
    the outermost cutter's mean wear over the log, 0.5 if unknown. `length_m` scales the logged ground to that length.
    """
    if not (wear is None or 0 <= wear <= 1):
        raise InputError(f"wear is {wear}. Give a value from 0 (new) to 1 (spent).")
    if not (length_m is None or 1 <= length_m <= MAX_LENGTH_M):
        raise InputError(f"The length is {length_m} m. Give 1 to {MAX_LENGTH_M} m.")
    given, track = load_scenario(scenario).surveyed(), Track.of(log)
    site.take_off_weights(track, log, given, pull)
    notes, blocks = list(track.notes), track.blocks(track.rows_in(_ROW_S))
    blocks = blocks[track.means(blocks).rate_m_h > 0]
    if len(blocks) < _LEAST_ROWS:
        raise InputError(f"The log has {len(blocks)} rows, or half minutes, of cutting. Give at least {_LEAST_ROWS}.")
    placing, rows, duty = place(track, given, length_m, notes), blocks[:, 0], track.means(blocks)
    as_given = layer_table(given).view(np.recarray)[placing.layers[rows]]
    if relative := "torque_knm" in log.relative:
        expected_knm = rock_fit.torque_knm(constants(given), as_given, duty, duty.penetration_mm)
        track.samples[:, TORQUE] *= np.median(expected_knm / duty.torque_knm)
        duty = track.means(blocks)
    base = _able_to_give(given, duty, placing.depths_m[rows], track.dense, notes)
    table, bluntness = layer_table(base).view(np.recarray), _BLUNTNESS_PER_WEAR * (_MID_LIFE if wear is None else wear)
    survey = table[placing.layers[rows]]

    def fit(count: int) -> _Fit:
        c = constants(base)
        law = fit_law(track, blocks[count - 1, -1] + 1, c, table.penetration0_mm[placing.layers])
        vars(c).update({name: estimate.value for name, estimate in law.items()})
        c.friction_kn = max(c.friction_kn, 0.0)
        c.max_penetration_mm = max(c.max_penetration_mm, table.penetration0_mm.max() / 0.85)
        return _Fit(law, c, rock_fit.site_factors(c, survey[:count], _net(duty, c).at(slice(count)), bluntness))

    split, whole = round(FITTED_SHARE * len(rows)), fit(len(rows))
    if pull is None:
        site.check_offset(given, whole.c.friction_kn, duty, placing.depths_m[rows])
    early, behind = fit(split), max(1, round(len(rows) * _JUST_CUT_M / max(placing.advance_m.item(-1), _JUST_CUT_M)))
    errors = {
        "uncalibrated": _errors(_Fit({}, constants(given), Site(1.0, 1.0)), as_given, duty, split, bluntness),
        "calibrated": _errors(early, survey, duty, split, bluntness),
        "with_rock_just_cut": _errors(early, survey, duty, split, bluntness, behind),
    }

    ground = fit_ground(base, whole.c, whole.site, _net(duty, whole.c), rows, placing, bluntness)
    found = _law_parameters(base, whole, ground.mean_error, _WEAR_DOUBT * (wear is None))
    found |= {"ground.variation": ground.variation} | _noises(base, track, whole.c.friction_kn)
    if relative:
        found["cutting.torque_scale"] = Estimate(found["cutting.torque_scale"].value, None, "torque is a pressure")
    found = {name: Estimate(rounded(at), by and float(f"{by:.2g}"), why) for name, (at, by, why) in found.items()}
    about = {"name": f"{base.name} calibrated"[:200], "description": "Calibrated to a log", "geology": ground.layers}
    try:
        fitted = base.changed({name: estimate.value for name, estimate in found.items()} | about)
    except InputError as error:
        raise InputError(f"The log does not suit this scenario; check the units in the map. Fitted, {error}") from None
    return Calibration(fitted, found, errors, tuple(notes))


def _able_to_give(scenario: Scenario, duty: Duty, depths_m: Floats, noisy: bool, notes: list[str]) -> Scenario:
    changes = site.outgrown(scenario, duty, depths_m)
    if changes:
        notes.append(
            f"The rig of {scenario.name} cannot have made this log, so it was enlarged: "
            f"{', '.join(f'{name} = {value}' for name, value in changes.items())}. Its diameter, wear and prices "
            "are still its own. Describe your machine in a scenario, and calibrate that."
        )
    # The law cannot pass the insert height, so the log sets a floor under it.
    deepest_mm = np.quantile(median_filter(duty.penetration_mm, 25 if noisy else 1), 0.99)
    if deepest_mm > scenario.cutting.max_penetration_mm:
        height_mm = min(math.ceil(1.2 * deepest_mm), 100)
        changes["cutting.max_penetration_mm"] = height_mm
        notes.append(f"The log cuts deeper than cutting.max_penetration_mm allows, so it starts from {height_mm} mm.")
    fewer = scenario.cutters / changes.get("head.cutters", scenario.cutters)  # keeps the operating points
    scales = {f"cutting.{name}": fewer * getattr(scenario.cutting, name) for name in ("force_scale", "torque_scale")}
    return scenario.changed(changes | scales)


def _net(duty: Duty, c: SimpleNamespace) -> Duty:
    return duty._replace(force_kn=np.maximum(duty.force_kn - c.friction_kn, 0.02 * duty.force_kn))


def _errors(fit: _Fit, survey: Record, duty: Duty, split: int, bluntness: float, behind: int = 0) -> dict[str, float]:
    """Errors from `split` on: from the survey alone, as in a plan, or with the strength of the `behind` rows before."""
    c, duty, rock = fit.c, _net(duty, fit.c), survey.copy()
    rock.force0_kn, rock.torque0_knm = fit.site.force * survey.force0_kn, fit.site.torque * survey.torque0_knm
    if behind:
        implied = pl.Series(rock_fit.implied_force0_kn(c, duty, rock.penetration0_mm, bluntness) / rock.force0_kn)
        strength = implied.rolling_median(behind, min_samples=1).shift(1, fill_value=1.0).to_numpy()
        rock.force0_kn, rock.torque0_knm = strength * rock.force0_kn, strength * rock.torque0_knm
    cut_mm = laws.penetration_mm(c, duty.force_kn, rock.force0_kn, rock.penetration0_mm, bluntness)
    ratios = {
        "rate": cut_mm / duty.penetration_mm,
        "torque": rock_fit.torque_knm(c, rock, duty, cut_mm) / duty.torque_knm,
        "torque_given_rate": rock_fit.torque_knm(c, rock, duty, duty.penetration_mm) / duty.torque_knm,
    }
    return {name: float(np.median(np.abs(ratio[split:] - 1))) for name, ratio in ratios.items()}


def _law_parameters(base: Scenario, fit: _Fit, between: float, wear_doubt: float) -> dict[str, Estimate]:
    """The spreads take in what no log can show: the sensors' gains, the cutters' wear and the survey's error."""
    c, law = fit.c, fit.law
    unseen = {
        "exponent": 0.0,
        "max_penetration_mm": math.sqrt(2) * c.bias * c.max_penetration_mm,
        "rolling_share": c.rolling_share * (1 - c.rolling_share) * math.hypot(c.survey_error, c.variation) / 2,
        "friction_kn": c.bias * c.friction_kn,
    }
    parameters = {
        f"{'rig' if name == 'friction_kn' else 'cutting'}.{name}": Estimate(
            getattr(c, name), spread and math.hypot(spread, unseen[name]), why
        )
        for name, (_, spread, why) in law.items()
    }
    doubt = math.hypot(between, c.bias, c.blunting * _BLUNTNESS_PER_WEAR * wear_doubt)
    for name, factor in zip(("force_scale", "torque_scale"), fit.site, strict=True):
        value = getattr(base.cutting, name) * factor
        parameters[f"cutting.{name}"] = Estimate(value, doubt * value)
    return parameters


def _noises(base: Scenario, track: Track, friction_kn: float) -> dict[str, Estimate]:
    """Each sensor's noise, from second differences, which a ramp or a change of rock hardly touches."""
    blocks, noises = track.blocks(max(track.rows_in(120), 8)), {}
    for channel, name in enumerate(f"{name.split('_')[0]}_noise" for name in CHANNELS[:STROKE]):
        estimate = Estimate(getattr(base.sensors, name), None, "rows are too few or too far apart to show noise")
        if track.dense and track.step_s and len(blocks) >= 10:
            values = track.samples[blocks, channel] - friction_kn * (channel == FORCE)
            variances = np.mean(np.diff(values, 2) ** 2, axis=1) / 6 / np.mean(values, axis=1) ** 2
            # The median of a chi-squared variable lies below its mean. Second differences have half the freedom.
            variance = np.median(variances) / (1 - 4 / (9 * (blocks.shape[1] - 2))) ** 3
            noise = min(math.sqrt(variance * track.step_s / _ROW_S), 0.3)
            # The slower the rows, the more of the rig's own changes pass for noise.
            estimate = Estimate(noise, noise * math.hypot(1.5 / math.sqrt(blocks.size), 0.02 + 0.015 * track.step_s))
        noises[f"sensors.{name}"] = estimate
    return noises
