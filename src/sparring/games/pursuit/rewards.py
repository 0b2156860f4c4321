"""What each side is paid.

Shaping is the change of a potential, so that it sums to a bounded amount however long an episode
lasts, and escorting the evader earns nothing.
"""

import math

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import (
    EVADERS,
    PURSUERS,
    World,
    caught,
    distances,
    escaped,
    length,
    nearest,
    picked,
    prey_of,
    unit,
    wall_distance,
)

_WEIGHTS = {
    "capture": 10.0,
    "approach": 0.5,
    "close_in": 1.0,
    "flank": 0.3,
    "step": 0.05,
    "timeout": 1.0,
    "survive": 0.01,
    "boundary": 0.0,
    "jerk": 0.0,
    "escape": 10.0,
    "sector": 0.3,
}
# Terms that an option switches off stay listed, so that a run's weights fit the game's variants.
TERMS = {
    PURSUERS: (
        "capture",
        "approach",
        "close_in",
        "flank",
        "step",
        "timeout",
        "escape",
        "boundary",
        "sector",
    ),
    EVADERS: ("capture", "approach", "timeout", "survive", "boundary", "jerk", "escape"),
}
_LEAVING = 50.0
"""One weight serves both sides: 0.1 for an evader near the edge makes 5 for a pursuer leaving."""


def weights(options: Options) -> dict[str, float]:
    return _WEIGHTS | ({"boundary": 0.1} if options.boundary == "open" else {})


def terms(
    options: Options, before: World, after: World, timed_out: Bool[Array, ""]
) -> dict[str, dict[str, Array]]:
    """Each term before its weight. Penalties are negative here, so weights are positive."""
    played, free = before.evaders.alive, after.evaders.alive
    was = distances(before.evaders, before.pursuers)
    now = distances(after.evaders, after.pursuers)
    captures = played & caught(options, after.evaders)
    escapes = played & escaped(options, after.evaders)
    approach = played * (was.min(-1) - now.min(-1))
    closeness = jnp.clip(1 - now.min(-1) / (2 * options.capture_radius), -1, 1)
    timeout = timed_out * free * closeness
    return {
        PURSUERS: {
            "capture": captures.sum(),
            "approach": approach.sum(),
            "close_in": (played * (was - now).mean(-1)).sum(),
            "step": jnp.float32(-1),
            "timeout": timeout.sum(),
            "escape": -escapes.sum(),
            "boundary": -_LEAVING * _leaving(options, before, after),
            **_surrounding(options, before, after),
        },
        EVADERS: {
            "capture": -1.0 * captures,
            "approach": -approach,
            "timeout": -timeout,
            "survive": free,
            "boundary": -1.0 * (played & (wall_distance(options, after.evaders) < 0.5)),
            "jerk": -(played * length(after.evaders.thrust - before.evaders.thrust)),
            "escape": escapes,
        },
    }


def _leaving(options: Options, before: World, after: World) -> Array:
    """How many pursuers have just run into an open boundary."""
    if options.boundary == "walls":
        return jnp.int32(0)
    was, now = (wall_distance(options, world.pursuers) for world in (before, after))
    return jnp.sum((was > 0) & (now <= 0))


def _surrounding(options: Options, before: World, after: World) -> dict[str, Array]:
    """`flank` and `sector`, of which only one is ever paid."""
    played, free, nothing = before.evaders.alive, after.evaders.alive, jnp.float32(0)
    if options.flank == "sector":
        # The last evader to go still counts, or catching it would forfeit the potential.
        remaining = jnp.where(free.any(), free, played)
        return {"flank": nothing, "sector": _sector(after, remaining) - _sector(before, played)}
    flank = _flanked(after)
    if options.flank == "change":
        flank -= _flanked(before)
    return {"flank": (played * flank).sum(), "sector": nothing}


def _sector(world: World, counted: Bool[Array, " evader"]) -> Float[Array, " pursuer"]:
    """From 0 to 1, how far each pursuer has an equal share of the circle to itself.

    The circle is around its nearest evader. Sectors are not assigned by index, which a policy
    without agent ids could not observe.
    """
    count = len(world.pursuers.alive)
    prey = picked(prey_of(world, counted), world.evaders.position)
    own, all_ = (world.pursuers.position - prey)[:, None], world.pursuers.position - prey[:, None]
    cross = own[..., 0] * all_[..., 1] - own[..., 1] * all_[..., 0]
    angle = jnp.arctan2(jnp.abs(cross), jnp.sum(own * all_, -1))
    gap = jnp.where(np.eye(count, dtype=bool), jnp.inf, angle).min(-1)
    return jnp.minimum(gap * count / math.tau, 1)


def _flanked(world: World) -> Float[Array, " evader"]:
    """1 where the two nearest pursuers subtend 120 to 160 degrees at the evader."""
    picks = nearest(distances(world.evaders, world.pursuers), 2)
    rays = unit(picked(picks, world.pursuers.position) - world.evaders.position[:, None])
    cosine = jnp.sum(rays[:, 0] * rays[:, 1], -1)
    wide = (cosine <= math.cos(math.radians(120))) & (cosine >= math.cos(math.radians(160)))
    return (wide & picks[:, 1].any(-1)).astype(jnp.float32)
