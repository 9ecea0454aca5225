"""Find the header, and in it each wanted column and its unit."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import zip_longest

from mpcsim.errors import InputError
from mpcsim.tables.grid import Grid
from mpcsim.tables.mapping import Column, Mapping
from mpcsim.tables.source import Source, make_source
from mpcsim.tables.units import factor, is_unit, key, split_header


@dataclass(frozen=True)
class Layout:
    """Where the data start, and where each wanted column is."""

    grid: Grid
    skip: int
    header: list[str]
    sources: list[Source]
    notes: list[str]


def find_layout(where: str, grids: list[Grid], columns: Sequence[Column], mapping: Mapping, strict: bool) -> Layout:
    """Match the wanted columns to the file's. When `strict`, doubt about an optional column is an error too."""
    grid, row = _header_row(where, grids, columns, mapping)
    header = [" ".join(cell.split()) for cell in grid.head[row]]
    header = _named_from_above(grid.head[row - 1], header, columns, mapping) if row else header
    where = f"{where}, row {row + 1}"
    found = _match(header, columns, mapping)
    notes = []
    for column in columns:
        names = [header[index] for index, _ in found[column]]
        mapped = column.name in mapping.sources
        for text in mapping.sources.get(column.name, []):
            if not _named(text, header, column):
                raise InputError(f"{where}: no column {text!r}. {_nearest(text, header)}")
        if len(names) > 1 and not (column.many and (mapped or column.unit != "s" or _date_and_clock(names))):
            doubt = f"{_listed(names)} could each be {column.plain_name}"
            way_out = f"Map {column.plain_name}=COLUMN once, by its name or its number (#{found[column][0][0] + 1})."
            if strict or mapped or column.required:
                raise InputError(f"{where}: {doubt}. {way_out}")
            notes.append(f"{doubt}, so none was read. {way_out}")
            found[column] = []
    notes += _check_absent(where, header, found, mapping, strict)
    unit_row, skip = _unit_row(grid.head, row, found)
    unit_row = (_group_units(grid.head[row - 1], header, found) if row else {}) | unit_row
    sources = [
        make_source(where, column, index, header[index], given, unit_row.get(index, ""), strict)
        for column in columns
        for index, given in found[column]
    ]
    if strict:
        _check_lengths(where, grid.head[: skip + 1], sources)
    return Layout(grid, skip, header, sources, notes)


Found = dict[Column, list[tuple[int, str]]]  # For each wanted column: indices, with the unit that the map gives.


def _header_row(where: str, grids: list[Grid], columns: Sequence[Column], mapping: Mapping) -> tuple[Grid, int]:
    """The first row that names the most wanted columns, or else the one with the most words."""
    chosen = mapping.option("header")
    scored = []
    for grid in grids:
        for row, cells in enumerate(grid.head[:100]):
            words = [cell if len(cell) < 200 and re.search(r"(?<!\d)[^\W\d_]", cell) else "" for cell in cells]
            if (any(cells) and row + 1 == int(chosen)) if chosen else any(words):
                named = sum(bool(hits) for hits in _match(words, columns, mapping).values())
                scored.append((named, sum(map(bool, words)), -row, grid))
    if not scored:
        raise InputError(
            f"{where}: no header in {f'row {chosen}' if chosen else 'the first 100 rows'}. Name the columns."
        )
    named, _, row, grid = max(scored, key=lambda score: score[:3])
    needed = sum(column.required for column in columns)
    sheets = dict.fromkeys(other.sheet for count, _, _, other in scored if other.sheet and count >= max(needed, 1))
    if len(sheets) > 1:
        raise InputError(f"{where}: sheets {_listed(list(sheets))} each hold such a table. Map sheet=NAME.")
    return grid, min(-at for count, _, at, other in scored if other is grid and count == named) if named else -row


def _named_from_above(above: list[str], header: list[str], columns: Sequence[Column], mapping: Mapping) -> list[str]:
    """In a header of two rows, a wanted column's name may stand over its unit, or over nothing."""
    joined = [
        " ".join([*over.split(), *[f"({cell})"] * bool(cell)]) if over.strip() and (not cell or is_unit(cell)) else cell
        for over, cell in zip_longest(above, header, fillvalue="")
    ]
    before, after = _match(header, columns, mapping), _match(joined, columns, mapping)
    gained = {index for column in columns if not before[column] for index, _ in after[column]}
    padded = [*header, *[""] * (max(gained, default=-1) + 1 - len(header))]
    return [joined[index] if index in gained else cell for index, cell in enumerate(padded)]


def _check_lengths(where: str, top_rows: list[list[str]], sources: list[Source]) -> None:
    """Metres are assumed for a length without a unit, unless the file speaks of feet or has lengths in another unit."""
    lengths = [source for source in sources if source.column.unit == "m"]
    feet = any(re.search(r"(?i)\b(ft|feet)\b", cell) for cells in top_rows for cell in cells)
    other = next((source.unit for source in lengths if source.scale != 1), "ft" * feet)
    if other and (bare := [source for source in lengths if not source.unit]):
        maps = " and ".join(f"{source.column.plain_name}={source.header}:{other}" for source in bare)
        raise InputError(f"{where}: {bare[0].header!r} has no unit, and the file mentions {other}. Map {maps}, or :m.")


