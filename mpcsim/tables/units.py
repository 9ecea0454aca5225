"""Units, and the ways in which headers spell them."""

import re
import unicodedata
from functools import lru_cache

_FT_M = 0.3048
_LBF_KN = 4.4482216152605e-3
_TONNE_KN = 9.80665
_PSI_MPA = 6.894757293168e-3

# For each of the product's units: the spellings of others, and what one of them is worth.
_SPELLINGS: dict[str, dict[str, float]] = {
    "kN": {
        "kN": 1,
        "N": 1e-3,
        "daN": 1e-2,
        "kdaN": 10,
        "MN": 1e3,
        "t tf tonne tonnes": _TONNE_KN,
        "kgf kg": _TONNE_KN / 1e3,
        "klbf klb klbs kip kips": 1e3 * _LBF_KN,
        "lbf lb lbs": _LBF_KN,
    },
    "kN·m": {
        "kN·m": 1,
        "N·m": 1e-3,
        "daN·m": 1e-2,
        "MN·m": 1e3,
        "t·m tf·m": _TONNE_KN,
        "ft·lbf ft·lb ft·lbs lbf·ft lb·ft": _FT_M * _LBF_KN,
        "kft·lbf kft·lb kft·lbs klbf·ft klb·ft kip·ft ft·kip ft·kips": 1e3 * _FT_M * _LBF_KN,
    },
    "m/h": {
        "m/h m/hr": 1,
        "mm/min": 0.06,
        "cm/min": 0.6,
        "m/min": 60,
        "mm/s": 3.6,
        "m/s": 3600,
        "mm/h mm/hr": 1e-3,
        "cm/h cm/hr": 1e-2,
        "ft/h ft/hr fph": _FT_M,
        "ft/min": 60 * _FT_M,
        "in/min": 5 * _FT_M,
        "in/h in/hr": _FT_M / 12,
    },
    "rpm": {"rpm r/min rev/min 1/min min-1 U/min tr/min": 1, "rev/s r/s rps Hz": 60, "rad/s": 9.549296585513721},
    "m": {"m metre metres meter meters": 1, "mm": 1e-3, "cm": 1e-2, "km": 1e3, "ft feet": _FT_M, "in inch": _FT_M / 12},
    "s": {"s sec seconds": 1, "ms": 1e-3, "min minutes": 60, "h hr hours": 3600, "d days serial": 86400},
    "A": {"A amp amps": 1, "kA": 1e3},
    "MPa": {"MPa N/mm2 MN/m2": 1, "bar": 0.1, "psi": _PSI_MPA, "ksi": 1e3 * _PSI_MPA, "kPa": 1e-3, "GPa kN/mm2": 1e3},
    "kWh/m3": {"kWh/m3": 1, "MJ/m3 MPa": 1 / 3.6},
    "%": {"% pct percent": 1, "fraction": 100},
    "m2": {"m2": 1, "cm2": 1e-4, "mm2": 1e-6, "in2": (_FT_M / 12) ** 2},
    "mm/rev": {"mm/rev mm/r mm/rot": 1},
    "": {},
}
_SPELLINGS["MPa"] |= {"Pa": 1e-6, "kgf/cm2 kg/cm2": _TONNE_KN / 100, "Mpsi": 1e6 * _PSI_MPA}
_SPELLINGS["GPa"] = {spellings: worth / 1e3 for spellings, worth in _SPELLINGS["MPa"].items()}


@lru_cache(maxsize=4096)
def key(text: str) -> str:
    """A name or a unit without its letter case, spaces and punctuation."""
    return re.sub(r"[^\w%]|_", "", unicodedata.normalize("NFKC", text).casefold())


_WORTH = {
    target: {key(spelling): worth for spellings, worth in table.items() for spelling in spellings.split()}
    for target, table in _SPELLINGS.items()
}


def factor(unit: str, target: str) -> float | None:
    """What one `unit` is worth in the product's unit `target`; None if it measures something else."""
    return _WORTH[target].get(key(unit))


def is_unit(text: str) -> bool:
    """Whether the text is a unit of anything."""
    return any(key(text) in table for table in _WORTH.values())


def choices(target: str) -> str:
    """The units that convert to `target`, for a message."""
    return ", ".join(spellings.split()[0] for spellings in _SPELLINGS[target]) or "no unit"


def split_header(header: str, target: str) -> tuple[str, str]:
    """The name and the unit in `UCS [MPa]`, `UCS, MPa` or `ucs_mpa`. Outside brackets only a fitting unit counts."""
    header = unicodedata.normalize("NFKC", header).strip()
    brackets = list(re.finditer(r"[(\[]([^()\[\]]*)[)\]]", header))
    bracket = next((each for each in brackets if is_unit(each[1])), brackets[-1] if brackets else None)
    if bracket is None:
        return _split_suffix(header, target)
    rest = (header[: bracket.start()] + header[bracket.end() :]).strip()
    name, unit = (rest, "") if is_unit(bracket[1]) else _split_suffix(rest, target)
    return name, unit or (bracket[1].strip() if key(bracket[1]) else "")


def _split_suffix(header: str, target: str) -> tuple[str, str]:
    for gap in re.finditer(r"[\s_,/.-]+|(?=%)|(?<=[a-z])(?=[A-Z])", header):
        unit = header[gap.end() :]
        if factor(unit, target) or (target in ("kN", "kN·m") and factor(unit, "MPa")):
            return header[: gap.start()], unit
    return header, header if target == "rpm" and key(header) == "rpm" else ""
