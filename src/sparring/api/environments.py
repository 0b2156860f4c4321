"""Compiled games as other libraries' environments."""

from typing import Any

from sparring.adapters.exported.gymnasium import GymnasiumGame
from sparring.adapters.exported.match import Match
from sparring.adapters.exported.pettingzoo import PettingZooGame
from sparring.adapters.exported.smac import SmacGame
from sparring.adapters.host.batch import HostGame
from sparring.adapters.sources import Factory
from sparring.api.arguments import PlayerName
from sparring.core.errors import SparringError, choose
from sparring.nets.acting import greedy
from sparring.runs import tables
from sparring.runs.arena import identify, open_arena
from sparring.runs.config import LEARNER
from sparring.runs.players import find_player, opponents


def make_gymnasium(
    game: str | Factory,
    *,
    side: str | None = None,
    against: PlayerName | None = None,
    render_mode: str | None = None,
    set: tables.Overrides = (),
    **options: Any,
) -> GymnasiumGame:
    """A compiled game in which the caller plays `side`. Other keywords are `game.*` settings."""
    return GymnasiumGame(_match(game, side, against, set, options), render_mode)


def make_pettingzoo(
    game: str | Factory,
    *,
    side: str | None = None,
    against: PlayerName | None = None,
    render_mode: str | None = None,
    set: tables.Overrides = (),
    **options: Any,
) -> PettingZooGame:
    """As `make_gymnasium`. With `against="learner"`, the caller plays every side."""
    return PettingZooGame(_match(game, side, against, set, options), render_mode)


def make_smac(
    game: str | Factory,
    *,
    seed: int | None = None,
    continuing_episode: bool = False,
    set: tables.Overrides = (),
    **options: Any,
) -> SmacGame:
    """A compiled game with the methods of SMAC's `StarCraft2Env`."""
    return SmacGame(_match(game, None, None, set, options), seed, continuing_episode)


def _match(
    game: str | Factory,
    side: str | None,
    against: PlayerName | None,
    overrides: tables.Overrides,
    options: dict[str, Any],
) -> Match:
    wishes = tables.merge(tables.nest(overrides), {"game": options})
    for key in wishes:
        choose("table of settings for an environment", key, ("game", "reward"))
    name, factory = identify(game)
    arena = open_arena(name, wishes["game"], tables.section(wishes, "reward"), factory)
    if isinstance(arena.game, HostGame):
        raise SparringError(
            f"{name} is an outside environment already: make it with its own library."
        )
    if against == LEARNER:
        return Match(arena.game, {}, arena.weights)
    player = None if against is None else find_player(against)
    rivals = opponents(arena.game, arena.game.spec.side(side), player)
    return Match(arena.game, greedy(rivals), arena.weights)
