"""The 10,808 values of Kaiwu's starter kit, as a vector and a picture."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, UInt8

from sparring.core.spaces import Field
from sparring.games.realm.atlas import SIGHT, cell_of, look_up
from sparring.games.realm.files import CELL, ORIGIN
from sparring.games.realm.moves import DIRECTIONS, HEADINGS
from sparring.games.realm.rules import Rules, World

SIDE = 2 * SIGHT + 1
GRID = 128
"""The side of Kaiwu's own map. Larger maps are scaled to it in the position features."""
FIELDS = (
    Field((404,), path=("vector",)),
    Field((SIDE, SIDE, 4), "uint8", path=("image",), image=True),
)
TRAIL = 2000
FULL, VISITS = 255, 5
"""The pixel that stands for 1, and the visits that fill a cell of the memory layer."""


def flat(obs: Mapping[str, ArrayLike]) -> np.ndarray:
    """Observations with any leading axes as the platform's `[..., 10808]` floats."""
    vector = np.asarray(obs["vector"], np.float32)
    layers = np.moveaxis(np.asarray(obs["image"], np.float32) / FULL, -1, -3)
    return np.concatenate([vector, layers.reshape(*vector.shape[:-1], -1)], -1)


def observe(rules: Rules, world: World) -> dict[str, Array]:
    return {"vector": _vector(rules, world), "image": _image(rules, world)}


def _vector(rules: Rules, world: World) -> Float[Array, " 404"]:
    atlas, cell = rules.atlas, cell_of(world.position)
    assert atlas.blocks is not None
    span = np.maximum(atlas.size, GRID)
    offset = atlas.sites[world.layout] - world.position
    direction = jax.nn.one_hot(jnp.argmax(offset @ HEADINGS.T, 1), DIRECTIONS)
    length = look_up(atlas.blocks, world.layout, cell)
    sites = jnp.column_stack([direction, length / 256])
    absent = np.eye(DIRECTIONS + 1, dtype=np.float32)[-1]
    nearest = jnp.argmin(jnp.where(world.chests, length, jnp.inf))
    parts = [
        (world.position + np.array(ORIGIN) / CELL) / span,
        jax.nn.one_hot(cell * GRID // span, GRID),
        sites[jnp.where(world.chests.any(), nearest, world.goal)],
        jnp.where(world.chests[:, None], sites, absent)[1:],
        jnp.stack([rules.has_buff(world), rules.can_flash(world)]),
    ]
    return jnp.concatenate([part.ravel() for part in parts])


def _image(rules: Rules, world: World) -> UInt8[Array, "z x 4"]:
    cell = cell_of(world.position)
    sites = cell_of(rules.atlas.sites[world.layout]).T

    def counts(cells: Int[Array, "2 item"], weight: ArrayLike = 1) -> Array:
        x, z = cells - cell[:, None] + SIGHT
        blank = jnp.zeros((SIDE, SIDE), jnp.int32)
        return blank.at[z, x].add(weight, mode="drop", wrap_negative_indices=False)

    corner = (world.layout, cell[1], cell[0])
    layers = [
        jax.lax.dynamic_slice(rules.atlas.free, corner, (1, SIDE, SIDE))[0] * FULL,
        counts(sites[:, world.goal, None]) * FULL,
        counts(sites, world.chests.astype(jnp.int32)) * FULL,
        counts(world.trail) * (FULL // VISITS),
    ]
    return jnp.minimum(jnp.stack(layers, -1), FULL).astype(jnp.uint8)
