"""The yardstick: a script that walks the best order of chests, and neither flashes nor seeks the
buff.
"""

from typing import ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.core.data import Tree, View
from sparring.games.realm.atlas import norm
from sparring.games.realm.moves import HEADINGS, STRIDE
from sparring.games.realm.rules import Rules, World
from sparring.games.realm.tours import best_order

CAUTION = 1.25
"""It gives up on chests when the steps left are within this factor of the walk to the goal."""
SLACK = 6
_WALL = 1e4


class Plan(NamedTuple):
    made: Bool[Array, "*copy"]
    order: Int[Array, "*copy chest"]
    homeward: Bool[Array, "*copy"]


class Planner(eqx.Module):
    omniscient: ClassVar[bool] = True
    rules: Rules
    to_goal: bool = eqx.field(static=True)
    """Whether the task ends at the goal, and not at the last chest."""

    def memory(self, copies: int) -> Plan:
        no = np.zeros(copies, bool)
        return jax.device_put(Plan._make([no, np.zeros((copies, self.rules.deal.count), "i"), no]))

    def __call__(self, memory: Plan, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        if self.rules.deal.count:
            # One copy at a time, since planning is dear and few copies start on any one step.
            memory = jax.lax.map(lambda pair: self._planned(*pair), (memory, view.obs))
        actions, memory = jax.vmap(self._act)(memory, view.obs)
        return actions[:, None], memory, {}

    def greedy(self) -> Self:
        return self

    def _planned(self, plan: Plan, world: World) -> Plan:
        def make() -> Plan:
            atlas = self.rules.atlas
            chests = jnp.argsort(~world.chests)[: self.rules.deal.count]
            between = atlas.between[world.layout, chests]
            first = atlas.path(world.layout, world.position, chests)
            order = best_order(first, between[:, chests], between[:, world.goal] * self.to_goal)
            return plan._replace(made=jnp.bool(True), order=chests[order])

        return jax.lax.cond(plan.made, lambda: plan, make)

    def _act(self, plan: Plan, world: World) -> tuple[Int[Array, ""], Plan]:
        rules, atlas = self.rules, self.rules.atlas
        walk_home = atlas.path(world.layout, world.position, world.goal) / STRIDE
        late = rules.steps_left(world) <= CAUTION * walk_home + SLACK
        homeward = plan.homeward | (late & self.to_goal)
        stops = jnp.append(plan.order, world.goal)
        target = stops[jnp.argmax(jnp.append(world.chests[plan.order] & ~homeward, True))]

        frames = rules.walk(world, jnp.asarray(HEADINGS))
        ends = frames[:, -1]
        cost = atlas.path(world.layout, ends, target)
        cost -= _WALL * rules.touches(world, frames, target).any(1)
        cost += 2 * _WALL * (target != world.goal) * rules.touches(world, frames, world.goal).any(1)
        # Standing still or turning back can look best at a narrow door or behind the goal.
        undone = jnp.minimum(norm(ends - world.position), norm(ends - world.position + world.moved))
        return jnp.argmin(cost + 3 * (undone < 0.1)), plan._replace(homeward=homeward)
