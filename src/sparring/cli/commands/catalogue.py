"""`list`."""

import sparring
from sparring.cli import display


def catalogue(*, json: bool = False) -> None:
    """List the games, their scripts, and the algorithms.

    Args:
        json: Print the result as one JSON object.
    """
    with display.output(json) as show:
        show(sparring.list(), display.catalogue)
