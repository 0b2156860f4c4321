"""Keyword arguments as a layer of settings."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from sparring.core.errors import SparringError
from sparring.runs.tables import Table


def given(**sections: dict[str, Any]) -> Table:
    """The tables, without the arguments that were left out."""
    return {
        name: {key: value for key, value in table.items() if value is not None}
        for name, table in sections.items()
    }


def named(player: Any) -> str | None:
    """A player given as a name, a path or a `Run`, as a name."""
    return None if player is None else os.fspath(player)


@contextlib.contextmanager
def plain_file_errors() -> Iterator[None]:
    """A full disk or a folder that cannot be written is the user's to put right."""
    try:
        yield
    except OSError as error:
        raise SparringError(f"A file could not be read or written: {error}") from error
