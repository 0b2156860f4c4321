"""From the name of a player to its policies."""

import logging
from dataclasses import dataclass
from pathlib import Path

from sparring.adapters.sources import Playable
from sparring.core.errors import SparringError, choose, unknown
from sparring.core.protocols import Policy
from sparring.core.specs import SideSpec
from sparring.nets.acting import RandomPlay
from sparring.runs import tables
from sparring.runs.folder import Folder
from sparring.runs.policy_file import PolicyFile

log = logging.getLogger("sparring")


@dataclass(frozen=True)
class Scripted:
    """`random`, or `script:NAME`."""

    script: str

    @property
    def name(self) -> str:
        return self.script if self.script == "random" else f"script:{self.script}"

    def own_side(self, game: Playable) -> SideSpec:
        sides = {n: side for side in reversed(game.spec.sides) for n in _scripts(game, side)}
        return sides[choose("script", self.script, sides)]

    def seat(self, game: Playable, side: SideSpec) -> dict[str, Policy]:
        if self.script == "random":
            return {group.name: RandomPlay(group.action) for group in side.groups}
        script = choose(f"script for the {side.name}", self.script, _scripts(game, side))
        return {group.name: game.scripts(group.name)[script] for group in side.groups}


@dataclass(frozen=True)
class Trained:
    """A policy file, with the run folder through which it was named, if it was."""

    file: PolicyFile
    folder: Folder | None

    @property
    def name(self) -> str:
        return str(self.file.path.resolve())

    def own_side(self, game: Playable) -> SideSpec:
        named = [side for side in game.spec.sides if side.name == self.file.header.side]
        return named[0] if named else game.spec.side()

    def seat(self, game: Playable, side: SideSpec) -> dict[str, Policy]:
        return self.file.seat(game.spec, side)


Player = Scripted | Trained


def find_player(name: str | Path) -> Player:
    text = str(name)
    if text.lower() == "random" or text.lower().startswith("script:"):
        return Scripted(text.lower().removeprefix("script:"))
    folder = Folder(text)
    if folder.path.is_file():
        return Trained(PolicyFile(folder.path), None)
    if folder.path.is_dir():
        if not folder.best.is_file():
            raise SparringError(f"{text} holds no policy.safetensors.")
        return Trained(PolicyFile(folder.best), folder)
    run, at, step = text.rpartition("@")
    if at and (folder := Folder(run)).path.is_dir():
        return Trained(PolicyFile(_snapshot(folder, step)), folder)
    raise SparringError(
        f"There is no player {text!r}. Give a run folder, RUN@STEP, a policy file, "
        "script:NAME or random."
    )


def opponents(game: Playable, side: SideSpec, against: Player | None) -> dict[str, Policy]:
    """The policies of every side but `side`: `against`, or each side's standard script."""
    others = [other for other in game.spec.sides if other != side]
    if against is not None and not others:
        raise SparringError(f"{game.spec.name} has one side, so there is nobody to play against.")
    seats = [(against or Scripted(other.script)).seat(game, other) for other in others]
    return {group: policy for seat in seats for group, policy in seat.items()}


def _scripts(game: Playable, side: SideSpec) -> list[str]:
    return [*game.scripts(side.groups[0].name), "random"]


def _snapshot(folder: Folder, step: str) -> Path:
    wanted, saved = tables.checked(int, step, "The step after @"), folder.snapshots.steps()
    if not saved:
        raise unknown("snapshot", step, [])
    nearest = min(saved, key=lambda steps: abs(steps - wanted))
    if nearest != wanted:
        log.warning("Using the snapshot nearest to step %s, which is at %s.", wanted, nearest)
    return folder.snapshots.at(nearest)
