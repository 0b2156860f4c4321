"""From the names of players, whose runs may be unfinished or damaged, to what each will play."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import jax

from sparring.adapters.sources import Factory
from sparring.analysis.salvage import salvage
from sparring.core.data import Tree
from sparring.core.errors import SparringError
from sparring.core.specs import GameSpec, SideSpec
from sparring.learners.ddpg.learner import Critics
from sparring.learners.ppo.learner import Valuer
from sparring.learners.q.learner import Mixing
from sparring.nets.senses import Senses
from sparring.runs import tables
from sparring.runs.fixture import Fixture, arrange
from sparring.runs.folder import Folder
from sparring.runs.players import Player, Routed, Scripted, Trained, find_player
from sparring.runs.policy_file import PolicyFile


class Seat(NamedTuple):
    """Who plays a side."""

    name: str
    critic: Tree
    """As `minds.read` takes it."""
    skills: tuple[str, ...]


class Entry(NamedTuple):
    fixture: Fixture
    seats: dict[SideSpec, Seat]
    """The watched side's first."""


def line_up(
    names: list[str], game: str | Factory | None, side: str | None, wishes: tables.Table
) -> tuple[list[Entry], list[str]]:
    """Each player's fixture, all on the same seeds, and notes on what is missing.

    A trained player has the settings of its own run. Scripts take the first such player's place.
    """
    notes: list[str] = []
    players = [_salvaged(name, notes) for name in names]
    host = min(players, key=lambda player: isinstance(player, Scripted))
    lead, entries = arrange(host, game, side, wishes), []
    arena, settings = lead.venue.arena, lead.venue.settings
    alike = {"eval": {"seed": settings.seed, "episodes": settings.episodes}}
    for player, name in zip(players, _short_names(players), strict=True):
        fixture = lead
        if isinstance(player, Scripted):
            own = lead.venue.ready(player.seat(arena.game, lead.side))
            fixture = dataclasses.replace(lead, policies=lead.policies | own)
        elif player is not host:
            fixture = arrange(player, game, side, tables.merge(wishes, alike))
        if (other := fixture.venue.arena).name != arena.name:
            raise SparringError(
                f"{name} plays {other.name}, not {arena.name}. Choose one game with --game."
            )
        if keys := [
            k for k in other.options | arena.options if other.options.get(k) != arena.options.get(k)
        ]:
            notes.append(f"{name} plays with its own game.{', game.'.join(keys)}.")
        entries.append(Entry(fixture, _seats(fixture, player, name, notes)))
    return entries, list(dict.fromkeys(notes))


def _seats(fixture: Fixture, player: Player, name: str, notes: list[str]) -> dict[SideSpec, Seat]:
    spec, against = fixture.venue.arena.game.spec, fixture.venue.settings.against
    seats = {fixture.side: _seat(spec, fixture.side, player, name, notes)}
    for side in spec.sides:
        if side != fixture.side:
            rival = find_player(against) if against else Scripted(side.script)
            seats[side] = _seat(spec, side, rival, _short_names([rival])[0], notes)
    return seats


def _seat(spec: GameSpec, side: SideSpec, player: Player, name: str, notes: list[str]) -> Seat:
    if isinstance(player, Scripted):
        return Seat(name, None, ())
    skills = player.skills if isinstance(player, Routed) else (player,)
    critics: list[Tree] = [None] * len(skills)
    for number, skill in enumerate(skills):
        try:
            critics[number] = _critic(skill.file(side.name), spec, side)
        except SparringError:
            notes.append(f"The critic of {name} does not fit this side or game, so it is left out.")
    if isinstance(player, Routed):
        return Seat(name, critics, tuple(_short_names(list(skills))))
    return Seat(name, critics[0], ())


def _critic(file: PolicyFile, spec: GameSpec, side: SideSpec) -> Tree:
    """On the other side of a symmetric game, only a critic that sees what its agent sees holds."""
    home = next((one for one in spec.sides if one.name == file.header.side), side)
    critic = jax.device_put(file.critic(spec, home))
    parts = critic.values() if isinstance(critic, dict) else [critic]
    if not all(isinstance(part, Valuer | Mixing | Critics) for part in parts):
        return None  # A user's own learner may keep anything here.
    if home == side:
        return critic
    leaves = jax.tree.leaves(critic, is_leaf=lambda part: isinstance(part, Senses))
    if any(isinstance(part, Senses) for part in leaves):
        raise SparringError("A central critic knows only its own side.")
    names = {new.name: old.name for new, old in zip(side.groups, home.groups, strict=True)}
    if isinstance(critic, Critics):
        return Critics({new: critic.groups[old] for new, old in names.items()}, None)
    return {new: critic[old] for new, old in names.items()} if isinstance(critic, dict) else critic


def _salvaged(name: str, notes: list[str]) -> Player:
    folder, short = Folder(name), Path(name).resolve().name
    try:
        player = find_player(name)
    except SparringError:
        homes = (folder, *folder.partners())
        files = tuple(filter(None, (salvage(home, folder.code())[0] for home in homes)))
        if not files:
            raise
        player = Trained(str(folder.path.resolve()), files, folder)
        shown = ", ".join(str(file.path.relative_to(folder.path)) for file in files)
        notes.append(f"A best policy of {short} is missing or damaged. Shown instead: {shown}.")
    if not isinstance(player, Trained) or player.folder is None:
        return player
    if player.file().path == folder.best and (header := player.file().header).score is None:
        notes.append(f"{short} is unfinished. This is its best so far, at step {header.steps:,}.")
    try:
        player.folder.read_config()
    except SparringError:
        notes.append(
            f"The config.toml of {short} is missing or damaged, so its opponent and its eval.* "
            "settings are the defaults."
        )
        return dataclasses.replace(player, folder=None)
    return player


def _short_names(players: list[Player]) -> list[str]:
    """As few folders as tell the players apart, since a replay is handed on."""
    paths = [Path(player.name).parts for player in players]
    depths = range(1, max(map(len, paths)) + 1)
    depth = next(n for n in depths if len({path[-n:] for path in paths}) == len(set(paths)))
    return [Path(*path[-depth:]).as_posix() for path in paths]
