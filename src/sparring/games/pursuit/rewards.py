"""What each side is paid.

Shaping is the change of a potential, so that it sums to a bounded amount however long an episode
lasts, and escorting the evader earns nothing.
"""

import math

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from sparring.games.pursuit.options import Options
from sparring.games.pursuit.rules import (
    EVADERS,
    PURSUERS,
    World,
    distances,
    length,
    nearest,
    picked,
    unit,
    wall_distance,
)

WEIGHTS = {
    "capture": 10.0,
    "approach": 0.5,
    "close_in": 1.0,
    "flank": 0.3,
    "step": 0.05,
    "timeout": 1.0,
    "survive": 0.01,
    "boundary": 0.0,
    "jerk": 0.0,
}
TERMS = {
    PURSUERS: ("capture", "approach", "close_in", "flank", "step", "timeout"),
    EVADERS: ("capture", "approach", "timeout", "survive", "boundary", "jerk"),
}


def terms(
    options: Options, before: World, after: World, timed_out: Bool[Array, ""]
) -> dict[str, dict[str, Array]]:
    """Each term before its weight. Penalties are negative here, so weights are positive."""
    played, free = before.evaders.alive, after.evaders.alive
    was = distances(before.evaders, before.pursuers)
    now = distances(after.evaders, after.pursuers)
    caught = played & ~free
    approach = played * (was.min(-1) - now.min(-1))
    flank = _flanked(after, now)
    if options.flank == "change":
        flank -= _flanked(before, was)
    closeness = jnp.clip(1 - now.min(-1) / (2 * options.capture_radius), -1, 1)
    timeout = timed_out * free * closeness
    return {
        PURSUERS: {
            "capture": caught.sum(),
            "approach": approach.sum(),
            "close_in": (played * (was - now).mean(-1)).sum(),
            "flank": (played * flank).sum(),
            "step": jnp.float32(-1),
            "timeout": timeout.sum(),
        },
        EVADERS: {
            "capture": -1.0 * caught,
            "approach": -approach,
            "timeout": -timeout,
            "survive": free,
            "boundary": -1.0 * (played & (wall_distance(options, after.evaders) < 0.5)),
            "jerk": -(played * length(after.evaders.thrust - before.evaders.thrust)),
        },
    }


def _flanked(world: World, distance: Float[Array, "evader pursuer"]) -> Float[Array, " evader"]:
    """1 where the two nearest pursuers subtend 120 to 160 degrees at the evader."""
    picks = nearest(distance, 2)
    rays = unit(picked(picks, world.pursuers.position) - world.evaders.position[:, None])
    cosine = jnp.sum(rays[:, 0] * rays[:, 1], -1)
    wide = (cosine <= math.cos(math.radians(120))) & (cosine >= math.cos(math.radians(160)))
    return (wide & picks[:, 1].any(-1)).astype(jnp.float32)
