"""Reading the platform's JSON, with errors that say where it is wrong."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.games.reading import read_text

MAX_BYTES = 32_000_000


def read(source: str | Path) -> Any:
    if (suffix := Path(source).suffix.lower()) != ".json":
        pickled = suffix in (".pickle", ".pkl")
        hint = ". A pickle is never opened: move costs come from basic.json" * pickled
        raise SparringError(f"it is not a .json file{hint}")
    return json.loads(read_text(source, MAX_BYTES))


def entry(table: Any, key: str, place: str, default: Any = None) -> Any:
    if not isinstance(table, Mapping):
        raise SparringError(f"{place} is not an object")
    if (value := table.get(key, default)) is None:
        raise SparringError(f"{place} has no {key}")
    return value


def listed(table: Any, key: str, place: str, default: Any = None) -> list[Any]:
    if not isinstance(value := entry(table, key, place, default), list | tuple):
        raise SparringError(f"{key} of {place} is not a list")
    return list(value)


def whole(table: Any, key: str, place: str, low: int, high: int, default: Any = None) -> int:
    return within(entry(table, key, place, default), f"{key} of {place}", low, high)


def within(value: Any, what: str, low: int, high: int) -> int:
    number = isinstance(value, int | float | np.integer | np.floating)
    if not number or not low <= value <= high or value % 1:
        raise SparringError(
            f"{what} is {value!r:.30}, and must be a whole number from {low:,} to {high:,}"
        )
    return int(value)
