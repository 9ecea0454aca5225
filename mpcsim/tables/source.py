"""A column of the file, and the unit that its numbers are in."""

import re
from dataclasses import dataclass

from mpcsim.errors import InputError
from mpcsim.tables.mapping import Column
from mpcsim.tables.units import choices, factor, is_unit, key, split_header

_UNIT_TIMES = re.compile(r"(?P<unit>[^*]*?)\s*(?:\*\s*(?P<times>-?\d*\.?\d+(?:[eE][+-]?\d+)?)\s*(?P<area>.*))?")


@dataclass(frozen=True)
class Source:
    """A column of the file, and what turns its numbers into the product's unit."""

    column: Column
    index: int
    header: str
    unit: str = ""  # Empty when neither the map nor the file states one.
    scale: float = 1.0
    relative: bool = False  # A pressure that stands for a torque, with no factor to convert it.
    unit_mapped: bool = False


def make_source(where: str, column: Column, index: int, header: str, given: str, below: str, strict: bool) -> Source:
    """Settle a column's unit: the map's, else the file's, else none."""
    target = column.unit
    if target is None:
        return Source(column, index, header)
    where = f"{where}, column {header!r}"
    way_out = f"map {column.plain_name}={header or f'#{index + 1}'}:"
    parts = _UNIT_TIMES.fullmatch(given)
    if not parts or float(parts["times"] or 1) == 0:
        raise InputError(f"{where}: {given!r} is no unit. Write it as kN, kN*2 or bar*0.12m2.")
    above = split_header(header, target)[1]
    if not parts["unit"] and is_unit(above) and is_unit(below) and factor(above, target) != factor(below, target):
        raise InputError(
            f"{where}: the header says {above} and the row below says {below}. To settle it, {way_out}UNIT."
        )
    unit = parts["unit"] or (above if is_unit(above) or not below else below)
    times, area = float(parts["times"] or 1), factor(parts["area"] or "", "m2")
    pressure_mpa = factor(unit, "MPa")
    if pressure_mpa and target == "kN":
        if not area:
            raise InputError(f"{where} is a pressure. Give the cylinders' total area: {way_out}{unit}*0.12m2.")
        return Source(column, index, header, unit, 1e3 * pressure_mpa * times * area)
    if parts["area"]:
        raise InputError(f"{where}: {given!r} is no unit of {column.plain_name}. Only a force takes an area.")
    if pressure_mpa and target == "kN·m":
        return Source(column, index, header, unit, times, relative=not parts["times"])
    if scale := factor(unit, target):
        return Source(column, index, header, unit, scale * times, unit_mapped=bool(given))
    # Brackets also hold remarks, such as ROP(1 ft) or Shore (C-2). Only a strict read refuses those.
    is_other = (is_unit(unit) and not unit[0].isdigit()) or key(unit) in ("ton", "tons")  # metric, short or long?
    if parts["unit"] or (unit and target and (strict or is_other)):
        other = "" if column.required else f", or ignore={header}"
        raise InputError(
            f"{where}: {unit!r} is no unit of {column.plain_name}. Use {choices(target)}: {way_out}UNIT{other}."
        )
    return Source(column, index, header, target if parts["times"] else "", times)
