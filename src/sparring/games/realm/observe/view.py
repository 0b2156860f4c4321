"""The observation for unknown maps: what is in sight, where the hero has been, and the goal's
bearing. It holds no path distance.
"""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.games.realm.atlas import SIGHT, cell_of, look_up, norm
from sparring.games.realm.moves import DIRECTIONS, HEADINGS, STRIDE, compass
from sparring.games.realm.observe import status
from sparring.games.realm.observe.status import named, nearest, squashed
from sparring.games.realm.options import BUFF
from sparring.games.realm.rules import Rules, World

CHESTS = 2
RAYS = 16
TARGET = 5
PROBES = (2.0, 5.0)
"""How far away, in each direction, the hero counts its earlier visits."""
FIELDS = (
    *status.FIELDS,
    *named(goal_bearing=(TARGET,), buff_bearing=(TARGET,), chests=(CHESTS, TARGET)),
    *named(rays=(RAYS,), strides=(DIRECTIONS,), moved=(2,), visits=(len(PROBES), DIRECTIONS)),
)
TRAIL = 256
_REACH = np.arange(1, SIGHT + 1)


def observe(rules: Rules, world: World) -> dict[str, Array]:
    here = world.position
    sites = rules.atlas.sites[world.layout]
    seen = jnp.abs(cell_of(sites) - cell_of(here)).max(1) <= SIGHT
    chests, filled = nearest(norm(sites - here), world.chests & seen, CHESTS)
    targets = jnp.concatenate([jnp.stack([world.goal, BUFF]), chests])
    present = jnp.concatenate([jnp.stack([True, rules.has_buff(world) & seen[BUFF]]), filled])
    offset = sites[targets] - here
    length = norm(offset)[:, None]
    heading = offset / jnp.maximum(length, 1e-3)
    clear = _ray(rules, world, heading)[:, None] >= length - rules.radius
    features = [jnp.ones_like(length), heading, squashed(length, 16), clear]
    rows = jnp.concatenate(features, 1) * present[:, None]
    return status.observe(rules, world) | {
        "goal_bearing": rows[0],
        "buff_bearing": rows[1],
        "chests": rows[2:],
        "rays": squashed(_ray(rules, world, jnp.asarray(compass(RAYS))), 4),
        "strides": norm(rules.walk(world, jnp.asarray(HEADINGS))[:, -1] - here) / STRIDE,
        "moved": jnp.clip(world.moved / STRIDE, -1, 1),
        "visits": jnp.stack([_visits(world, reach) for reach in PROBES]),
    }


def _ray(rules: Rules, world: World, heading: Float[Array, "ray 2"]) -> Float[Array, " ray"]:
    """How many cells are clear along each heading, as far as the hero sees."""
    cells = cell_of(world.position + heading[:, None] * _REACH[:, None])
    free = look_up(rules.atlas.free, world.layout, cells + SIGHT)
    return jnp.where(free, SIGHT, _REACH - 1).min(1).astype(jnp.float32)


def _visits(world: World, reach: float) -> Float[Array, " direction"]:
    """The trail's weight in a disc beside the hero, in each direction."""
    centres = world.position - 0.5 + reach * HEADINGS
    gaps = sum((world.trail[axis] - centres[:, axis, None]) ** 2 for axis in range(2))
    return jnp.log1p(jnp.maximum(1 - gaps / reach**2, 0).sum(1)) / 4
