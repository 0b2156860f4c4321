"""Who plays whom at which game, outside training."""

import dataclasses
from dataclasses import dataclass

from sparring.adapters import sources
from sparring.adapters.host.workers import Hosting
from sparring.adapters.sources import Factory
from sparring.core.data import Reads
from sparring.core.errors import SparringError, choose
from sparring.core.protocols import Policy
from sparring.core.specs import GroupSpec, SideSpec, side_among
from sparring.core.user_code import portable
from sparring.engine.evaluation import Evaluator
from sparring.engine.judge import EvalSettings
from sparring.nets.acting import greedy
from sparring.runs import presets, tables
from sparring.runs.arena import Arena, identify, open_arena, weighted
from sparring.runs.assembly import evaluation_shape
from sparring.runs.config import RunSettings, pop_name
from sparring.runs.players import Player, Routed, Scripted, Trained, find_player, opponents
from sparring.runs.tables import Table, section

SECTIONS = ("game", "reward", "eval")


@dataclass(frozen=True)
class Venue:
    arena: Arena
    settings: EvalSettings

    def ready(self, policies: dict[str, Policy]) -> dict[str, Policy]:
        """Greedy, unless the settings say to sample."""
        return policies if self.settings.sample else greedy(policies)

    def evaluator(self, side: SideSpec, reads: Reads, most_copies: int = 2**31) -> Evaluator:
        game, settings = self.arena.game, self.settings
        shape = evaluation_shape(game, min(settings.episodes, most_copies))
        return Evaluator(game, side, self.arena.weights, reads, shape, settings.max_steps)


@dataclass(frozen=True)
class Fixture:
    venue: Venue
    side: SideSpec
    policies: dict[str, Policy]
    """Of every group."""


@dataclass(frozen=True)
class LineUp:
    """One side's policies, to be taken out of their game."""

    game: str
    side: str
    groups: tuple[GroupSpec, ...]
    policies: dict[str, Policy]


def open_venue(
    player: Player,
    game: str | Factory | None,
    wishes: Table,
    side: str | None = None,
    judged: bool = True,
) -> Venue:
    """By default, the game and the opponent that the player's run was judged on.

    Unless `judged`, the game is as in training: what `eval.game` holds out stays unseen.
    """
    for key in wishes:
        choose("table of settings for an evaluation", key, SECTIONS)
    name, factory, home = _home(player, game)
    defaults = {"eval": section(presets.settings("fast", name, ""), "eval")}
    settings = tables.build(
        EvalSettings, section(tables.merge(defaults, home, wishes), "eval"), "eval"
    )
    options = section(home, "game") | (settings.game if judged else {}) | section(wishes, "game")
    # A run that was kept in one process may have had to be.
    hosting = Hosting(0 if section(home, "run").get("workers") == 0 else "auto")
    arena = open_arena(name, options, section(home, "reward"), factory, hosting)
    rewards, own = arena.rewards, arena.game.spec.side(side).name
    if side and home and isinstance(player, Trained) and player.file(own) is not player.file():
        # Another side of a co-trained run has its own weights, and not the leading side's opponent.
        rewards = player.file(own).header.rewards
        settings = dataclasses.replace(settings, against=section(wishes, "eval").get("against"))
    rewards = weighted(arena.game.spec, rewards | section(wishes, "reward"))
    return Venue(dataclasses.replace(arena, rewards=rewards), settings)


def arrange(
    player: Player, game: str | Factory | None, side: str | None, wishes: Table, judged: bool = True
) -> Fixture:
    venue = open_venue(player, game, wishes, side, judged)
    playable, against = venue.arena.game, venue.settings.against
    own = playable.spec.side(side) if side else player.sides(playable)[0]
    rivals = opponents(playable, own, find_player(against) if against else None)
    return Fixture(venue, own, venue.ready(player.seat(playable, own) | rivals))


def line_up(player: Player, game: str | Factory | None, side: str | None) -> LineUp:
    """The policies still sample. Those of a trained player need no game to be opened."""
    if isinstance(player, Trained) and game is None:
        file = player.file(side and side_among(side, [one.header.side for one in player.files]))
        header = file.header
        return LineUp(header.game, header.side, header.groups, file.policies(header.groups))
    fixture = arrange(player, game, side, {"eval": {"sample": True}})
    own, name = fixture.side, portable(fixture.venue.arena.name)
    return LineUp(
        name, own.name, own.groups, {g.name: fixture.policies[g.name] for g in own.groups}
    )


def _home(player: Player, game: str | Factory | None) -> tuple[str, Factory | None, Table]:
    """The game to play, and the settings that the player brings if that game is its own."""
    if isinstance(player, Scripted):
        if game is None:
            raise SparringError(f"Name the game that {player.name} is to play, with --game.")
        return *identify(game), {}
    trusted = False
    if isinstance(player, Routed):
        options = dict(player.file.game)
        stored = str(pop_name(options) or player.skills[0].file().header.game).strip()
        home: Table = {"game": options}
    else:
        header = player.file().header
        stored = header.game
        home = {"game": header.options, "reward": header.rewards, "eval": player.judged_by}
        if player.folder is not None and player.folder.config.exists():
            trusted, (stored, home) = True, _run_home(player.folder.read_config())
    if game is None and not trusted:
        refuse_code(player.name, stored, home["game"])
    name, factory = identify(stored if game is None else game)
    return (
        name,
        factory,
        home if portable(name).lower() == portable(stored).lower() else {},
    )


def _run_home(config: Table) -> tuple[str, Table]:
    home = {key: section(config, key) for key in (*SECTIONS, "run")}
    if against := tables.build(RunSettings, section(config, "run"), "run").opponent:
        home["eval"].setdefault("against", against)
    return pop_name(home["game"]), home


def refuse_code(file: str, game: str, options: Table) -> None:
    """The file may be a stranger's, so only the user can ask for its code to be run."""
    if sources.runs_code(game) or (sources.is_outside(game) and options):
        more = f" with the options {options}" if options else ""
        raise SparringError(
            f"{file} is for {game!r}{more}. A policy, a router or a dataset never runs code by "
            "itself: if you trust that game, name it with --game."
        )
