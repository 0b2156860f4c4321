"""The ground: which cells can be entered, and the way round those that cannot."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

OPEN, CLIFF, WALL = CELLS = ".", "^", "#"
STRAIGHT = -1
_INSIDE = 1e-3


@dataclass(frozen=True)
class Terrain:
    """Cells of side 1. The methods' `aloft` marks units that fly or climb over cliffs."""

    rows: tuple[str, ...]
    """From north to south."""

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    @cached_property
    def layers(self) -> Bool[np.ndarray, "layer y x"]:
        """The cells that walkers can enter; then, if there are cliffs, those that the rest can."""
        cells = np.array([list(row) for row in reversed(self.rows)])
        return np.stack([cells == OPEN, cells != WALL][: 1 + (CLIFF in cells)])

    @cached_property
    def bounds(self) -> tuple[int, int, int, int]:
        """West, south, east and north of all that is not wall."""
        y, x = np.nonzero(self.layers[-1])
        return int(x.min()), int(y.min()), int(x.max()) + 1, int(y.max()) + 1

    @cached_property
    def is_box(self) -> bool:
        """Whether the ground is one open rectangle, which needs no look-ups."""
        west, south, east, north = self.bounds
        return bool(self.layers[0, south:north, west:east].all())

    def is_open(self, x: Any, y: Any) -> Any:
        """Whether points lie on open cells, for use before compiling."""
        row = np.clip(np.floor(y), -1, self.height).astype(int)
        column = np.clip(np.floor(x), -1, self.width).astype(int)
        return np.pad(self.layers[0], 1)[row + 1, column + 1]

    def admits(self, x: Array, y: Array, aloft: Array) -> Array:
        west, south, east, north = self.bounds
        inside = (x >= west) & (x < east) & (y >= south) & (y < north)
        if self.is_box:
            return inside
        return inside & _look_up(self.layers, self._cell(*self.clip(x, y), aloft))

    def clip(self, x: Array, y: Array) -> tuple[Array, Array]:
        west, south, east, north = self.bounds
        return jnp.clip(x, west, east - _INSIDE), jnp.clip(y, south, north - _INSIDE)

    def walk(self, x: Array, y: Array, dx: Array, dy: Array, aloft: Array) -> tuple[Array, Array]:
        """Where a short step ends. One axis at a time, so that units slide along walls."""
        to_x, to_y = self.clip(x + dx, y + dy)
        if self.is_box:
            return to_x, to_y
        x = jnp.where(self.admits(to_x, y, aloft), to_x, x)
        return x, jnp.where(self.admits(x, to_y, aloft), to_y, y)

    def waypoint(
        self, x: Array, y: Array, goal_x: Array, goal_y: Array, aloft: Array
    ) -> tuple[Array, Array]:
        """The goal if nothing is in the way, else the next cell of the shortest path to it."""
        if self.is_box:
            return goal_x, goal_y
        goal = self._cell(*self.clip(goal_x, goal_y), np.False_)
        cell = _look_up(self._routes, self._cell(x, y, aloft) * self.layers[0].size + goal)
        row = jnp.floor((cell + 0.5) / self.width)
        return (
            jnp.where(cell == STRAIGHT, goal_x, cell - row * self.width + 0.5),
            jnp.where(cell == STRAIGHT, goal_y, row + 0.5),
        )

    def _cell(self, x: Array, y: Array, aloft: Array | np.bool_) -> Array:
        layer = aloft * (len(self.layers) - 1)
        return (layer * self.height + y.astype(jnp.int32)) * self.width + x.astype(jnp.int32)

    @cached_property
    def _routes(self) -> Int[np.ndarray, "layer cell goal"]:
        return np.stack([_routes(layer) for layer in self.layers])


def _look_up(table: np.ndarray, index: Array) -> Array:
    return jnp.asarray(table.ravel()).at[index].get(mode="clip", wrap_negative_indices=False)


def _routes(free: Bool[np.ndarray, "y x"]) -> Int[np.ndarray, "cell goal"]:
    """The next cell on the way to each goal; `STRAIGHT` where it is in view or out of reach."""
    from scipy.sparse.csgraph import dijkstra  # Most maps never need this slow import.

    y, x = (axis.astype(np.int16) for axis in np.nonzero(free))
    dx, dy = x - x[:, None], y - y[:, None]
    beside = (np.maximum(abs(dx), abs(dy)) == 1) & free[y, x[:, None]] & free[y[:, None], x]
    # Paths are symmetric, so the last cell but one from the goal is the first step toward it.
    following = dijkstra(beside * np.hypot(dx, dy), return_predecessors=True)[1].T
    in_view = np.ones_like(beside)
    for share in np.linspace(0, 1, max(free.shape) + 1, dtype=np.float32):
        row, column = y[:, None] + 0.5 + share * dy, x[:, None] + 0.5 + share * dx
        in_view &= free.take(row.astype(np.int16) * free.shape[1] + column.astype(np.int16))
    cells = np.flatnonzero(free)
    routes = np.full((free.size, free.size), STRAIGHT, np.int16)
    routes[np.ix_(cells, cells)] = np.where(
        in_view | (following < 0), STRAIGHT, cells[following.clip(0)]
    )
    return routes
