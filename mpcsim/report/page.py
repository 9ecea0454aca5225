"""What the reports share: saving a figure, tables, and filling a template."""

import base64
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import matplotlib as mpl
from matplotlib.figure import Figure

from mpcsim.errors import InputError
from mpcsim.storage import atomic, write_text

FORMATS = ("png", "svg", "pdf")
_DPI = 110
_STYLE: Any = {
    "text.parse_math": False,  # a user's `$` is text
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.labelsize": 9,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
}


class Cell(NamedTuple):
    text: str
    detail: str = ""
    """An interval, shown smaller."""
    tone: str = ""


class Table(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]

    def to_markdown(self) -> str:
        rows = [[f"{cell.text} ({cell.detail})" if cell.detail else cell.text for cell in row] for row in self.rows]
        lines = [[" ".join(text.split()).replace("|", "\\|") for text in row] for row in (self.header, *rows)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def check_formats(formats: Sequence[str]) -> None:
    for name in formats:
        if name not in FORMATS:
            raise InputError(f"Unknown figure format {name!r}. Choose from: {', '.join(FORMATS)}.")


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the page has every name as text
        yield


def save_figure(draw: Callable[[], Figure], stem: Path, formats: Sequence[str], caption: str = "") -> str:
    """Write `stem.png` and the other formats. Returns the PNG as an address that a page can hold."""
    with styled():
        figure = draw()
        if caption:  # a figure travels without its page
            figure.suptitle(caption, x=0.005, ha="left", size=8, color="#57606a")
        for name in dict.fromkeys(("png", *formats)):
            with atomic(stem.with_suffix(f".{name}")) as draft:
                figure.savefig(draft, dpi=_DPI)
    return "data:image/png;base64," + base64.b64encode(stem.with_suffix(".png").read_bytes()).decode()


def write_page(template: str, path: Path, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mpcsim.report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    write_text(path, environment.get_template(template).render(values))
