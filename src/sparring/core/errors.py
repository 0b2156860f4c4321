"""The errors that users are meant to read."""

import difflib
from collections.abc import Iterable


class SparringError(Exception):
    """Something the user can put right. The command line shows the message and exits 2."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SparringError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    if nearest:
        return SparringError(f"Unknown {kind} {name!r}. Did you mean {choices[nearest[0]]!r}?")
    listed = f"Choose from: {', '.join(choices.values())}." if choices else "There are none."
    return SparringError(f"Unknown {kind} {name!r}. {listed}")


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    known = list(known)
    if name in known:
        return name
    for choice in known:
        if choice.lower() == name.lower():
            return choice
    raise unknown(kind, name, known)
