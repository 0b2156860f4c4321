"""The version of the formats of everything that sparring stores."""

from pathlib import Path
from typing import Any

from sparring.core.errors import SparringError

FORMAT = 1
"""Raise it with any change that an older sparring would misread. See docs/formats.md."""


def check_format(file: Path | str, stated: Any) -> None:
    """Comes before any other check, since a newer file may fail those too, and less clearly."""
    if str(stated) == str(FORMAT):
        return
    newer = str(stated).isdecimal() and float(stated) > FORMAT
    raise SparringError(
        f"{file} has format version {stated}, and this sparring reads version {FORMAT}."
        + (" A newer sparring wrote it: upgrade sparring." if newer else "")
    )
