"""One tick of walking and jostling."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import length, total
from sparring.games.battle.world import TICK, Stats, World

_TINY = 1e-6
_APART = 128.0
"""Further than any terrain is long."""


def move(
    arena: Arena,
    stats: Stats,
    world: World,
    walking: Bool[Array, "unit copy"],
    goal_x: Float[Array, "unit copy"],
    goal_y: Float[Array, "unit copy"],
) -> tuple[Array, Array]:
    """Everyone's next position. Nobody is ever carried faster than its own speed."""
    terrain, stride = arena.terrain, stats.speed * TICK
    goal_x, goal_y = terrain.waypoint(world.x, world.y, goal_x, goal_y, stats.aloft)
    dx, dy = _at_most(goal_x - world.x, goal_y - world.y, stride * walking)
    push_x, push_y = _pushes(arena, stats, world, walking, world.x + dx, world.y + dy)
    dx, dy = _at_most(dx + push_x, dy + push_y, stride)
    return terrain.walk(world.x, world.y, dx, dy, stats.aloft)


def _pushes(
    arena: Arena, stats: Stats, world: World, walking: Array, x: Array, y: Array
) -> tuple[Array, Array]:
    """What undoes each overlap. A walker gives way to one who stands; equals share the work."""
    # Setting those aloft and each of the dead far apart spares the pairwise loop a mask. The
    # nudge by slot separates units that stand on the very same point.
    x = x + jnp.where(world.alive, stats.aloft * _APART, (arena.slots + 2) * _APART)
    y = y + 1e-5 * arena.slots
    yielding = 0.5 * walking

    def push(other_x: Array, other_y: Array, radius: Array, other_yielding: Array) -> tuple:
        dx, dy = x - other_x, y - other_y
        overlap = (stats.radius + radius) * jax.lax.rsqrt(dx * dx + dy * dy + _TINY) - 1
        scale = jnp.maximum(overlap, 0) * (0.5 + yielding - other_yielding)
        return scale * dx, scale * dy

    return total(push, (jnp.zeros_like(x), jnp.zeros_like(y)), x, y, stats.radius, yielding)


def _at_most(dx: Array, dy: Array, limit: Array) -> tuple[Array, Array]:
    scale = jnp.minimum(limit / (length(dx, dy) + _TINY), 1)
    return scale * dx, scale * dy