def _match(header: list[str], columns: Sequence[Column], mapping: Mapping) -> Found:
    found = {
        column: [hit for text in mapping.sources.get(column.name, []) for hit in _named(text, header, column)]
        for column in columns
    }
    taken = {index for hits in found.values() for index, _ in hits} | _ignored(header, mapping)
    free = [(index, cell) for index, cell in enumerate(header) if cell and index not in taken]
    for column in columns:
        if column.name not in mapping.sources:
            names = {key(name) for name in (column.name, column.plain_name, *column.aliases)}
            for index, cell in free:
                name = key(split_header(cell, column.unit or "")[0])
                if name in names or key(cell) in names or (column.many and name.rstrip("0123456789") in names):
                    found[column].append((index, ""))
    return found


def _named(text: str, header: list[str], column: Column | None = None) -> list[tuple[int, str]]:
    """The columns that `COLUMN[:UNIT]` names: exactly, by number, loosely, without the unit, or as a glob."""
    target = (column and column.unit) or ""
    for name, unit in ((text, ""), text.rpartition(":")[::2]):
        name = " ".join(name.split())
        glob = name.casefold().replace("[", "[[]")
        cells = list(enumerate(header))
        if re.fullmatch(r"#\d+", name) and 0 < int(name[1:]) <= len(header):
            return [(int(name[1:]) - 1, unit.strip())]
        hits = [index for index, cell in cells if name and cell == name]
        if not hits and ("*" in name or "?" in name):
            hits = [index for index, cell in cells if cell and fnmatchcase(cell.casefold(), glob)]
        elif not hits and key(name) and (unit or ":" not in name):
            hits = [index for index, cell in cells if key(cell) == key(name)]
            hits = hits or [index for index, cell in cells if key(split_header(cell, target)[0]) == key(name)]
        if hits:
            return [(index, unit.strip()) for index in hits]
    return []


def _ignored(header: list[str], mapping: Mapping) -> set[int]:
    return {index for text in mapping.options.get("ignore", []) for index, _ in _named(text, header)}


def _date_and_clock(names: list[str]) -> bool:
    return sorted(key(split_header(name, "")[0]) for name in names) == ["date", "time"]


def _check_absent(where: str, header: list[str], found: Found, mapping: Mapping, strict: bool) -> list[str]:
    """Refuse a missing required column. A header that nearly names an optional one is an error only if `strict`."""
    taken = {index for hits in found.values() for index, _ in hits} | _ignored(header, mapping)
    spare, notes = [cell for index, cell in enumerate(header) if cell and index not in taken], []
    for column in (column for column, hits in found.items() if not hits):
        name, cell = column.plain_name, next((cell for cell in spare if _resembles(cell, column)), None)
        if cell is not None and (strict or column.required):
            other = "" if column.required else f", or ignore={cell}"
            raise InputError(f"{where}: is {cell!r} the {column.name} column? Rename it, or map {name}={cell}{other}.")
        if column.required:
            raise InputError(
                f"{where}: no {column.name} column among {_listed(header)}. Add one, or map {name}=COLUMN."
            )
        if cell is not None:
            notes.append(f"{cell!r} was not read. If it is the {name}, map {name}={cell}.")
    return notes


def _resembles(cell: str, column: Column) -> bool:
    name, unit = split_header(cell, column.unit or "")
    words = {key(word) for word in re.split(r"[\W_]+", name)}
    fits = factor(unit, column.unit or "")
    for known in map(key, (column.name, column.plain_name, *column.aliases)):
        if len(known) > 2 and (known in words or (len(known) > 6 and known in key(name))):
            return True
        # With a fitting unit beside it, one shared word or one wrong letter in three is enough.
        if any(len(word) > 5 and word in known for word in words) and (fits or (len(words) == 1 and not unit)):
            return True
        cutoff = 0.65 if fits else 0.78
        if sorted(known) == sorted(key(name)) or difflib.get_close_matches(known, [key(name), key(cell)], 1, cutoff):
            return True
    return False


def _unit_row(head: list[list[str]], row: int, found: Found) -> tuple[dict[int, str], int]:
    """The units below the header, if there are any, and the number of rows above the data."""
    below = next((at for at in range(row + 1, len(head)) if "".join(head[at]).strip()), None)
    if below is not None:
        numeric = {index for column, hits in found.items() for index, _ in hits if column.unit is not None}
        cells = {index: cell.strip() for index, cell in enumerate(head[below]) if index in numeric}
        has_number = any(re.match(r"[-+.,]?\d", cell) and not is_unit(cell) for cell in cells.values())
        if not has_number and any(is_unit(cell) or cell[:1] in ("(", "[") for cell in cells.values()):
            return {index: cell.strip("()[] ") for index, cell in cells.items() if key(cell)}, below + 1
    return {}, row + 1


def _group_units(above: list[str], header: list[str], found: Found) -> dict[int, str]:
    """Units that only the row above states, as in "Depth (ft)" merged over "From" and "To"."""
    above = [*above, *[""] * len(header)]
    units = {}
    for column, hits in found.items():
        target = column.unit or ""
        for index, _ in hits:
            cell = above[index] or (above[index - 1] if target == "m" else "")
            unit = cell if is_unit(cell) else split_header(cell, target)[1] if cell.endswith((")", "]")) else ""
            if factor(unit, target) and not split_header(header[index], target)[1]:
                units[index] = unit
    return units


def _nearest(name: str, header: list[str]) -> str:
    nearest = difflib.get_close_matches(name, header, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"The columns are {_listed(header)}."


def _listed(names: list[str]) -> str:
    named = [repr(name[:40]) for name in names if name]
    return ", ".join(named[:12]) + (f" and {len(named) - 12} more" if len(named) > 12 else "")
