"""The policies that come with the package. benchmarks/pretrain.py writes them and their index."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.core.errors import choose

PREFIX = "pretrained:"
HOME = Path(__file__).parent
INDEX = HOME / "index.toml"


@dataclass(frozen=True)
class Entry:
    name: str
    game: str
    side: str
    algo: str
    seed: int
    steps: int
    """Of the whole run. The policy is its best, which may be from before its end."""
    score: float
    interval: list[float]
    commands: list[str]
    """What makes it again."""
    eval: dict[str, Any]
    """The `eval.*` settings of its run, under which it has that score."""

    @property
    def path(self) -> Path:
        return HOME / f"{self.name}.safetensors"


def entries() -> dict[str, Entry]:
    index = tomllib.loads(INDEX.read_text(encoding="utf-8"))
    return {name: Entry(name, **table) for name, table in index.items()}


def is_pretrained(player: str) -> bool:
    return player.lower().startswith(PREFIX)


def find(player: str) -> Entry:
    known = entries()
    return known[choose("pretrained policy", player[len(PREFIX) :], known)]
