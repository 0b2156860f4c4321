"""A run's settings, stacked as defaults, preset, file and overrides, then checked."""

import dataclasses
import os
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any, Literal

from annotated_types import Interval

from sparring import games
from sparring.adapters.sources import Factory, is_outside
from sparring.core.errors import SparringError, choose
from sparring.core.ranges import NonNegative, Positive, Seed
from sparring.core.specs import SideSpec
from sparring.engine.judge import EvalSettings
from sparring.engine.position import Budget
from sparring.learners import ALGORITHMS
from sparring.nets.settings import NetSettings
from sparring.runs import presets, tables
from sparring.runs.arena import Arena, identify, open_arena
from sparring.runs.tables import Table, section

SECTIONS = ("game", "reward", "algo", "net", "run", "eval", "side", "versions")


@dataclass(frozen=True)
class RunSettings:
    """The `run.*` settings."""

    preset: Literal["fast", "paper"] = "fast"
    seed: Seed = 0
    steps: Annotated[int, Interval(ge=1, le=10**15)] | None = None
    minutes: Positive | None = None
    stop_at: float | None = None
    copies: Annotated[int, Interval(ge=1, le=65_536)] = 16
    side: str | None = None
    against: str | None = None
    checkpoint_seconds: NonNegative = 30.0

    @property
    def budget(self) -> Budget:
        return Budget(60 * self.minutes, True) if self.minutes else Budget(self.steps or 1, False)


@dataclass(frozen=True)
class Config:
    arena: Arena
    side: SideSpec
    algo: str
    settings: Any
    """The algorithm's own settings."""
    net: NetSettings
    run: RunSettings
    eval: EvalSettings

    @property
    def recipe(self) -> str:
        return f"{self.algo}: {self.net.recipe}, {self.settings.recipe}"

    def table(self) -> Table:
        """Everything, defaults included, so that reading it back repeats the run."""
        packages = {name: version(name) for name in ("sparring", "jax", "numpy", "gymnasium")}
        return {
            "game": {"name": self.arena.name, **self.arena.options},
            "reward": self.arena.rewards,
            "algo": {"name": self.algo, **tables.as_table(self.settings)},
            "net": tables.as_table(self.net),
            "run": tables.as_table(self.run),
            "eval": tables.as_table(self.eval),
            "versions": packages | {"game": self.arena.game.spec.version, "cores": os.cpu_count()},
        }


def resolve(game: str | Factory | None, *layers: Table) -> Config:
    """The config that the user's layers of settings make, the last winning, over their preset."""
    if isinstance(game, str) and not is_outside(game := identify(game)[0]):
        layers = tuple(map(games.find(game)[1].adopt, layers))
    wishes = stack(*layers)
    named = game if game is not None else pop_name(section(wishes, "game"))
    if named is None:
        raise SparringError("Name a game to train on. `sparring list` shows them.")
    name, factory = identify(named)
    algo = _algo(section(wishes, "algo").get("name", presets.default_algo(name)))
    preset = tables.build(RunSettings, section(wishes, "run"), "run").preset
    table = stack(presets.settings(preset, name, algo), wishes)
    options = section(table, "game")
    pop_name(options)
    arena = open_arena(name, options, section(table, "reward"), factory)
    run = tables.build(RunSettings, section(table, "run"), "run")
    side = arena.game.spec.side(run.side)
    if overrides := _side_overrides(section(wishes, "side"), arena, side):
        rest = {key: value for key, value in wishes.items() if key != "side"}
        return resolve(named, rest, overrides)
    if not ALGORITHMS[algo].fits(side):
        able = ", ".join(name for name, other in ALGORITHMS.items() if other.fits(side))
        kinds = " or ".join(kind.__name__.lower() for kind in ALGORITHMS[algo].actions)
        raise SparringError(f"{algo} needs {kinds} actions, unlike {name}. These fit it: {able}.")
    own = {key: value for key, value in section(table, "algo").items() if key != "name"}
    return Config(
        arena=arena,
        side=side,
        algo=algo,
        settings=tables.build(ALGORITHMS[algo].settings, own, "algo"),
        net=tables.build(ALGORITHMS[algo].net, section(table, "net"), "net"),
        run=dataclasses.replace(run, side=side.name),
        eval=tables.build(EvalSettings, section(table, "eval"), "eval"),
    )


def stack(*layers: Table) -> Table:
    """Merge layers of settings. A budget of either kind replaces an earlier one of the other."""
    merged: Table = {}
    for layer in layers:
        for key in layer:
            choose("table of settings", key, SECTIONS)
        budgets = {"steps", "minutes"} & section(layer, "run").keys()
        if len(budgets) == 2:
            raise SparringError("Give a budget in steps or in minutes, not both.")
        merged = tables.merge(merged, layer)
        for other in {"steps", "minutes"} - budgets if budgets else ():
            merged["run"].pop(other, None)
    return merged


def pop_name(options: Table) -> Any:
    """Take the game's name out of a `game` table, whose keys are in any letter case."""
    names = [options.pop(key) for key in list(options) if key.lower() == "name"]
    return names[-1] if names else None


def _algo(name: Any) -> str:
    return choose("algorithm", tables.checked(str, name, "algo.name"), ALGORITHMS)


def _side_overrides(sides: Table, arena: Arena, learning: SideSpec) -> Table:
    """The `side.NAME.*` settings, which win over the general ones for that side."""
    overrides: Table = {}
    for name in sides:
        if arena.game.spec.side(name) != learning:
            raise SparringError(
                f"side.{name} has no effect: only {learning.name} learn in this run."
            )
        for key, value in section(sides, name).items():
            choose(
                "setting", f"side.{name}.{key}", [f"side.{name}.{known}" for known in SECTIONS[1:4]]
            )
            overrides = tables.merge(overrides, {key: value})
    return overrides
