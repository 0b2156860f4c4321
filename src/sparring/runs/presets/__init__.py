"""Presets are layers of settings in the TOML files beside this one.

A layer `[[fast]]` or `[[paper]]` applies where its lists of patterns all match: `games`, `algos`,
`sides`, `against` (`fixed`, `learner` or `self`) and `parents` (the algorithm behind `--from`). A
list that is left out matches all. `base.toml` comes first, and later layers win. The layers
`[[default_algo]]` name the algorithm that a game gets when the user names none.
"""

import functools
from fnmatch import fnmatchcase
from pathlib import Path

from sparring.runs import tables
from sparring.runs.tables import Table


def default_algo(game: str) -> str:
    choices = [pair for file in _files() for pair in file.get("default_algo", [])]
    return [choice["algo"] for choice in choices if _matches(game, choice.get("games"))][-1]


def settings(
    preset: str, game: str, algo: str, side: str = "", against: str = "fixed", parent: str = ""
) -> Table:
    names = {"games": game, "algos": algo, "sides": side, "against": against, "parents": parent}
    layers = [
        {key: value for key, value in layer.items() if key not in names}
        for file in _files()
        for layer in file.get(preset, [])
        if all(_matches(name, layer.get(key)) for key, name in names.items())
    ]
    return tables.merge(*layers)


def _matches(name: str, patterns: list[str] | None) -> bool:
    return patterns is None or any(fnmatchcase(name, pattern) for pattern in patterns)


@functools.cache
def _files() -> list[Table]:
    paths = Path(__file__).parent.glob("*.toml")
    return [tables.read(path) for path in sorted(paths, key=lambda p: (p.stem != "base", p.stem))]
