"""The tables of a scenario file. Every default is assumed, unless its line says otherwise."""

from typing import Self

from pydantic import Field, model_validator

from mpcsim.settings import Settings


class Raise(Settings):
    diameter_m: float = Field(2.6, ge=0.6, le=15)
    """Reamed diameter."""
    pilot_m: float = Field(0.311, ge=0, le=15)
    """Pilot hole diameter."""
    dip_deg: float = Field(90, ge=0, le=90)
    """90 is vertical. The string weighs on the rig by the sine of this."""

    @model_validator(mode="after")
    def _pilot_fits(self) -> Self:
        if self.pilot_m >= 0.9 * self.diameter_m:
            raise ValueError(
                f"a pilot hole of {self.pilot_m:g} m leaves nothing for a head of {self.diameter_m:g} m to ream. "
                "Lower pilot_m or raise diameter_m; both are in metres."
            )
        return self


class Rig(Settings):
    torque_limit_knm: float = Field(225, ge=1, le=1e5)
    """Continuous torque."""
    power_limit_kw: float = Field(200, ge=1, le=1e5)
    """Continuous power at the string."""
    pull_limit_kn: float = Field(4160, ge=10, le=1e6)
    """Gross pull. A relief valve holds it."""
    speed_limit_rpm: float = Field(8, ge=1, le=60)
    """Top speed."""
    cylinder_area_m2: float = Field(0.13, ge=1e-3, le=100)
    """Turns pull into bar."""
    pull_factor: float = Field(1, ge=1, le=3)
    """k of Eq. 20."""
    friction_kn: float = Field(0, ge=0, le=1e6)
    """Drag that the pull overcomes, such as a shield's."""
    speed_lag_s: float = Field(4, ge=0.1, le=120)
    """Time constant of the rotation drive."""
    force_lag_s: float = Field(10, ge=0.1, le=120)
    """Time constant of the feed."""
    speed_ramp_rpm_s: float = Field(0.5, ge=0.01, le=100)
    """Fastest change of speed."""
    force_ramp_kn_s: float = Field(40, ge=1, le=1e5)
    """Fastest change of force."""
    stall_ratio: float = Field(1.1, ge=1, le=2)
    """The drive trips when its filtered torque or power passes this share of the limit."""
    stall_lag_s: float = Field(15, ge=1, le=120)
    """Time constant of that filter."""
    stall_min: float = Field(15, ge=1, le=600)
    """Time to restart after a stall."""
    motors: int = Field(2, ge=1, le=32)
    """Drive motors, each with a current sensor."""
    rated_current_a: float = Field(180, gt=0, le=1e4)
    """One motor's current at the torque limit."""
    idle_current_share: float = Field(0.25, ge=0, lt=1)
    """Its share at no torque."""
    efficiency: float = Field(0.85, ge=0.1, le=1)
    """From the supply to the string."""
    idle_power_kw: float = Field(15, ge=0, le=1e4)
    """Pumps and cooling, whenever the rig is on site."""


class Head(Settings):
    cutters: int | None = Field(None, ge=4, le=200)
    """By default 14 for each 2.6 m of diameter."""
    head_mass_t: float = Field(9.5, ge=0.1, le=2000)
    """Reamer and stem."""
    cutter_limit_kn: float = Field(250, ge=10, le=2000)
    """Rated load of one cutter."""


