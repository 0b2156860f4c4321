"""Keyword arguments as a layer of settings, and the files that they name."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TextIO

from sparring.core.errors import SparringError
from sparring.runs import tables
from sparring.runs.tables import Table

PlayerName = str | os.PathLike[str]


def given(**sections: dict[str, Any]) -> Table:
    """The tables, without the arguments that were left out."""
    return {
        name: {key: value for key, value in table.items() if value is not None}
        for name, table in sections.items()
    }


def eval_wishes(overrides: tables.Overrides, **settings: Any) -> Table:
    """The overrides, under the keyword arguments that are `eval.*` settings."""
    return tables.merge(tables.nest(overrides), given(eval=settings))


def named(player: PlayerName | None) -> str | None:
    """A player given as a name, a path or a `Run`, as a name."""
    return None if player is None else os.fspath(player)


@contextlib.contextmanager
def plain_file_errors() -> Iterator[None]:
    """A full disk or a folder that cannot be written is the user's to put right."""
    try:
        yield
    except OSError as error:
        raise SparringError(f"A file could not be read or written: {error}") from error


def new_file(out: str | Path | None) -> Path | None:
    """The path for a result, which is refused before any work if it is taken."""
    file = Path(out).expanduser() if out else None
    if file and file.exists():
        raise SparringError(f"{file} exists. Remove it, or choose another --out.")
    return file


def write_new(file: Path | None, write: Callable[[TextIO], None]) -> None:
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", newline="") as stream:
            write(stream)
