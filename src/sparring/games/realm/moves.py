"""Where walking and flashing take the hero. Lengths are in cells."""

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from sparring.games.realm.atlas import NEAR, SIGHT, Atlas, cell_of, look_up

DIRECTIONS = 8
FRAMES = 3
STRIDE = 1.4
"""700 world units a step."""
FLASH = 16.0
_MARGIN = 1e-3
"""Keeps a landing inside its cell despite rounding."""


def compass(count: int) -> np.ndarray:
    """`[count, 2]`: unit vectors, anticlockwise from east."""
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], -1).round(7).astype(np.float32)


HEADINGS = compass(DIRECTIONS)


def walk(
    atlas: Atlas, layout: Int[Array, ""], position: Float[Array, "2"], stride: Float[Array, "*at 2"]
) -> Float[Array, "*at frame 2"]:
    """The position after each frame of a step.

    A frame moves along x and then along z, and drops a part that would enter a wall. So the hero
    slides along walls, and as a frame covers less than a cell, never passes through one.
    """
    cell = cell_of(position)
    around = look_up(atlas.around, layout, cell)

    def is_free(x: Array, z: Array) -> Array:
        bit = (cell_of(z) - cell[1] + NEAR) * (2 * NEAR + 1) + cell_of(x) - cell[0] + NEAR
        return (around >> bit.astype(jnp.uint32)) & 1 == 1

    x, z = position
    dx, dz = stride[..., 0] / FRAMES, stride[..., 1] / FRAMES
    frames = []
    for _ in range(FRAMES):
        x = jnp.where(is_free(x + dx, z), x + dx, x)
        z = jnp.where(is_free(x, z + dz), z + dz, z)
        frames.append(jnp.stack([x, z], -1))
    return jnp.stack(frames, -2)


def flash(
    atlas: Atlas,
    layout: Int[Array, ""],
    position: Float[Array, "2"],
    heading: Float[Array, "*at 2"],
    strict: bool,
) -> Float[Array, "*at 2"]:
    """A jump over any walls. Aimed into one, it lands on the free spot nearest to its aim, or if
    `strict` goes nowhere.
    """
    aim = position + FLASH * heading
    cell = look_up(atlas.landing, layout, cell_of(aim) + SIGHT)
    landing = jnp.clip(aim, cell + _MARGIN, cell + 1 - _MARGIN)
    if strict:
        return jnp.where((cell == cell_of(aim)).all(-1, keepdims=True), landing, position)
    return landing