class String(Settings):
    rod_length_m: float = Field(1.5, ge=0.3, le=20)
    """Advance between two rod changes."""
    rod_change_min: float = Field(10, ge=0, le=600)
    """Time to take out a rod."""
    rod_outer_mm: float = Field(286, ge=50, le=5000)
    """Outer diameter."""
    rod_inner_mm: float = Field(138, ge=0, le=5000)
    """Bore."""
    rod_mass_kg_m: float = Field(387, ge=0, le=1e4)
    """Mass per metre."""
    stress_limit_mpa: float = Field(110, ge=10, le=2000)
    """Allowed von Mises stress in the rod's body; the threads see several times as much."""
    break_ratio: float = Field(1.8, ge=1.2, le=10)
    """A rod breaks at this multiple of the allowed stress."""
    shear_modulus_gpa: float = Field(80, ge=10, le=200)
    """Steel's."""
    damping_ratio: float = Field(0.2, ge=0.01, le=1)
    """Of the string's first torsional mode."""
    standoff_m: float = Field(3, ge=0.5, le=100)
    """String between the drive and the collar."""
    fixed_length: bool = False
    """True where the drive follows the head, as in a TBM: the string is then `standoff_m` long."""

    @model_validator(mode="after")
    def _has_wall(self) -> Self:
        if self.rod_inner_mm >= self.rod_outer_mm:
            raise ValueError("the rod has no wall. Make rod_inner_mm less than rod_outer_mm.")
        return self


class Cutting(Settings):
    exponent: float = Field(3, ge=0.5, le=5)
    """Penetration grows with force to this power: 3 in the CSM disc model, 1 in Gehring's."""
    max_penetration_mm: float = Field(15, ge=2, le=100)
    """The insert height, where penetration saturates."""
    blunting: float = Field(0.3, ge=0, le=2)
    """Extra force that spent cutters need."""
    rolling_share: float = Field(0.8, ge=0, le=1)
    """Share of the torque that grows with the root of penetration."""
    weakening: float = Field(0.2, ge=0, le=1)
    """Extra torque at a standstill."""
    weakening_rpm: float = Field(0.5, ge=0.05, le=5)
    """Speed over which that fades."""
    force_scale: float = Field(1, ge=0.02, le=50)
    """Site factor on Eq. 19."""
    torque_scale: float = Field(1, ge=0.02, le=50)
    """Site factor on Eq. 18."""


class Wear(Settings):
    abrasion_km: float = Field(2057, ge=10, le=1e9)
    """Rolling life against abrasion at CAI 1 and 100 kN."""
    fatigue_km: float = Field(150, ge=1, le=1e9)
    """Rolling life of the bearing at 250 kN."""
    heating_m_s: float = Field(0.7, ge=0.1, le=100)
    """Rolling speed that doubles wear."""
    stick_slip_wear: float = Field(1.5, ge=1, le=10)
    """Factor on wear during stick-slip."""
    cutter_scatter: float = Field(0.05, ge=0, le=0.5)
    """Spread of life between cutters."""
    initial_wear: float = Field(0, ge=0, lt=1)
    """Of the outermost cutter: 0 is new, 1 is spent."""
    failed_bluntness: float = Field(3, ge=1, le=20)
    """A failed cutter cuts like one with this much wear."""
    wreck_share: float = Field(0.3, gt=0, le=0.9)
    """The head is lost once more than this share of its cutters has failed."""


class Faults(Settings):
    bounces_per_m: float = Field(0.1, ge=0, le=5)
    """Bit bouncing at RQD 50 and the operating point's force."""
    bounce_amplitude: float = Field(0.25, ge=0, le=0.9)
    """Swing of the force at the bit, three times a revolution."""
    bounce_slip: float = Field(0.5, ge=0, le=1)
    """Share of the advance that is lost while bouncing."""
    jam_per_rev: float = Field(0.03, ge=0.001, le=1)
    """Growth of torque against a wedged block."""
    block_strength: float = Field(0.5, ge=0.01, le=100)
    """Median extra torque that crushes the block."""
    block_scatter: float = Field(0.7, ge=0, le=2)
    """Spread of its logarithm."""
    release_share: float = Field(0.5, ge=0.1, le=1)
    """Below this share of the operating point's force, the block works loose."""
    release_revs: float = Field(1.5, ge=0.1, le=20)
    """Revolutions that takes."""
    stalls_to_break: int = Field(3, ge=1, le=100)
    """Stalls against one block that break a rod."""
    breaks_per_m: float = Field(0.008, ge=0, le=1)
    """Cutters broken by impact, at RQD 50 and the rated cutter load."""


