"""What both commands share: their options, Markdown tables, and figure files."""

import argparse
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from mpcsim.errors import InputError
from mpcsim.storage import atomic, free_path


def run(main: Callable[[argparse.Namespace], None], parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scenario", nargs="?", default="layered", help="a preset or a file (default: layered)")
    parser.add_argument("--quick", action="store_true", help="a small sample, to see that it runs")
    parser.add_argument(
        "--figures",
        type=Path,
        default=free_path(Path("results/papers")),
        help="the folder for figures, which replace any of the same name (default: a new one under results/)",
    )
    try:
        main(parser.parse_args())
    except InputError as error:
        sys.exit(str(error))


def print_table(title: str, about: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\nSimulated and model-labelled. {about}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def save(figure: Figure, path: Path) -> None:
    with atomic(path) as draft:
        figure.savefig(draft, dpi=90)
    print(f"Figure: {path}", file=sys.stderr)
