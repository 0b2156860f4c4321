"""The `game.*` settings of battle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    map: str = "3m"
    """What the plain name `battle` plays: a built-in map, or the path of a `.toml` file."""
