"""Who plays whom at which game, outside training."""

from dataclasses import dataclass

from sparring.adapters import sources
from sparring.adapters.sources import Factory
from sparring.core.errors import SparringError, choose
from sparring.core.protocols import Policy
from sparring.core.specs import SideSpec
from sparring.engine.judge import EvalSettings
from sparring.nets.acting import greedy
from sparring.runs import presets, tables
from sparring.runs.arena import Arena, identify, open_arena
from sparring.runs.config import pop_name
from sparring.runs.players import Player, Trained, find_player, opponents
from sparring.runs.tables import Table, section

SECTIONS = ("game", "reward", "eval")


@dataclass(frozen=True)
class Fixture:
    arena: Arena
    side: SideSpec
    policies: dict[str, Policy]
    """Of every group, greedy unless the settings say to sample."""
    settings: EvalSettings


def arrange(player: Player, game: str | Factory | None, side: str | None, wishes: Table) -> Fixture:
    """By default a trained player meets the game and the opponent that its run was judged on."""
    for key in wishes:
        choose("table of settings for an evaluation", key, SECTIONS)
    name, factory, home = _home(player, game)
    defaults = {"eval": section(presets.settings("fast", name, ""), "eval")}
    table = tables.merge(defaults, home, wishes)
    settings = tables.build(EvalSettings, section(table, "eval"), "eval")
    options = section(home, "game") | settings.game | section(wishes, "game")
    arena = open_arena(name, options, section(table, "reward"), factory)
    own = arena.game.spec.side(side) if side else player.own_side(arena.game)
    against = find_player(settings.against) if settings.against else None
    policies = player.seat(arena.game, own) | opponents(arena.game, own, against)
    if not settings.sample:
        policies = greedy(policies)
    return Fixture(arena, own, policies, settings)


def _home(player: Player, game: str | Factory | None) -> tuple[str, Factory | None, Table]:
    """The game to play, and the settings that the player brings if it was trained on that game."""
    if not isinstance(player, Trained):
        if game is None:
            raise SparringError(f"Name the game that {player.name} is to play, with --game.")
        return *identify(game), {}
    header = player.file.header
    home: Table = {"game": header.options, "reward": header.rewards}
    stored = header.game
    if player.folder is not None and player.folder.config.exists():
        config = player.folder.read_config()
        home = {key: section(config, key) for key in SECTIONS}
        stored = pop_name(home["game"])
        if against := section(config, "run").get("against"):
            home["eval"].setdefault("against", against)
    elif game is None and (
        sources.runs_code(stored) or (sources.is_outside(stored) and header.options)
    ):
        # The file may be a stranger's, so only the user can ask for its code to be run.
        options = f" with the options {header.options}" if header.options else ""
        raise SparringError(
            f"{player.file.path} was trained on {stored!r}{options}. A policy file never runs "
            "code by itself: if you trust that game, name it with --game."
        )
    name, factory = identify(stored if game is None else game)
    return name, factory, home if sources.portable(name) == header.game else {}
