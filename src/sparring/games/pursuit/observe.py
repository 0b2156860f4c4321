"""What pursuers and evaders see. Every feature lies within about [-1, 1]."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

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
    heard = (MATES + 1) * options.message_size if group == PURSUERS else 0
    if options.observation == "global":
        return 6 + 5 * (options.pursuers + options.evaders - 1) + heard
    return 12 + 5 * MATES + (2 if group == EVADERS else 0) + heard


def state_width(options: Options) -> int:
    return 5 * (options.pursuers + options.evaders) + 1 + options.pursuers * options.message_size


def observe(options: Options, world: World, group: str) -> Float[Array, "agent feature"]:
    own, others = world.pursuers, world.evaders
    if group != PURSUERS:
        own, others = others, own
    features = [
        _placed(options, own),
        wall_distance(options, own) / (options.size / 2),
        jnp.full(len(own.alive), _time_left(options, world)),
    ]
    visible = _visible(options, own, others)
    if options.observation == "global":
        features += _everyone(options, own, others, visible)
    else:
        features += _neighbours(options, own, others, visible)
        if group == EVADERS:
            share = len(others.alive) / (len(others.alive) + options.evaders)
            # Both sides see equally far, so an evader is seen just when it sees a pursuer.
            seen = own.alive if options.sight is None else visible.any(-1)
            features += [jnp.full(len(own.alive), share), seen]
    if group == PURSUERS and world.messages is not None:
        features += _heard(own, world.messages)
    rows = [feature.reshape(len(own.alive), -1) for feature in features]
    return jnp.where(own.alive[:, None], jnp.concatenate(rows, -1), 0)


def state(options: Options, world: World) -> Float[Array, " feature"]:
    """Everyone's position, velocity and presence, the time left, and any messages."""
    teams = [
        jnp.column_stack([_placed(options, team), team.alive]) * team.alive[:, None]
        for team in (world.pursuers, world.evaders)
    ]
    shown = jnp.append(jnp.concatenate(teams), _time_left(options, world))
    return shown if world.messages is None else jnp.append(shown, world.messages)


def _visible(options: Options, own: Bodies, others: Bodies) -> Bool[Array, "#agent other"]:
    if options.sight is None:
        return others.alive[None]
    return others.alive & (distances(own, others) <= options.sight)


def _nearest_mates(own: Bodies) -> Bool[Array, "agent pick agent"]:
    mate = own.alive & ~np.eye(len(own.alive), dtype=bool)
    return nearest(jnp.where(mate, distances(own, own), jnp.inf), MATES)


def _heard(own: Bodies, messages: Float[Array, "agent word"]) -> list[Array]:
    """The nearest team-mates' messages, then the mean of all team-mates' so that none is lost."""
    return [
        picked(_nearest_mates(own), messages),
        (messages.sum(0) - messages) / (len(messages) - 1),
    ]


def _neighbours(options: Options, own: Bodies, others: Bodies, visible: Array) -> list[Array]:
    """The nearest opponent in sight, then the nearest team-mates."""
    opponent = nearest(jnp.where(visible, distances(own, others), jnp.inf), 1)
    seen = _relative(options, own, *_motion_of(others, opponent))[:, 0]
    offset, velocity, present = seen[:, :2], seen[:, 2:4], seen[:, 4]
    mates = _relative(options, own, *_motion_of(own, _nearest_mates(own)))
    return [unit(offset), length(offset), velocity, present, mates]


def _everyone(options: Options, own: Bodies, others: Bodies, visible: Array) -> list[Array]:
    """Every opponent in order, then every team-mate, starting with the next after oneself."""
    count = len(own.alive)
    following = (np.arange(count)[:, None] + np.arange(1, count)) % count
    mates = (part[following] for part in (own.position, own.velocity, own.alive))
    opponents = _relative(options, own, others.position, others.velocity, visible)
    return [opponents, _relative(options, own, *mates)]


def _motion_of(bodies: Bodies, picks: Bool[Array, "agent pick other"]) -> tuple[Array, ...]:
    return picked(picks, bodies.position), picked(picks, bodies.velocity), picks.any(-1)


def _relative(
    options: Options, own: Bodies, position: Array, velocity: Array, present: Array
) -> Float[Array, "agent other 5"]:
    """The offset and relative velocity of each other, and 1; all zeros for one not `present`."""
    offset = (position - own.position[:, None]) / options.size
    velocity = (velocity - own.velocity[:, None]) / (2 * _top_speed(options))
    present = jnp.broadcast_to(present, offset.shape[:2])[..., None]
    return jnp.concatenate([offset * present, velocity * present, present], -1)


def _placed(options: Options, bodies: Bodies) -> Float[Array, "agent 4"]:
    position = 2 * bodies.position / options.size - 1
    return jnp.concatenate([position, bodies.velocity / _top_speed(options)], -1)


def _top_speed(options: Options) -> float:
    return max(options.pursuer_speed, options.evader_top_speed)


def _time_left(options: Options, world: World) -> Array:
    return 1 - world.time / options.max_steps
