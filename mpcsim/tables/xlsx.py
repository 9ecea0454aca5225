"""Cells of an xlsx sheet that fastexcel reads as empty, though the user sees something in them."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree


def hidden_cells(path: Path, sheet: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of failed formulas, and of the rows that a number is merged over.

    Columns count from the first one in use, as fastexcel's do.
    """
    with zipfile.ZipFile(path) as book:
        sheets = ElementTree.fromstring(book.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        link = next(v for each in sheets if each.get("name") == sheet for k, v in each.items() if k.endswith("}id"))
        links = ElementTree.fromstring(book.read("xl/_rels/workbook.xml.rels"))
        part = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        tree = ElementTree.fromstring(book.read(part[1:] if part.startswith("/") else f"xl/{part}"))
    used = {cell.attrib["r"]: cell for cell in tree.iterfind(".//{*}c[@r]") if len(cell)}
    merged = dict(each.attrib["ref"].partition(":")[::2] for each in tree.iterfind(".//{*}mergeCell"))
    first = min((_place(address)[1] for address in used), default=0)
    for address, cell in used.items():
        (row, column), value, kind = _place(address), cell.findtext("{*}v"), cell.get("t", "n")
        if kind == "e" or (cell.find("{*}f") is not None and not value and kind != "str"):
            yield row, column - first, value or "a formula that was never calculated"
        elif kind == "n" and value and merged.get(address):
            yield from ((below, column - first, value) for below in range(row + 1, _place(merged[address])[0] + 1))


def _place(address: str) -> tuple[int, int]:
    letters, digits, _ = re.split(r"(\d+)", address)
    return int(digits) - 1, reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0)
