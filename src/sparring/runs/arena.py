"""A game, opened with the `game.*` and `reward.*` settings."""

from dataclasses import dataclass
from pathlib import Path

import gymnasium
import numpy as np

from sparring import games
from sparring.adapters import sources
from sparring.adapters.host.workers import Hosting
from sparring.adapters.sources import Factory, Playable
from sparring.core.errors import SparringError, choose
from sparring.core.rows import Weights
from sparring.core.specs import GameSpec, SideSpec
from sparring.runs import compile_cache, tables
from sparring.runs.tables import Table


@dataclass(frozen=True)
class Arena:
    name: str
    game: Playable
    options: Table
    rewards: dict[str, float]
    """The weight of every reward term."""
    factory: Factory | None
    hosting: Hosting

    @property
    def weights(self) -> Weights:
        return {
            g: w for side in self.game.spec.sides for g, w in weights_of(side, self.rewards).items()
        }

    @property
    def portable_options(self) -> Table:
        """The options without this machine's folders, for files that are handed on."""
        return self.options | {key: path.name for key, path in _files(self.options).items()}

    def changed(self, options: Table) -> "Arena":
        if not options:
            return self
        return open_arena(
            self.name, self.options | options, self.rewards, self.factory, self.hosting
        )


def identify(game: str | Factory) -> tuple[str, Factory | None]:
    """The name under which a game is stored, and the factory if it was given as one."""
    if callable(game):
        return sources.name_of(game), game
    name = tables.checked(str, game, "game.name").strip()
    if name in gymnasium.registry:
        raise SparringError(f"Unknown game {name!r}. Did you mean 'gym:{name}'?")
    return (sources.canonical(name) if sources.is_outside(name) else games.find(name)[0]), None


def open_arena(
    name: str,
    options: Table,
    rewards: Table,
    factory: Factory | None = None,
    hosting: Hosting | None = None,
) -> Arena:
    compile_cache.make_room()
    game: Playable
    hosting = hosting or Hosting()
    if sources.is_outside(name):
        game = sources.open_outside(name, options, factory, hosting)
    else:
        family = games.find(name)[1]
        settings: object = tables.build(family.options, options, "game")
        game, options = family.make(name, settings), tables.as_table(settings)
        # By their full paths, so that the run can go on from any working directory.
        options |= {key: str(path.resolve()) for key, path in _files(options).items()}
    return Arena(name, game, options, weighted(game.spec, rewards), factory, hosting)


def weighted(spec: GameSpec, rewards: Table) -> dict[str, float]:
    """The weight of every term: as the `reward.*` settings give it, or else the game's own."""
    weights = dict(spec.weights)
    for term, weight in rewards.items():
        key = choose("setting", f"reward.{term}", [f"reward.{known}" for known in weights])
        weights[key.removeprefix("reward.")] = tables.checked(float, weight, key)
    return weights


def weights_of(side: SideSpec, rewards: dict[str, float]) -> Weights:
    weights = np.array([rewards[term] for term in side.terms], np.float32)
    return {group.name: weights for group in side.groups}


def _files(options: Table) -> dict[str, Path]:
    paths = {key: Path(value) for key, value in options.items() if isinstance(value, str)}
    return {key: path for key, path in paths.items() if path.suffix and path.is_file()}
