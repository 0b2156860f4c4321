"""How pursuers and evaders start, move and meet."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from sparring.games.pursuit.options import Options

PURSUERS, EVADERS = "pursuers", "evaders"

# The four directions come first, so that they keep their numbers among the nine.
DIRECTIONS = np.array(
    [[1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1], [0, 0]], np.float32
)


class Bodies(NamedTuple):
    position: Float[Array, "agent 2"]
    velocity: Float[Array, "agent 2"]
    thrust: Float[Array, "agent 2"]
    """The last action, in [-1, 1]."""
    alive: Bool[Array, " agent"]


class World(NamedTuple):
    pursuers: Bodies
    evaders: Bodies
    time: Int[Array, ""]


def length(vector: Float[Array, "*batch 2"]) -> Float[Array, "*batch"]:
    return jnp.sqrt(vector[..., 0] ** 2 + vector[..., 1] ** 2)


def unit(vector: Float[Array, "*batch 2"]) -> Float[Array, "*batch 2"]:
    return vector / jnp.maximum(length(vector), 1e-6)[..., None]


def distances(these: Bodies, those: Bodies) -> Float[Array, "these those"]:
    return length(those.position - these.position[:, None])


def nearest(distance: Float[Array, "*batch other"], count: int) -> Bool[Array, "*batch k other"]:
    """One-hot picks of the `count` nearest, nearest first. Those infinitely far are not picked."""
    picks = []
    for _ in range(count):
        pick = jnp.arange(distance.shape[-1]) == jnp.argmin(distance, -1, keepdims=True)
        picks.append(pick & jnp.isfinite(distance))
        distance = jnp.where(pick, jnp.inf, distance)
    return jnp.stack(picks, -2)


def picked(picks: Bool[Array, "*batch other"], values: Float[Array, "other 2"]) -> Array:
    """The picked row of `values`, or zeros. On a CPU this sum is quicker than a gather."""
    return jnp.sum(jnp.where(picks[..., None], values, 0), -2)


def wall_distance(options: Options, bodies: Bodies) -> Float[Array, " agent"]:
    return jnp.minimum(bodies.position, options.size - bodies.position).min(-1)


def reset(options: Options, key: PRNGKeyArray) -> World:
    def at_rest(position: Array) -> Bodies:
        still = jnp.zeros_like(position)
        return Bodies(position, still, still, jnp.ones(len(position), bool))

    def world(position: Array) -> World:
        pursuers, evaders = jnp.split(position, [options.pursuers])
        return World(at_rest(pursuers), at_rest(evaders), jnp.int32(0))

    def too_close(attempt: tuple[Array, Array]) -> Array:
        tries, position = attempt
        start = world(position)
        gap = distances(start.pursuers, start.evaders).min()
        return (tries == 0) | (gap < options.start_distance)

    def redraw(attempt: tuple[Array, Array]) -> tuple[Array, Array]:
        tries, position = attempt
        low, high = options.start_margin, options.size - options.start_margin
        draw = jax.random.fold_in(key, tries)
        return tries + 1, jax.random.uniform(draw, position.shape, minval=low, maxval=high)

    nowhere = jnp.zeros((options.pursuers + options.evaders, 2))
    return world(jax.lax.while_loop(too_close, redraw, (jnp.int32(0), nowhere))[1])


def step(options: Options, world: World, actions: dict[str, Array]) -> World:
    pursuers = _move(options, world.pursuers, actions[PURSUERS], options.pursuer_speed)
    evaders = _move(options, world.evaders, actions[EVADERS], options.evader_speed)
    caught = distances(evaders, pursuers).min(-1) <= options.capture_radius
    return World(pursuers, evaders._replace(alive=evaders.alive & ~caught), world.time + 1)


def _move(options: Options, bodies: Bodies, action: Array, top_speed: float) -> Bodies:
    # Scripts steer freely in both action modes, so that the mode never weakens an opponent.
    if jnp.issubdtype(action.dtype, jnp.integer):
        action = jnp.asarray(DIRECTIONS)[action]
    alive = bodies.alive[:, None]
    thrust = alive * jnp.clip(action, -1, 1)
    velocity = bodies.velocity + options.acceleration * options.step_seconds * thrust
    velocity *= alive * (top_speed / jnp.maximum(length(velocity), top_speed))[:, None]
    free = bodies.position + options.step_seconds * velocity
    position = jnp.clip(free, 0, options.size)
    hit_wall = (free < 0) | (free > options.size)
    return Bodies(position, jnp.where(hit_wall, 0, velocity), thrust, bodies.alive)
