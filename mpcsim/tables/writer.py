"""The product's CSV output."""

from pathlib import Path

import polars as pl

from mpcsim.storage import atomic

_FORMULA = r"^([\t\r]|\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}])"


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Write UTF-8 CSV atomically. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    texts = pl.selectors.string(include_categorical=True) | pl.selectors.enum()
    safe = frame.with_columns(texts.cast(pl.String).str.replace(_FORMULA, "'$1"))
    names = pl.Series(frame.columns, dtype=pl.String).str.replace(_FORMULA, "'$1")
    safe.columns = names.to_list()
    # Unquoted, text after a semicolon or a tab starts a new cell in spreadsheets that split on those.
    splits = any(text.str.contains("[;\t]").any() for text in (names, *safe.select(texts)))
    with atomic(path) as draft:
        safe.write_csv(draft, quote_style="non_numeric" if splits else "necessary")
