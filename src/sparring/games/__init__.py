"""The built-in games: one folder each, whose `FAMILY` says how to make them."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sparring.core.errors import choose, unknown
from sparring.core.protocols import Game


@dataclass(frozen=True)
class Family:
    summary: str
    names: tuple[str, ...]
    """What users type, such as `pursuit` or `battle/3m`."""
    options: type
    """The frozen dataclass of the `game.*` settings."""
    make: Callable[[str, Any], Game]
    """Builds a game from one of `names` and the options."""
    adopt: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Rewrites the tables of a config file that was written for another platform as ours."""


def families() -> list[Family]:
    return [_load(folder) for folder in _folders()]


def find(name: str) -> tuple[str, Family]:
    """A built-in game's name as it is listed, and its family."""
    folder = name.partition("/")[0].lower()
    if folder not in _folders():
        raise unknown("game", name, [known for family in families() for known in family.names])
    family = _load(folder)
    return choose("game", name, family.names), family


def _folders() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]


def _load(folder: str) -> Family:
    return importlib.import_module(f"{__name__}.{folder}").FAMILY
