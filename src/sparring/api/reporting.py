"""`report`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from sparring.analysis.report import destination, document, groups, roster, runs
from sparring.analysis.report.document import Report
from sparring.analysis.report.overall import Scale, combine
from sparring.analysis.report.results import Results
from sparring.api.arguments import plain_file_errors
from sparring.core.errors import SparringError, choose
from sparring.runs import tables

ByGame = float | str | Mapping[str, Any] | Iterable[str]
"""One value for all games, a dict by game, or strings that are each `VALUE` or `GAME=VALUE`."""


@plain_file_errors()
def report(
    folder: str | os.PathLike[str],
    *,
    target: ByGame = (),
    scale: ByGame = (),
    out: str | Path | None = None,
) -> Report:
    """Write a page, figures and tables on the runs under a folder, into its `report` folder.

    `target` is the score whose steps and seconds are measured, such as 0.9 or `{"pursuit": 0.9}`.
    `scale` gives the scores that become 0 and 1 across games, such as `{"realm": (0, 1500)}`.
    """
    root = Path(folder).expanduser()
    if not root.is_dir():
        raise SparringError(f"{root} is not a folder. Give the folder of a study, or of runs.")
    home = Path(out).expanduser() if out else root / "report"
    destination.check(home)
    if not (found := runs.find(root)):
        raise SparringError(f"{root} holds no runs. `sparring train --out` can put some there.")
    gathered = groups.gather(found)
    played = {own[0].game: own for own in groups.split(gathered, lambda group: group.game)}
    targets = {
        game: tables.checked(float, value, "--target")
        for game, value in _by_game(target, played).items()
    }
    scales = {game: _scale(value) for game, value in _by_game(scale, played).items()}
    games = [Results(game, own, targets.get(game)) for game, own in played.items()]
    entries = roster.entries(found, gathered)
    return document.write(home, root.resolve().name, entries, games, combine(games, scales))


def _by_game(given: ByGame, games: Iterable[str]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        items = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [str(item).rpartition("=")[::2] for item in items]
    general = {game: value for name, value in pairs if not name for game in games}
    return general | {choose("game", name.strip(), games): value for name, value in pairs if name}


def _scale(value: Any) -> Scale:
    ends = tables.checked(tuple[float, ...], value, "--scale")
    if len(ends) != 2 or ends[0] >= ends[1]:
        raise SparringError(f"--scale cannot be {value!r}: give GAME=LOW,HIGH, the lower first.")
    return Scale(ends[0], ends[1], "given")
