"""The board's geometry. A hex is `row * COLUMNS + column`, and even rows sit half a hex right."""

from typing import Any

import numpy as np

ROWS, COLUMNS = 13, 23
HEXES = ROWS * COLUMNS
DIRECTIONS = 6
"""East, north-east, north-west, west, south-west, south-east."""
MIRRORED = np.array([3, 2, 1, 0, 5, 4])
OPPOSITE = np.array([3, 4, 5, 0, 1, 2])


def place(hex: Any) -> tuple[Any, Any]:
    """The row, and the half hexes east of the board's axis. Takes NumPy and JAX arrays."""
    row = hex // COLUMNS
    return row, 2 * (hex - row * COLUMNS) + 1 - (row & 1) - COLUMNS


def distance(first: Any, second: Any) -> Any:
    (row, east), (other_row, other_east) = place(first), place(second)
    rows = abs(row - other_row)
    return rows + ((abs(east - other_east) - rows).clip(min=0) >> 1)


ALL = np.arange(HEXES)
ROW, EAST = place(ALL)
FENCE = EAST == -COLUMNS
"""The first hex of each odd row is closed, which makes the board its own mirror image."""


def _at(row: np.ndarray, east: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    inside = (row >= 0) & (row < ROWS) & (abs(east) < COLUMNS)
    return np.where(inside, row * COLUMNS + (east + COLUMNS) // 2, otherwise).astype(np.int32)


MIRROR = _at(ROW, -EAST, ALL)
NEIGHBOURS = _at(
    ROW[:, None] + [0, -1, -1, 0, 1, 1], EAST[:, None] + [2, 1, -1, -2, -1, 1], ALL[:, None]
)
"""`[hex, direction]`. A direction that leaves the board leads to the hex itself."""
