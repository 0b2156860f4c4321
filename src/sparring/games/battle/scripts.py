"""The scripted players of the allies. They see everything, but take only legal actions."""

from functools import partial
from typing import ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray

from sparring.core.data import Tree, View
from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import NOBODY, cheapest, length, one_copy, pick, total
from sparring.games.battle.observe import available
from sparring.games.battle.orders import treatable
from sparring.games.battle.world import ATTACK, HEADINGS, NO_OP, NORTH, STOP, Stats, World

SAFE_GAP = 1.6
"""A kiting unit shoots only with this much room beyond the reach of what it outranges."""


class Heuristic(eqx.Module):
    """SMAC's baseline: each unit locks onto the nearest enemy until that one dies."""

    omniscient: ClassVar[bool] = True
    arena: Arena = eqx.field(static=True)
    legal: bool = eqx.field(static=True, default=True)
    """False orders attacks from any distance, as SMAC does without `heuristic_rest`."""

    def memory(self, copies: int) -> Int[np.ndarray, "copy ally"]:
        """One more than the slot that each unit has locked onto."""
        return np.zeros((copies, self.arena.ally_count), np.int32)

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        action, memory = jax.vmap(partial(one_copy, self._decide))(view.obs, memory)
        return action, memory, {}

    def greedy(self) -> Self:
        return self

    def _decide(self, world: World, memory: Array) -> tuple[Array, Array]:
        stats = self.arena.stats(world.kind)
        target = _choose(self.arena, stats, world, memory - 1)
        return _pursue(self.arena, stats, world, target, self.legal), target + 1


def kite(arena: Arena, world: World) -> Int[Array, "ally copy"]:
    """Shoot the nearest enemy, but first back away from any that is outranged and close."""
    stats, own = arena.stats(world.kind), arena.allies
    attack = _pursue(arena, stats, world, _choose(arena, stats, world, NOBODY), legal=True)
    # Where each unit stands, then where it would be after a second's run in each direction.
    runs = np.concatenate([[[0, 0]], HEADINGS], dtype=np.float32)[:, :, None]
    x = world.x[own, None] + runs[:, 0] * stats.speed[own, None]
    y = world.y[own, None] + runs[:, 1] * stats.speed[own, None]

    def threat(its_x: Array, its_y: Array, armed: Array, reach: Array, radius: Array) -> tuple:
        distance = length(x - its_x, y - its_y)
        gap = distance[:, 0] - radius - stats.radius[own] - reach
        close = armed & (reach < stats.range[own]) & (gap < SAFE_GAP)
        return armed / (distance[:, 1:] + 1) ** 2, close.astype(jnp.float32)

    rows = (world.x, world.y, world.alive & (stats.damage > 0), stats.range, stats.radius)
    zeros = jnp.zeros_like(x[:, 1:]), jnp.zeros_like(x[:, 0])
    danger, close = total(threat, zeros, *(row[arena.enemies] for row in rows))
    west, south, east, north = arena.terrain.bounds
    for gap in (x - west, east - x, y - south, north - y):
        danger += 0.5 / (jnp.maximum(gap[:, 1:], 0) + 1) ** 2
    flight = _best_move(available(arena, world), -danger)
    return jnp.where((close > 0) & world.alive[own], flight, attack)


def _choose(arena: Arena, stats: Stats, world: World, kept: Array | int) -> Array:
    """`kept` while it is a fit target, else the nearest that is: for a healer, a hurt friend."""
    own = arena.allies

    def cost(slot: Array, x: Array, y: Array, alive: Array, flies: Array, hurt: Array) -> Array:
        friend = slot < arena.ally_count
        foe = ~friend & (stats.hits_air[own] | ~flies)
        fit = alive & jnp.where(stats.healing[own] > 0, friend & hurt, foe)
        return jnp.where(fit, length(x - world.x[own], y - world.y[own]) * (slot != kept), jnp.inf)

    hurt = treatable(stats) & (world.health < stats.health)
    rows = (arena.slots, world.x, world.y, world.alive, stats.flies, hurt)
    return cheapest(cost, world.x[own].shape, *rows)


def _pursue(arena: Arena, stats: Stats, world: World, target: Array, legal: bool) -> Array:
    """Attack or heal the target if that is allowed, else move along the axis it is furthest on."""
    own = arena.allies
    action = ATTACK + target - arena.ally_count * (target >= arena.ally_count)
    if legal:
        mask = available(arena, world)
        allowed = (mask & (action[:, None] == np.arange(mask.shape[1])[:, None])).any(1)
        dx, dy = pick(world.x, target) - world.x[own], pick(world.y, target) - world.y[own]
        gain = dx[:, None] * HEADINGS[:, :1] + dy[:, None] * HEADINGS[:, 1:]
        action = jnp.where(allowed, action, _best_move(mask, gain))
    return jnp.where(world.alive[own], jnp.where(target == NOBODY, STOP, action), NO_OP)


def _best_move(mask: Array, gain: Array) -> Array:
    moves = mask[:, NORTH:ATTACK]
    return jnp.where(moves.any(1), NORTH + jnp.where(moves, gain, -jnp.inf).argmax(1), STOP)
