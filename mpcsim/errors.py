"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message is one line that says where, what, and the way out."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """The way out of an unknown name: its nearest match, or else the choices."""
    choices = sorted(known)
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(choices)}."
