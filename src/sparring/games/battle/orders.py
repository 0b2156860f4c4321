"""What each unit is trying to do: the allies' actions, and the enemy's own mind."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import NOBODY, cheapest, length, pick
from sparring.games.battle.world import ATTACK, EAST, NORTH, SOUTH, WEST, Stats, World

MOVE_DISTANCE = 2.0
SCAN_RANGE = 5.0
"""The enemy notices allies this near, or as near as its weapon reaches."""
CHASE_RANGE = 9.0
"""It gives up on a target that gets this far away."""
_OVERLAP = 10.0
"""More than two units can overlap, which keeps ranks positive."""
_LATER = 128.0
"""Added to a distance, this ranks it behind all others."""


class Orders(NamedTuple):
    """Where each unit goes while it has no target."""

    marching: Bool[Array, "unit copy"]
    x: Float[Array, "unit copy"]
    y: Float[Array, "unit copy"]


def target_count(arena: Arena) -> int:
    """How many actions name a target. Healers need one for every ally."""
    return max(arena.enemy_count, arena.ally_count * arena.uses("healing", side=arena.allies))


def give(
    arena: Arena, stats: Stats, world: World, action: Int[Array, "ally copy"]
) -> tuple[Orders, Int[Array, "unit copy"]]:
    """A step's orders and targets. An attack on a distant unit has the ally walk up to it."""
    allies, enemies = arena.allies, arena.enemies
    named = action - ATTACK
    target = named + arena.ally_count
    valid = (named >= 0) & (named < arena.enemy_count)
    if arena.uses("flies", side=enemies):
        valid &= stats.hits_air[allies] | ~pick(stats.flies, target)
    if arena.uses("healing", side=allies):
        heals = stats.healing[allies] > 0
        patient = (named >= 0) & (named < arena.ally_count) & pick(treatable(stats), named)
        target, valid = jnp.where(heals, named, target), jnp.where(heals, patient, valid)

    def with_enemies(ours: Array, theirs: float) -> Array:
        return jnp.concatenate([ours, jnp.full(world.x[enemies].shape, theirs, ours.dtype)])

    east = (action == EAST).astype(jnp.float32) - (action == WEST)
    north = (action == NORTH).astype(jnp.float32) - (action == SOUTH)
    point = arena.attack_point or (0.0, 0.0)
    orders = Orders(
        marching=with_enemies((action >= NORTH) & (named < 0), arena.attack_point is not None),
        x=with_enemies(world.x[allies] + MOVE_DISTANCE * east, point[0]),
        y=with_enemies(world.y[allies] + MOVE_DISTANCE * north, point[1]),
    )
    return orders, jnp.concatenate([jnp.where(valid, target, NOBODY), world.target[enemies]])


def treatable(stats: Stats) -> Bool[Array, "unit copy"]:
    return stats.biological & (stats.healing == 0)


def retarget(
    arena: Arena, stats: Stats, world: World, looks: Bool[Array, "enemy copy"]
) -> Int[Array, "unit copy"]:
    """Everyone's target for this tick. Only the enemy chooses for itself, and only as it looks."""
    target = _victims(arena, stats, world)
    if arena.uses("healing", side=arena.enemies):
        heals = stats.healing[arena.enemies] > 0
        target = jnp.where(heals, _patients(arena, stats, world), target)
    target = jnp.where(looks, target, world.target[arena.enemies])
    return jnp.concatenate([world.target[arena.allies], target])


def _victims(arena: Arena, stats: Stats, world: World) -> Int[Array, "enemy copy"]:
    """The target if in range, else the nearest in range; or the target, else the nearest seen."""
    own, reach = arena.enemies, stats.range[arena.enemies]
    scan = jnp.maximum(reach, SCAN_RANGE) if arena.attack_point else np.inf
    air = arena.uses("flies", side=arena.allies)

    def cost(slot: Array, *ally: Array) -> Array:
        x, y, alive, target, radius, its_reach, flies = ally
        gap = length(x - world.x[own], y - world.y[own]) - radius - stats.radius[own]
        current = world.target[own] == slot
        provokes = (target == arena.slots[own]) & (gap <= its_reach)
        noticed = alive & ((gap <= scan) | provokes | (current & (gap <= CHASE_RANGE)))
        if air:
            noticed &= stats.hits_air[own] | ~flies
        rank = jnp.where(current, 0, gap + _OVERLAP) + _LATER * (gap > reach)
        return jnp.where(noticed, rank, jnp.inf)

    rows = (world.x, world.y, world.alive, world.target, stats.radius, stats.range, stats.flies)
    return cheapest(cost, world.x[own].shape, *(row[arena.allies] for row in (arena.slots, *rows)))


def _patients(arena: Arena, stats: Stats, world: World) -> Int[Array, "enemy copy"]:
    """A healer tends the nearest friend who is hurt, or else follows the nearest it could heal."""
    own = arena.enemies

    def cost(slot: Array, x: Array, y: Array, eligible: Array, hurt: Array) -> Array:
        distance = length(x - world.x[own], y - world.y[own]) * (world.target[own] != slot)
        return jnp.where(eligible, distance + _LATER * ~hurt, jnp.inf)

    rows = (world.x, world.y, world.alive & treatable(stats), world.health < stats.health)
    return cheapest(cost, world.x[own].shape, *(row[own] for row in (arena.slots, *rows)))
