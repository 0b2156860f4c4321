"""The default observation, for a hero who knows the map: path distances, and how each action
would change them. Chests are listed by distance, which says nothing of the best order.
"""

import jax.numpy as jnp
from jaxtyping import Array

from sparring.games.realm.atlas import cell_of, look_up
from sparring.games.realm.deal import IDS
from sparring.games.realm.moves import DIRECTIONS, FLASH, HEADINGS, STRIDE
from sparring.games.realm.observe import status
from sparring.games.realm.observe.status import named, nearest, squashed
from sparring.games.realm.options import BUFF, SITES
from sparring.games.realm.rules import Rules, World

CHESTS = 3
TARGET = 6 + 2 * DIRECTIONS
FIELDS = (
    *status.FIELDS,
    *named(goal=(TARGET,), buff=(TARGET,), chests=(CHESTS, TARGET), sites=(2, SITES)),
)
TRAIL = 32
FAR, CLOSE = 64.0, 6.0


def observe(rules: Rules, world: World) -> dict[str, Array]:
    atlas, layout, here = rules.atlas, world.layout, world.position
    lengths = atlas.path(layout, here, IDS)
    chests, filled = nearest(lengths, world.chests, CHESTS)
    targets = jnp.concatenate([jnp.stack([world.goal, BUFF]), chests])
    present = jnp.concatenate([jnp.stack([True, rules.has_buff(world)]), filled])

    headings, length = jnp.asarray(HEADINGS), lengths[targets, None]
    walked = atlas.path(layout, rules.walk(world, headings)[:, -1], targets[:, None])
    landings = cell_of(rules.landing(world, headings))
    flashed = look_up(atlas.distance, layout, landings, targets[:, None])
    features = [
        jnp.ones_like(length),
        squashed(length, FAR),
        squashed(length, CLOSE),
        squashed(atlas.between[layout, world.goal, targets, None], FAR),
        jnp.clip((atlas.sites[layout, targets] - here) / CLOSE, -1, 1) * (length < 2 * CLOSE),
        (length - walked) / STRIDE,
        jnp.clip((length - flashed) / (4 * FLASH), -1, 2) * rules.can_flash(world),
    ]
    rows = jnp.concatenate(features, 1) * present[:, None]
    return status.observe(rules, world) | {
        "goal": rows[0],
        "buff": rows[1],
        "chests": rows[2:],
        "sites": jnp.stack([world.chests, squashed(lengths, FAR)]),
    }
