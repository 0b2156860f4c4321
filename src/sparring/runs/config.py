"""A run's settings, stacked as defaults, preset, file and overrides, then checked."""

import dataclasses
import functools
import operator
import os
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Annotated, Any, Literal

from annotated_types import Interval

from sparring import games
from sparring.adapters.host.batch import HostGame
from sparring.adapters.host.workers import PATIENCE, Hosting
from sparring.adapters.sources import Factory, is_outside
from sparring.core.errors import SparringError, choose
from sparring.core.ranges import NonNegative, Positive, Seed
from sparring.core.rows import Weights
from sparring.core.specs import GameSpec, SideSpec
from sparring.engine.judge import EvalSettings
from sparring.engine.position import Budget
from sparring.learners import preset_name
from sparring.runs import presets, tables
from sparring.runs.arena import Arena, identify, open_arena, weights_of
from sparring.runs.roles import Role, algo_of, build_partner, build_role, own_tables
from sparring.runs.tables import Table, section
from sparring.runs.versions import FORMAT

SECTIONS = ("game", "reward", "algo", "net", "run", "eval", "side", "versions")
_INCIDENTAL = ("run.seed", "run.checkpoint_seconds", "run.ray", "run.workers", "run.worker_seconds")
LEARNER = "learner"
"""In place of an opponent: every side learns."""
SELF = "self"
"""In place of an opponent: earlier versions of the learner."""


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
    start_from: str | None = None
    pool: Annotated[int, Interval(ge=1, le=64)] = 8
    dataset: str | None = None
    teacher: str | None = None
    workers: Literal["auto"] | Annotated[int, Interval(ge=0, le=1024)] = "auto"
    worker_seconds: Positive = PATIENCE
    shaping: str | None = None
    callback: str | None = None
    samplers: Annotated[int, Interval(ge=0, le=1024)] = 0
    ray: str = "local"
    checkpoint_seconds: NonNegative = 30.0

    @property
    def opposition(self) -> str:
        """`learner`, `self`, or else `fixed`."""
        against = str(self.against).lower()
        return against if against in (LEARNER, SELF) else "fixed"

    @property
    def opponent(self) -> str | None:
        """The fixed player of the other side, if the user named one."""
        return self.against if self.opposition == "fixed" else None

    @property
    def hosting(self) -> Hosting:
        return Hosting(self.workers, self.worker_seconds, rotate=self.opposition == SELF)

    @property
    def budget(self) -> Budget:
        return Budget(60 * self.minutes, True) if self.minutes else Budget(self.steps or 1, False)


@dataclass(frozen=True)
class Config(Role):
    """The role of the leading side, whose score and preset are the run's, and all the rest."""

    partners: tuple[Role, ...]
    """The other sides that learn."""
    arena: Arena
    run: RunSettings
    eval: EvalSettings

    @property
    def roles(self) -> tuple[Role, ...]:
        return (self, *self.partners)

    @property
    def weights(self) -> Weights:
        own = (weights_of(role.side, role.rewards) for role in self.partners)
        return functools.reduce(operator.or_, own, self.arena.weights)

    def table(self) -> Table:
        """Everything, defaults included, so that reading it back repeats the run."""
        packages = {name: version(name) for name in ("sparring", "jax", "numpy", "gymnasium")}
        sides = {role.side.name: role.table() for role in self.partners}
        return {
            "game": {"name": self.arena.name, **self.arena.options},
            **super().table(),
            **({"side": sides} if sides else {}),
            "run": tables.as_table(self.run),
            "eval": tables.as_table(self.eval),
            "versions": {"format": FORMAT}
            | packages
            | {"game": self.arena.game.spec.version, "cores": os.cpu_count()},
        }


def resolve(game: str | Factory | None, *layers: Table, parent: str = "") -> Config:
    """The config that the user's layers of settings make, the last winning, over their preset.

    `parent` is the algorithm of the policy that the run starts from.
    """
    wishes = stack(*adopted(game, layers))
    named = game if game is not None else pop_name(section(wishes, "game"))
    if named is None:
        raise SparringError("Name a game to train on. `sparring list` shows them.")
    name, factory = identify(named)
    asked = tables.build(RunSettings, section(wishes, "run"), "run")
    general = algo_of(wishes, presets.default_algo(name))

    def preset(algo: str, side: str = "") -> Table:
        return presets.settings(
            asked.preset, name, preset_name(algo), side, asked.opposition, parent
        )

    # Sides are known once the game is open, but the preset of any side's algorithm may set it up.
    sides = section(wishes, "side")
    algos = [general, *(algo_of(section(sides, side), general) for side in sides)]
    options = section(stack(*map(preset, algos), wishes), "game")
    pop_name(options)
    arena = open_arena(name, options, {}, factory, asked.hosting)
    spec = arena.game.spec
    unsaid = asked.against is None and asked.side is None and asked.dataset is None
    if unsaid and isinstance(arena.game, HostGame) and len(spec.sides) > 1:
        # An outside game has no script to learn from. Taking turns, a policy can tell its seat.
        against = SELF if spec.symmetric and spec.turns else LEARNER
        return resolve(game, *layers, {"run": {"against": against}}, parent=parent)
    side, *others = learning = _learning_sides(spec, asked)
    own = own_tables(wishes, spec, learning)
    algo = algo_of(own[side.name], general)
    table = stack(preset(algo, side.name), wishes, own[side.name])
    lead, partners = build_role(spec, side, algo, table), []
    for other in others:
        algo = algo_of(own[other.name], general)
        its = preset(algo, other.name), wishes, own[other.name]
        partners.append(build_partner(spec, other, algo, its, lead))
    return Config(
        **vars(lead),
        partners=tuple(partners),
        arena=dataclasses.replace(arena, rewards=lead.rewards),
        run=tables.build(RunSettings, section(table, "run") | {"side": side.name}, "run"),
        eval=tables.build(EvalSettings, section(table, "eval"), "eval"),
    )


def adopted(game: str | Factory | None, layers: Iterable[Table]) -> Iterable[Table]:
    """The layers, with any that were written for a built-in game's own platform made ours."""
    if isinstance(game, str) and not is_outside(name := identify(game)[0]):
        return map(games.find(name)[1].adopt, layers)
    return layers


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


def _learning_sides(spec: GameSpec, run: RunSettings) -> list[SideSpec]:
    lead = spec.side(run.side)
    if run.opposition != "fixed" and len(spec.sides) == 1:
        raise SparringError(f"{spec.name} has one side, so there is nobody to play against.")
    if run.opposition == SELF and not spec.symmetric:
        raise SparringError(
            f"The sides of {spec.name} differ, so a policy cannot play itself. "
            "With --against learner, every side learns."
        )
    return [lead, *(side for side in spec.sides if run.opposition == LEARNER and side != lead)]


def decisive(table: Table) -> Table:
    """By dotted keys, the settings on which runs must agree to be samples of one experiment."""
    return {
        key: value
        for key, value in tables.flat(table).items()
        if key not in _INCIDENTAL and (key == "versions.game" or not key.startswith("versions."))
    }
