"""From the name of a player to its policies."""

import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from sparring.adapters.sources import Playable
from sparring.core import user_code
from sparring.core.errors import SparringError, choose, unknown
from sparring.core.protocols import Policy
from sparring.core.specs import SideSpec
from sparring.engine.hooks import Hook
from sparring.engine.plain_script import PlainScript
from sparring.engine.router import Router
from sparring.nets.acting import RandomPlay
from sparring.runs import pretrained, tables
from sparring.runs.folder import Folder
from sparring.runs.policy_file import PolicyFile
from sparring.runs.router_file import RouterFile

log = logging.getLogger("sparring")


@dataclass(frozen=True)
class Scripted:
    """`random`, `script:NAME`, or the user's own `script:FILE.py:FUNCTION`."""

    script: str
    files: ClassVar[tuple[PolicyFile, ...]] = ()

    @property
    def name(self) -> str:
        return self.script if self.script == "random" else f"script:{self.script}"

    def sides(self, game: Playable) -> list[SideSpec]:
        """The sides that it can take. The first is the one that it takes by default."""
        if user_code.names_code(self.script):
            return list(game.spec.sides)
        scripts = {side: _scripts(game, side) for side in game.spec.sides}
        script = choose("script", self.script, (name for own in scripts.values() for name in own))
        return [side for side, own in scripts.items() if script in own]

    def seat(self, game: Playable, side: SideSpec) -> dict[str, Policy]:
        if self.script == "random":
            return {group.name: RandomPlay(group.action) for group in side.groups}
        if user_code.names_code(self.script):
            hook = Hook(self.script)
            return {group.name: PlainScript(hook, group) for group in side.groups}
        script = choose(f"script for the {side.name}", self.script, _scripts(game, side))
        return {group.name: game.scripts(group.name)[script] for group in side.groups}


@dataclass(frozen=True)
class Trained:
    """A policy file for each side that learned, the leading side's first."""

    name: str
    """With a full path, or `pretrained:NAME`."""
    files: tuple[PolicyFile, ...]
    folder: Folder | None
    """The run folder through which it was named, if it was."""
    judged_by: tables.Table = field(default_factory=dict)
    """The `eval.*` settings of a pretrained policy, which has no folder to hold them."""

    def file(self, side: str | None = None) -> PolicyFile:
        """That side's, or else the first: a policy may be tried on another game's side."""
        return next((file for file in self.files if file.header.side == side), self.files[0])

    def sides(self, game: Playable) -> list[SideSpec]:
        sides = {side.name: side for side in game.spec.sides}
        known = [sides[file.header.side] for file in self.files if file.header.side in sides]
        known = known or [game.spec.side()]
        return list(dict.fromkeys([*known, *game.spec.sides])) if game.spec.symmetric else known

    def seat(self, game: Playable, side: SideSpec) -> dict[str, Policy]:
        return self.file(side.name).seat(game.spec, side)


@dataclass(frozen=True)
class Routed:
    """A router file, with the players of its skills."""

    name: str
    file: RouterFile
    skills: tuple[Trained, ...]

    @property
    def files(self) -> tuple[PolicyFile, ...]:
        return tuple(file for skill in self.skills for file in skill.files)

    def sides(self, game: Playable) -> list[SideSpec]:
        return self.skills[0].sides(game)[:1]

    def seat(self, game: Playable, side: SideSpec) -> dict[str, Policy]:
        seats = [skill.seat(game, side) for skill in self.skills]
        return {
            g.name: Router([seat[g.name] for seat in seats], self.file.rules(g), g.size)
            for g in side.groups
        }


Player = Scripted | Trained | Routed


def find_player(name: str | os.PathLike[str]) -> Player:
    text = os.fspath(name)
    if text.lower() == "random" or text.lower().startswith("script:"):
        script = text.partition(":")[2] or text
        return Scripted(
            user_code.pinned(script) if user_code.names_code(script) else script.lower()
        )
    if (path := Path(text).expanduser()).suffix.lower() == ".toml" and not path.is_dir():
        file = RouterFile(path.resolve())
        return Routed(str(file.path), file, tuple(find_trained(one, False) for one in file.players))
    return find_trained(text)


def find_trained(text: str, trusted: bool = True) -> Trained:
    """Unless the name is `trusted`, as one that the user typed is, no code is imported for it."""
    if pretrained.is_pretrained(text):
        entry = pretrained.find(text)
        name = pretrained.PREFIX + entry.name
        return Trained(name, (PolicyFile(entry.path, name),), None, entry.eval)
    folder = Folder(text)
    if folder.path.is_file():
        return Trained(str(folder.path.resolve()), (PolicyFile(folder.path),), None)
    file, _, code = (Path(part).expanduser().resolve() for part in text.rpartition("+"))
    if trusted and file.is_file() and code.suffix.lower() == ".py":
        return Trained(f"{file}+{code}", (PolicyFile(file, code=[code]),), None)
    if folder.path.is_dir():
        if not folder.best.is_file():
            raise SparringError(f"{text} holds no policy.safetensors.")
        return _of_run(folder, "", lambda home: home.best, trusted)
    run, at, step = text.rpartition("@")
    if at and (folder := Folder(run)).path.is_dir():
        steps = _snapshot(folder, step)
        return _of_run(folder, f"@{steps}", lambda home: home.snapshots.at(steps), trusted)
    raise SparringError(
        f"There is no player {text!r}. Give a run folder, RUN@STEP, a policy file, "
        "a router file, pretrained:NAME, script:NAME or random."
    )


def opponents(game: Playable, side: SideSpec, against: Player | None) -> dict[str, Policy]:
    """The policies of every side but `side`: `against`, or each side's standard script."""
    others = [other for other in game.spec.sides if other != side]
    if against is not None and not others:
        raise SparringError(f"{game.spec.name} has one side, so there is nobody to play against.")
    seats = [(against or Scripted(other.script)).seat(game, other) for other in others]
    return {group: policy for seat in seats for group, policy in seat.items()}


def _of_run(folder: Folder, suffix: str, pick: Callable[[Folder], Path], trusted: bool) -> Trained:
    code = folder.code() if trusted else []
    files = tuple(PolicyFile(pick(home), code=code) for home in (folder, *folder.partners()))
    return Trained(f"{folder.path.resolve()}{suffix}", files, folder)


def _scripts(game: Playable, side: SideSpec) -> list[str]:
    return [*game.scripts(side.groups[0].name), "random"]


def _snapshot(folder: Folder, step: str) -> int:
    wanted, saved = tables.checked(int, step, "The step after @"), folder.snapshots.steps()
    if not saved:
        raise unknown("snapshot", step, [])
    nearest = min(saved, key=lambda steps: abs(steps - wanted))
    if nearest != wanted:
        log.warning("Using the snapshot nearest to step %s, which is at %s.", wanted, nearest)
    return nearest
