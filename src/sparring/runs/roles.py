"""What each learning side trains with: its preset, the general settings, and its own over both."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from sparring.core.actions import Action, Compound
from sparring.core.errors import SparringError, choose
from sparring.core.specs import GameSpec, SideSpec
from sparring.core.user_code import portable
from sparring.learners import ALGORITHMS, CLONE, algorithm_name, find_algorithm
from sparring.learners.offpolicy import OffPolicySettings
from sparring.nets.settings import NetSettings
from sparring.runs import tables
from sparring.runs.arena import weighted
from sparring.runs.tables import Table, section

SECTIONS = ("reward", "algo", "net")


@dataclass(frozen=True)
class Role:
    side: SideSpec
    algo: str
    settings: Any
    """The algorithm's own settings."""
    net: NetSettings
    rewards: dict[str, float]

    @property
    def recipe(self) -> str:
        net = self.net.recipe_for(field for one in self.side.groups for field in one.observation)
        return f"{portable(self.algo)}: {net}, {self.settings.recipe}"

    def table(self) -> Table:
        algo = {"name": self.algo, **tables.as_table(self.settings)}
        return {"reward": self.rewards, "algo": algo, "net": tables.as_table(self.net)}


def algo_of(table: Table, default: str) -> str:
    name = section(table, "algo").get("name", default)
    return algorithm_name(tables.checked(str, name, "algo.name"))


def own_tables(wishes: Table, spec: GameSpec, learning: list[SideSpec]) -> dict[str, Table]:
    """The `side.NAME.*` settings of each learning side."""
    given, own = section(wishes, "side"), {side.name: Table() for side in learning}
    for name in given:
        if (side := spec.side(name).name) not in own:
            raise SparringError(
                f"side.{name} has no effect: only {learning[0].name} learn in this run. "
                "With --against learner, every side does."
            )
        for key in section(given, name):
            choose("setting", f"side.{name}.{key}", [f"side.{name}.{known}" for known in SECTIONS])
        own[side] = tables.merge(own[side], given[name])
    return own


def build_role(spec: GameSpec, side: SideSpec, algo: str, table: Table, prefix: str = "") -> Role:
    algorithm = find_algorithm(algo)
    if not algorithm.fits(side):
        able = ", ".join(
            name for name, one in ALGORITHMS.items() if one.fits(side) and name != CLONE
        )
        kinds = " or ".join(kind.__name__.lower() for kind in algorithm.actions)
        misfit = next(g for g in side.groups if not isinstance(g.action, algorithm.actions))
        raise SparringError(
            f"{algo} needs {kinds} actions, unlike {spec.name}, where {misfit.agents[0]!r} has "
            f"{_in_words(misfit.action)}. These fit it: {able}."
        )
    own = {key: value for key, value in section(table, "algo").items() if key != "name"}
    settings: object = tables.build(algorithm.settings, own, f"{prefix}algo")
    if spec.turns and isinstance(settings, OffPolicySettings):
        # A replayed decision counts only if its sequence reaches the same agent's next turn.
        rounds = 2 * sum(group.size for group in spec.groups)
        settings = dataclasses.replace(settings, sequence=max(settings.sequence, rounds))
    net = tables.build(algorithm.net, section(table, "net"), f"{prefix}net")
    return Role(side, algo, settings, net, weighted(spec, section(table, "reward")))


def build_partner(
    spec: GameSpec, side: SideSpec, algo: str, layers: tuple[Table, Table, Table], lead: Role
) -> Role:
    """Another learning side, from its preset, the general settings and its own.

    It takes those general settings that its algorithm has, and the rounds of the `lead`.
    """
    preset, general, own = layers
    taken = {"reward": section(general, "reward")}
    algorithm = find_algorithm(algo)
    for key, kind in (("algo", algorithm.settings), ("net", algorithm.net)):
        known = {field.name for field in dataclasses.fields(kind)}
        taken[key] = {name: value for name, value in section(general, key).items() if name in known}
    rollout = lead.settings.rollout
    table = tables.merge(preset, taken, {"algo": {"rollout": rollout}}, own)
    role = build_role(spec, side, algo, table, f"side.{side.name}.")
    if role.settings.rollout != rollout:
        raise SparringError(
            f"side.{side.name}.algo.rollout must be {rollout}, as for the {lead.side.name}: "
            "all sides learn from the same rounds. Set algo.rollout instead."
        )
    return role


def _in_words(action: Action) -> str:
    kind = f"{type(action).__name__.lower()} ones"
    names = ["/".join(map(str, part.path)) for part in action.parts if part.path]
    if isinstance(action, Compound):
        kind = f"{len(action.choices)} choice(s)" + " and a box" * bool(action.box) + " at once"
    return f"{kind} (the parts {', '.join(names)})" if names else kind
