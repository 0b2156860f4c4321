"""What pursuers and evaders see. Every feature lies within about [-1, 1]."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import (
    EVADERS,
    PURSUERS,
    Bodies,
    World,
    distances,
    length,
    nearest,
    picked,
    unit,
    wall_distance,
)

MATES = 2
"""How many team-mates the partial observation shows."""


def width(options: Options, group: str) -> int:
    if options.observation == "global":
        return 6 + 5 * (options.pursuers + options.evaders - 1)
    return 12 + 5 * MATES + (2 if group == EVADERS else 0)


def state_width(options: Options) -> int:
    return 5 * (options.pursuers + options.evaders) + 1


def observe(options: Options, world: World, group: str) -> Float[Array, "agent feature"]:
    own, others = world.pursuers, world.evaders
    if group != PURSUERS:
        own, others = others, own
    features = [
        _placed(options, own),
        wall_distance(options, own) / (options.size / 2),
        jnp.full(len(own.alive), _time_left(options, world)),
    ]
    if options.observation == "global":
        features += _everyone(options, own, others)
    else:
        features += _neighbours(options, own, others)
        if group == EVADERS:
            count = len(others.alive)
            features += [jnp.full(len(own.alive), count / (count + options.evaders)), own.alive]
    rows = [feature.reshape(len(own.alive), -1) for feature in features]
    return jnp.where(own.alive[:, None], jnp.concatenate(rows, -1), 0)


def state(options: Options, world: World) -> Float[Array, " feature"]:
    """Everyone's position and velocity, whether they are still in the game, and the time left."""
    teams = [
        jnp.column_stack([_placed(options, team), team.alive]) * team.alive[:, None]
        for team in (world.pursuers, world.evaders)
    ]
    return jnp.append(jnp.concatenate(teams), _time_left(options, world))


def _neighbours(options: Options, own: Bodies, others: Bodies) -> list[Array]:
    """The nearest opponent, then the nearest team-mates."""
    opponent = nearest(jnp.where(others.alive, distances(own, others), jnp.inf), 1)
    seen = _relative(options, own, others, opponent)[:, 0]
    offset, velocity, present = seen[:, :2], seen[:, 2:4], seen[:, 4]
    mate = own.alive & ~np.eye(len(own.alive), dtype=bool)
    mates = nearest(jnp.where(mate, distances(own, own), jnp.inf), MATES)
    return [unit(offset), length(offset), velocity, present, _relative(options, own, own, mates)]


def _everyone(options: Options, own: Bodies, others: Bodies) -> list[Array]:
    """Every opponent in order, then every team-mate, starting with the next after oneself."""
    count, eye = len(own.alive), np.eye(len(others.alive), dtype=bool)
    opponents = jnp.broadcast_to(eye & others.alive, (count, *eye.shape))
    following = (np.arange(count)[:, None] + np.arange(1, count)) % count
    mates = (following[..., None] == np.arange(count)) & own.alive
    return [_relative(options, own, others, opponents), _relative(options, own, own, mates)]


def _relative(
    options: Options, own: Bodies, those: Bodies, picks: Array
) -> Float[Array, "agent pick 5"]:
    """The offset and relative velocity of each pick, and 1; all zeros for an empty pick."""
    offset = (picked(picks, those.position) - own.position[:, None]) / options.size
    velocity = (picked(picks, those.velocity) - own.velocity[:, None]) / (2 * _top_speed(options))
    present = picks.any(-1, keepdims=True)
    return jnp.concatenate([offset * present, velocity * present, present], -1)


def _placed(options: Options, bodies: Bodies) -> Float[Array, "agent 4"]:
    position = 2 * bodies.position / options.size - 1
    return jnp.concatenate([position, bodies.velocity / _top_speed(options)], -1)


def _top_speed(options: Options) -> float:
    return max(options.pursuer_speed, options.evader_speed)


def _time_left(options: Options, world: World) -> Array:
    return 1 - world.time / options.max_steps
