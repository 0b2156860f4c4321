"""`watch`."""

import html
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sparring.adapters.sources import Factory
from sparring.analysis.replay import figure, page, video
from sparring.analysis.replay.lineup import line_up
from sparring.analysis.replay.recording import record
from sparring.analysis.replay.reel import Reel
from sparring.api.arguments import (
    PlayerName,
    eval_wishes,
    named,
    new_file,
    plain_file_errors,
)
from sparring.core.errors import SparringError
from sparring.runs import files, tables

MAX_PLAYERS, MAX_EPISODES = 8, 100
PAGE = ".html"
EPISODES = {PAGE: 3, ".gif": 1, ".mp4": 1, ".png": 1}
"""The kinds of file, and how many episodes each shows unless told."""


@dataclass(repr=False, eq=False)
class Replay:
    """Recorded episodes. In a notebook it displays as its page."""

    game: str
    players: list[list[Reel]]
    """Each player's episodes."""
    notes: list[str]
    """What is missing, and why."""
    fog: str
    path: Path | None = None
    """Where it was last saved."""

    def html(self) -> str:
        return page.page(self.game, self.players, self.notes, self.fog)

    @plain_file_errors()
    def save(self, out: str | Path) -> Path:
        """Write a new `.html`, `.gif`, `.mp4` or `.png` file."""
        path, kind = _target(out)
        _check_size(kind, len(self.players), len(self.players[0]))
        if kind != PAGE and not all(r.moments or r.photos for own in self.players for r in own):
            raise SparringError(f"{' '.join(self.notes)} An .html file shows its numbers.")
        writers = {".gif": video.write_gif, ".mp4": video.write_mp4, ".png": figure.write_png}
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.whole(path) as partial:
            if kind == PAGE:
                partial.write_text(self.html(), encoding="utf-8")
            else:
                writers[kind](partial, self.players, self.fog)
        self.path = path
        return path

    def to_dict(self) -> dict[str, Any]:
        names = ("player", "side", "seed", "length", "end", "score")
        episodes = [{n: getattr(reel, n) for n in names} for own in self.players for reel in own]
        file = self.path and str(self.path)
        return {"file": file, "game": self.game, "episodes": episodes, "notes": self.notes}

    def __repr__(self) -> str:
        outcomes = "; ".join(f"{r.player}: {r.outcome}" for own in self.players for r in own)
        return f"Replay({self.game}, {outcomes})"

    def _repr_html_(self) -> str:
        return (
            f'<iframe srcdoc="{html.escape(self.html())}" sandbox="allow-scripts" title="Replay" '
            'style="width: 100%; height: 720px; border: 0"></iframe>'
        )


@plain_file_errors()
def watch(
    *players: PlayerName,
    game: str | Factory | None = None,
    side: str | None = None,
    against: PlayerName | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    fog: str | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
) -> Replay:
    """Record the first episodes that `evaluate` plays, with several players side by side.

    `out` names a new `.html`, `.gif`, `.mp4` or `.png` file. `fog` shows only what that side sees.
    """
    if not 1 <= len(players) <= MAX_PLAYERS:
        raise SparringError(f"Name 1 to {MAX_PLAYERS} players to watch.")
    kind = PAGE if out is None else _target(out)[1]
    wishes = eval_wishes(set, against=named(against), episodes=episodes, seed=seed, sample=sample)
    wishes = tables.merge({"eval": {"episodes": EPISODES[kind]}}, wishes)
    entries, notes = line_up([os.fspath(player) for player in players], game, side, wishes)
    venue = entries[0].fixture.venue
    _check_size(kind, len(players), venue.settings.episodes)
    spec = venue.arena.game.spec
    view = spec.side(fog).name if fog else ""
    reels, faults = zip(*map(record, entries), strict=True)
    notes += [f"{spec.name} has no picture: {fault}." for fault in dict.fromkeys(faults) if fault]
    if view and view not in reels[0][0].views:
        notes.append(f"{spec.name} draws no fog for the {view}.")
    replay = Replay(spec.name, list(reels), notes, view)
    if out is not None:
        replay.save(out)
    return replay


def _check_size(kind: str, players: int, episodes: int) -> None:
    if episodes > MAX_EPISODES:
        raise SparringError(f"A replay holds up to {MAX_EPISODES} episodes of each player.")
    if kind == ".png" and players * episodes > figure.MAX_EPISODES:
        raise SparringError(f"A figure holds up to {figure.MAX_EPISODES} episodes in all.")


def _target(out: str | Path) -> tuple[Path, str]:
    path = new_file(out)
    if path is None or path.suffix.lower() not in EPISODES:
        raise SparringError(f"Cannot tell what to write to {out}: end it in {', '.join(EPISODES)}.")
    if (kind := path.suffix.lower()) == ".mp4":
        video.ffmpeg()
    return path, kind
