"""A borehole table, as an engineer types it, to one plain record for each layer."""

from collections.abc import Sequence
from pathlib import Path

from mpcsim.errors import InputError
from mpcsim.tables import Column, read_table

MAX_BYTES = 20 * 10**6

_COLUMNS = (
    Column("from_m", "m", ("depth from", "from depth", "top", "top depth", "depth top", "start depth"), required=True),
    Column(
        "to_m",
        "m",
        ("depth to", "to depth", "bottom", "base", "bottom depth", "depth bottom", "base depth", "end depth"),
        required=True,
    ),
    Column("rock", None, ("rock type", "rock name", "lithology", "litho"), required=True),
    Column("like", None, ("preset",)),
    Column(
        "ucs_mpa",
        "MPa",
        (
            "uniaxial compressive strength",
            "unconfined compressive strength",
            "compressive strength",
            "sigma c",
            "σc",
            "σci",
        ),
    ),
    Column(
        "bts_mpa",
        "MPa",
        ("brazilian tensile strength", "brazilian strength", "brazilian", "tensile strength", "sigma t", "σt"),
    ),
    Column(
        "e_gpa",
        "GPa",
        ("young's modulus", "young modulus", "elastic modulus", "modulus of elasticity", "e modulus", "modulus"),
    ),
    Column("shore", "", ("shore hardness", "shore scleroscope hardness", "sh", "ssh")),
    Column("rqd", "%", ("rock quality designation",)),
    Column("cai", "", ("cerchar", "cerchar abrasivity", "cerchar abrasivity index", "abrasivity")),
    Column("specific_energy_kwh_m3", "kWh/m3", ("se",)),
    Column("speed_rpm", "rpm", ("rpm", "rotation speed", "rotational speed")),
    Column("strength_ratio", ""),
)


def read_geology_rows(path: Path, maps: Sequence[str | Path] = ()) -> list[tuple[int, dict[str, float | str]]]:
    """For each layer, its row number in the file and its non-empty cells, in the product's names and units.

    `maps` are `name=COLUMN[:UNIT]` and `option=VALUE` texts, or TOML files of them. A bad cell is an error.
    """
    table = read_table(Path(path), _COLUMNS, maps, strict=True, max_bytes=MAX_BYTES)
    rqd = table.frame.get_column("rqd", default=None)
    # A spreadsheet stores the 85% that it shows as 0.85.
    if rqd is not None and "rqd" not in table.unit_mapped and (rqd.max() == 1 or rqd.is_between(0, 1, "none").any()):
        header = table.headers["rqd"][0]
        raise InputError(
            f"{path}, column {header!r}: an RQD of 1 or less may be a fraction. "
            f"Write them from 0 to 100, or map rqd={header}:fraction or rqd={header}:%."
        )
    return [
        (cells.pop("row"), {name: value for name, value in cells.items() if value is not None})
        for cells in table.frame.iter_rows(named=True)
    ]
