"""Matrix games as a `Game`. The world is the number of the stage, which everyone observes."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.shapes import Scenery, Shape, Step
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.matrix import draw

TEAM = "team"
MAX_ENTRIES, MAX_AGENTS = 100_000, 16
_TABLES = tomllib.loads(Path(__file__).with_name("tables.toml").read_text(encoding="utf-8"))
NAMES = (*(f"matrix/{name}" for name in _TABLES), "matrix")


@dataclass(frozen=True)
class Options:
    payoffs: list[Any] | None = None


class Matrix(eqx.Module):
    payoffs: Float[Array, "stage ..."]
    name: str = eqx.field(static=True)
    stages: tuple[str, ...] = eqx.field(static=True)
    leads: tuple[int, ...] = eqx.field(static=True)
    """The stage after the first, for each action of the first agent. Empty if there is none."""

    @property
    def counts(self) -> tuple[int, ...]:
        """Each agent's number of actions."""
        return self.payoffs.shape[1:]

    @property
    def spec(self) -> GameSpec:
        stage = Field((len(self.stages),))
        agents = tuple(f"agent_{index}" for index in range(len(self.counts)))
        group = GroupSpec(TEAM, agents, (stage,), Discrete(max(self.counts)), masked=self._masked)
        return GameSpec(
            name=self.name,
            version=1,
            sides=(SideSpec(TEAM, (group,), ("payoff",), shared_reward=True),),
            weights=(("payoff", 1.0),),
            ends=("paid",),
            state=stage,
            limit=2 if self.leads else 1,
        )

    def reset(self, key: PRNGKeyArray) -> Int[Array, ""]:
        return jnp.int32(0)

    def step(
        self, world: Array, actions: dict[str, Array], key: PRNGKeyArray
    ) -> tuple[Array, Outcome]:
        payoff = jnp.asarray(self.payoffs)[(world, *actions[TEAM])]
        over = (world > 0) | (not self.leads)
        following = jnp.array(self.leads or [0], jnp.int32)[actions[TEAM][0]]
        outcome = Outcome({TEAM: {"payoff": payoff}}, over.astype(jnp.int32), {})
        return jnp.where(over, world, following), outcome

    def observe(self, world: Array) -> tuple[dict[str, View], Array]:
        stage, everyone = jax.nn.one_hot(world, len(self.stages)), jnp.ones(len(self.counts), bool)
        mask = jnp.arange(max(self.counts)) < np.array(self.counts)[:, None]
        obs = {"observation": jnp.tile(stage, (len(self.counts), 1))}
        return {TEAM: View(obs, mask if self._masked else None, everyone, everyone)}, stage

    def scenery(self, world: Array) -> Scenery:
        return draw.scenery(np.asarray(self.payoffs))

    def draw(self, world: Array, last: Step | None) -> list[Shape]:
        played = last.actions[TEAM] if last and last.world == world else None
        return draw.draw(np.asarray(self.payoffs), int(world), self.stages[int(world)], played)

    def scripts(self, group: str) -> dict[str, Policy]:
        return {}

    @property
    def _masked(self) -> bool:
        return len(set(self.counts)) > 1


def make(name: str, options: Options) -> Matrix:
    table = _TABLES.get(name.partition("/")[2])
    if (table is None) == (options.payoffs is None):
        raise SparringError(
            "A table of your own goes with the game `matrix`, which needs one: "
            "--set game.payoffs=[[1,0],[0,2]]"
        )
    table = table or {"payoffs": [options.payoffs]}
    stages, leads = tuple(table.get("stages", ["start"])), tuple(table.get("leads", ()))
    return Matrix(_checked(table["payoffs"]), name, stages, leads)


def _checked(payoffs: list[Any]) -> Any:
    try:
        array = np.array(payoffs)
    except ValueError as error:
        raise SparringError("game.payoffs is ragged: its rows differ in length.") from error
    if array.dtype.kind not in "if" or not array.size or not (np.abs(array) < 1e30).all():
        raise SparringError("game.payoffs must hold finite numbers, with an axis for each agent.")
    if array.size > MAX_ENTRIES or array.ndim > MAX_AGENTS + 1:
        raise SparringError(
            f"game.payoffs may have {MAX_ENTRIES:,} entries and {MAX_AGENTS} agents."
        )
    return array.astype(np.float32)
