"""A step of battle: its ticks, its reward and its end."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from sparring.games.battle import combat, movement, orders
from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import NOBODY, length, pick
from sparring.games.battle.world import NO_OP, TICK, TICKS, Stats, World

TERMS = ("damage", "kill", "win")
KILL_REWARD, WIN_REWARD, FULL_RETURN = 10.0, 200.0, 20.0
SHOT_DELAY = (-0.0625, 0.125)


class Result(NamedTuple):
    terms: dict[str, Float[Array, " copy"]]
    allies_stand: Bool[Array, " copy"]
    """Whether an ally other than a healer lives."""
    enemies_stand: Bool[Array, " copy"]
    kills: Int[Array, " copy"]
    survivors: Int[Array, " copy"]


class Luck(NamedTuple):
    """All the chance in one step."""

    delay: Float[Array, " unit"]
    """The seconds that a shot adds to the weapon's period."""
    look: Int[Array, " enemy"]
    """The one tick at which each enemy reconsiders its target."""


def draw_luck(arena: Arena, key: PRNGKeyArray) -> Luck:
    count, (low, high) = len(arena.kinds), SHOT_DELAY
    noise = jax.random.uniform(key, (count + arena.enemy_count,))
    return Luck(low + (high - low) * noise[:count], (TICKS * noise[count:]).astype(jnp.int32))


def step(
    arena: Arena, world: World, action: Int[Array, "ally copy"], luck: Luck
) -> tuple[World, Result]:
    stats = arena.stats(world.kind)
    action = jnp.where(world.alive[arena.allies], action, NO_OP).astype(jnp.int32)
    given, target = orders.give(arena, stats, world, action)

    def tick(index: Array, world: World) -> World:
        target = orders.retarget(arena, stats, world, luck.look == index)
        return _act(arena, stats, world._replace(target=target), given, luck.delay)

    start = world._replace(target=target, last_action=action, time=world.time + 1)
    after = jax.lax.fori_loop(0, TICKS, tick, start)
    return after, _result(arena, stats, world, after)


def _act(arena: Arena, stats: Stats, world: World, given: orders.Orders, delay: Array) -> World:
    target = world.target
    x, y = pick(world.x, target), pick(world.y, target)
    # One look-up tells both whether the target lives and how wide it is.
    radius = pick(stats.radius * world.alive, target)
    aiming = world.alive & (target != NOBODY) & (radius > 0)
    engaged = aiming & (length(x - world.x, y - world.y) <= stats.range + stats.radius + radius)
    walking = world.alive & jnp.where(aiming, ~engaged, given.marching)
    goal = jnp.where(aiming, x, given.x), jnp.where(aiming, y, given.y)
    next_x, next_y = movement.move(arena, stats, world, walking, *goal)
    scene = combat.Scene(x, y, engaged, (next_x - world.x) / TICK, (next_y - world.y) / TICK)
    return combat.fight(arena, stats, world, scene, delay)._replace(x=next_x, y=next_y)


def _result(arena: Arena, stats: Stats, before: World, after: World) -> Result:
    allies, enemies = arena.allies, arena.enemies

    def strength(world: World) -> Array:
        return ((world.health + world.shield) * world.alive)[enemies]

    fights = after.alive & (stats.healing == 0)
    allies_stand, enemies_stand = fights[allies].any(0), fights[enemies].any(0)
    kill = KILL_REWARD * (before.alive & ~after.alive)[enemies].sum(0)
    # SMAC takes the absolute value, and so pays for the enemy's recovery as it does for damage.
    damage = abs((strength(before) - strength(after)).sum(0) + kill) - kill
    win = WIN_REWARD * (allies_stand & ~enemies_stand)
    full = (stats.health + stats.shield + KILL_REWARD)[enemies].sum(0) + WIN_REWARD
    paid = zip(TERMS, (damage, kill, win), strict=True)
    return Result(
        terms={name: term * (FULL_RETURN / full) for name, term in paid},
        allies_stand=allies_stand,
        enemies_stand=enemies_stand,
        kills=(~after.alive[enemies]).sum(0),
        survivors=after.alive[allies].sum(0),
    )
