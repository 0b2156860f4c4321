"""Maps as arrays that compiled code looks things up in.

Positions are `(x, z)` in cells, and a cell's centre is at a half.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, UInt

from sparring.games.realm import paths
from sparring.games.realm.files import Sites
from sparring.games.realm.options import SITES

SIGHT = 25
"""How many cells the hero sees each way. No flash goes as far."""
NEAR = 2
"""No step of walking ends more cells away than this, along either axis."""


class Layout(NamedTuple):
    """A grid with sites that can all be walked between."""

    free: np.ndarray
    sites: Sites


class Atlas(eqx.Module):
    """Layouts of one size with the same site ids. Two tables have a margin of `SIGHT` cells."""

    free: Bool[Array, "layout z+margin x+margin"]
    landing: Int[Array, "layout z+margin x+margin 2"]
    """The nearest cell that is connected to the sites."""
    around: UInt[Array, "layout z x"]
    """A bit for each cell within `NEAR`, so that a whole step of walking needs one look-up."""
    distance: Float[Array, "layout z x site"]
    blocks: Float[Array, "layout z x site"] | None
    """Distances without diagonals, which only Kaiwu's observation uses."""
    sites: Float[Array, "layout site 2"]
    between: Float[Array, "layout site site"]

    @classmethod
    def of(cls, layouts: Sequence[Layout], blocks: bool) -> Self:
        atlases = [cls(*_tables(layout, blocks)) for layout in layouts]
        return jax.tree.map(lambda *tables: jax.device_put(np.stack(tables)), *atlases)

    @property
    def size(self) -> np.ndarray:
        """The width and the height."""
        return np.array(self.around.shape[:0:-1])

    def path(
        self, layout: Int[Array, ""], position: Float[Array, "*at 2"], site: Int[Array, "*at"]
    ) -> Float[Array, "*at"]:
        """The walking distance to a site, interpolated between the centres of free cells."""
        cell = cell_of(position)
        offset = position - cell - 0.5
        own = look_up(self.distance, layout, cell, site)
        length = own
        for axis, unit in enumerate(np.eye(2, dtype=np.int32)):
            beside = cell + jnp.where(offset < 0, -unit, unit)
            slope = look_up(self.distance, layout, beside, site) - own
            length += jnp.where(slope < jnp.inf, slope, 0) * jnp.abs(offset[..., axis])
        return length

    def line(
        self, layout: Int[Array, ""], position: Float[Array, "*at 2"], site: Int[Array, "*at"]
    ) -> Float[Array, "*at"]:
        """The straight-line distance to a site."""
        return norm(self.sites[layout, site] - position)


def look_up(table: Array, layout: Array, cell: Int[Array, "*at 2"], *rest: Array) -> Array:
    """A table's entries at some cells. Beyond its edge, they are those of the edge."""
    index = (layout, cell[..., 1], cell[..., 0], *rest)
    return table.at[index].get(mode="clip", wrap_negative_indices=False)


def cell_of(position: Float[Array, "*at 2"]) -> Int[Array, "*at 2"]:
    return jnp.floor(position).astype(jnp.int32)


def norm(vector: Float[Array, "*at 2"]) -> Float[Array, "*at"]:
    return jnp.sqrt(vector[..., 0] ** 2 + vector[..., 1] ** 2)


def _tables(layout: Layout, blocks: bool) -> tuple:
    # A site that the table lacks is never in play, so any other can stand in for it.
    anywhere = next(iter(layout.sites.values()))
    cells = [layout.sites.get(site, anywhere) for site in range(SITES)]
    ground = paths.region(layout.free, anywhere)
    distance = paths.distances(ground, cells)
    span = 2 * NEAR + 1
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(ground, NEAR), (span, span))
    bits = 1 << np.arange(span * span, dtype=np.uint32)
    return (
        np.pad(layout.free, SIGHT),
        (paths.nearest(np.pad(ground, SIGHT)) - SIGHT).astype(np.int16),
        windows.reshape(*ground.shape, -1) @ bits,
        distance,
        paths.distances(ground, cells, diagonal=False) if blocks else None,
        np.array(cells, np.float32) + 0.5,
        np.stack([distance[z, x] for x, z in cells]),
    )
