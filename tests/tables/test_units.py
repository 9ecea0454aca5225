import pytest
from scipy import constants

from mpcsim.tables.units import factor, split_header


@pytest.mark.parametrize(
    ("unit", "target", "expected"),
    [
        ("k-lbs", "kN", constants.pound_force),
        ("t", "kN", constants.g),
        ("KN.M", "kN·m", 1),
        ("ft-lbf", "kN·m", constants.foot * constants.pound_force / 1e3),
        ("mm/min", "m/h", constants.milli * constants.hour / constants.minute),
        ("in/min", "m/h", constants.inch * 60),
        ("ft/hr", "m/h", constants.foot),
        ("psi", "MPa", constants.psi / 1e6),
        ("MPa", "GPa", 1e-3),
        ("MJ/m³", "kWh/m3", 1e6 / (1e3 * constants.hour)),
        ("rad/s", "rpm", 30 / constants.pi),
        ("in²", "m2", constants.inch**2),
    ],
)
def test_factors_agree_with_scipy(unit, target, expected):
    assert factor(unit, target) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("header", "target", "expected"),
    [
        ("UCS [MPa]", "MPa", ("UCS", "MPa")),
        ("UCS (psi) (dry)", "MPa", ("UCS  (dry)", "psi")),
        ("rate_mm_min", "m/h", ("rate", "mm_min")),
        ("Depth, ft", "m", ("Depth", "ft")),
        ("RQD%", "%", ("RQD", "%")),
        ("Total T", "kN·m", ("Total T", "")),
    ],
)
def test_headers_split_into_name_and_unit(header, target, expected):
    assert split_header(header, target) == expected
