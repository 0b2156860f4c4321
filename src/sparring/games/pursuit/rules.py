"""How pursuers and evaders move and meet."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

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
    capture_steps: Int[Array, ""]
    """The sum, over the evaders caught so far, of the step on which each was caught."""
    messages: Float[Array, "pursuer word"] | None
    """What each pursuer said with its last action. None in a game without messages."""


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


def picked(picks: Bool[Array, "*batch other"], values: Float[Array, "other value"]) -> Array:
    """The picked row of `values`, or zeros. On a CPU this sum is quicker than a gather."""
    return jnp.sum(jnp.where(picks[..., None], values, 0), -2)


def prey_of(world: World, counted: Bool[Array, " evader"]) -> Bool[Array, "pursuer evader"]:
    """Each pursuer's pick of the nearest among the `counted` evaders."""
    return nearest(jnp.where(counted, distances(world.pursuers, world.evaders), jnp.inf), 1)[:, 0]


def wall_distance(options: Options, bodies: Bodies) -> Float[Array, " agent"]:
    return jnp.minimum(bodies.position, options.size - bodies.position).min(-1)


def escaped(options: Options, evaders: Bodies) -> Bool[Array, " evader"]:
    """Who has left by an open boundary. They stay at the edge, where nobody is ever caught."""
    if options.boundary == "walls":
        return jnp.zeros_like(evaders.alive)
    return ~evaders.alive & (wall_distance(options, evaders) <= 0)


def caught(options: Options, evaders: Bodies) -> Bool[Array, " evader"]:
    return ~evaders.alive & ~escaped(options, evaders)


def begin(options: Options, pursuers: Array, evaders: Array) -> World:
    """Everyone at rest at the given places."""

    def at_rest(position: Array) -> Bodies:
        still = jnp.zeros_like(position)
        return Bodies(position, still, still, jnp.ones(len(position), bool))

    silence = jnp.zeros((len(pursuers), options.message_size)) if options.message_size else None
    return World(at_rest(pursuers), at_rest(evaders), jnp.int32(0), jnp.int32(0), silence)


def step(options: Options, world: World, actions: dict[str, Array]) -> World:
    pursuers = _move(options, world.pursuers, actions[PURSUERS], options.pursuer_speed)
    evaders = _move(options, world.evaders, actions[EVADERS], options.evader_top_speed)
    out = _held(options, evaders, pursuers)
    if options.boundary == "open":
        out |= wall_distance(options, evaders) <= 0
    evaders, time = evaders._replace(alive=evaders.alive & ~out), world.time + 1
    captures = jnp.sum(world.evaders.alive & caught(options, evaders))
    messages = _said(options, actions[PURSUERS]) if options.message_size else None
    return World(pursuers, evaders, time, world.capture_steps + time * captures, messages)


def _held(options: Options, evaders: Bodies, pursuers: Bodies) -> Bool[Array, " evader"]:
    distance = distances(evaders, pursuers)
    if options.capture == "touch":
        return distance.min(-1) <= options.capture_radius
    near = (distance <= options.capture_radius) & (distance > 0)
    rays = unit(pursuers.position - evaders.position[:, None])
    cosine = jnp.sum(rays[:, :, None] * rays[:, None], -1)
    apart = cosine <= math.cos(math.radians(options.capture_angle))
    pairs = near[:, :, None] & near[:, None] & ~np.eye(len(pursuers.alive), dtype=bool)
    return jnp.any(pairs & apart, (1, 2))


def _is_discrete(action: Array) -> bool:
    # Scripts steer freely in both action modes, so that the mode never weakens an opponent.
    return jnp.issubdtype(action.dtype, jnp.integer)


def _said(options: Options, action: Array) -> Float[Array, "pursuer word"]:
    if _is_discrete(action):
        # Word 0 is silence, so the first actions mean what they do in a game without messages.
        word = action[:, None] // options.directions
        return (word == np.arange(1, options.message_size + 1)).astype(jnp.float32)
    return jnp.clip(action[:, 2:], -1, 1)


def _move(options: Options, bodies: Bodies, action: Array, top_speed: float) -> Bodies:
    if _is_discrete(action):
        direction = action % options.directions if options.message_size else action
        action = jnp.asarray(DIRECTIONS)[direction]
    alive = bodies.alive[:, None]
    thrust = alive * jnp.clip(action[:, :2], -1, 1)
    velocity = bodies.velocity + options.acceleration * options.step_seconds * thrust
    velocity *= alive * (top_speed / jnp.maximum(length(velocity), top_speed))[:, None]
    free = bodies.position + options.step_seconds * velocity
    position = jnp.clip(free, 0, options.size)
    hit_wall = (free < 0) | (free > options.size)
    return Bodies(position, jnp.where(hit_wall, 0, velocity), thrust, bodies.alive)