class Ground(Settings):
    variation: float = Field(0.10, ge=0, le=0.4)
    """Spread of the rock inside a layer."""
    correlation_m: float = Field(2, ge=0.1, le=200)
    """Distance over which it varies."""
    survey_error: float = Field(0.15, ge=0, le=0.5)
    """Spread of a layer's mean about the survey."""
    contact_error_m: float = Field(1, ge=0, le=20)
    """Spread of a contact's depth about the survey."""
    contact_width_m: float = Field(0.3, ge=0.01, le=10)
    """Advance over which the head crosses a contact."""
    cai_correlation: float = Field(0.7, ge=0, le=1)
    """How closely abrasivity follows strength."""
    roughness: float = Field(0.02, ge=0, le=0.1)
    """Second-to-second spread of torque in intact rock; three times as much at RQD 50."""


class Sensors(Settings):
    speed_noise: float = Field(0.005, ge=0, le=0.3)
    """Relative error of the speed's 30 s mean. Single samples of each sensor are √30 times as noisy."""
    force_noise: float = Field(0.01, ge=0, le=0.3)
    """Relative error of the force's 30 s mean."""
    torque_noise: float = Field(0.02, ge=0, le=0.3)
    """Relative error of the 30 s means of the torque and of each motor's current."""
    rate_noise: float = Field(0.08, ge=0, le=0.5)
    """Relative error of the advance rate's 30 s mean."""
    bias: float = Field(0.005, ge=0, le=0.2)
    """Spread of each sensor's gain, fixed for a raise."""
    position_step_m: float = Field(0.01, ge=1e-4, le=0.1)
    """Resolution of depth and stroke."""
    dropouts_per_h: float = Field(0.2, ge=0, le=30)
    """Outages of the logger, during which all channels read zero."""
    stuck_per_h: float = Field(0, ge=0, le=30)
    """Outages during which one channel repeats its last value."""
    outage_s: float = Field(20, ge=1, le=600)
    """Mean length of either."""
    spikes_per_h: float = Field(0, ge=0, le=120)
    """Single samples of one channel that read `spike_ratio` times too high."""
    spike_ratio: float = Field(10, ge=1, le=1000)
    """A spike's reading over the true value."""


class Prices(Settings):
    rig_per_h: float = Field(500, ge=1e-3, le=1e12)
    """Rig and crew. Prices are in any one currency."""
    energy_per_kwh: float = Field(0.15, ge=0, le=1e9)
    """Electricity."""
    cutter_set: float = Field(40_000, ge=0, le=1e14)
    """A set is spent when its most worn cutter is."""
    per_stall: float = Field(250, ge=0, le=1e14)
    """Beside the time lost."""
    per_cutter_failure: float = Field(10_000, ge=0, le=1e14)
    """Damage to the saddle and the head."""
    per_wreck: float = Field(200_000, ge=0, le=1e15)
    """Recovering a raise that was given up, beside a trip and a cutter set."""
    trip_h: float = Field(24, ge=0, le=1000)
    """Time to lower the reamer, change cutters and return."""
    trip_h_per_m: float = Field(0.2, ge=0, le=10)
    """More time for each metre already reamed."""


class Truth(Settings):
    """Where the plant differs from what the other tables declare. Only `oracle` and `ideal` are told."""

    exponent: float | None = Field(None, ge=0.5, le=5)
    """Replaces `cutting.exponent`."""
    max_penetration_mm: float | None = Field(None, ge=2, le=100)
    """Replaces `cutting.max_penetration_mm`."""
    rolling_share: float | None = Field(None, ge=0, le=1)
    """Replaces `cutting.rolling_share`."""
    strength_ratio: float = Field(1, ge=0.3, le=3)
    """True strength over surveyed, in every layer."""
    abrasivity_ratio: float = Field(1, ge=0.1, le=10)
    """True CAI over surveyed, in every layer."""
