"""A matrix game as shapes. Rows are the first agent's actions, and columns the others'."""

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import BLUE, INK, RED, WHITE, Scenery, Shape, faded

MOST_CELLS = 400
"""A larger table is not drawn."""


def scenery(payoffs: np.ndarray) -> Scenery:
    rows, columns = _table(payoffs[0]).shape if payoffs[0].size <= MOST_CELLS else (1, 4)
    box = (-0.7, -rows - 0.2, columns + 0.2, 0.7)
    return Scenery(box, legend={"gain": BLUE, "loss": RED, "played": INK}, rate=1)


def draw(payoffs: np.ndarray, stage: int, name: str, played: np.ndarray | None) -> list[Shape]:
    table, largest = _table(payoffs[stage]), np.abs(payoffs).max() or 1
    drawn = [shapes.caption(f"stage {name}")]
    if table.size > MOST_CELLS:
        return [*drawn, shapes.label((1.75, -0.25), f"{table.size:,} payoffs", 0.3)]
    for (row, column), payoff in np.ndenumerate(table):
        tint = faded(BLUE if payoff > 0 else RED, 0.05 + 0.5 * abs(payoff) / largest)
        drawn.append(shapes.boxes(_cell(row, column), fill=tint, stroke=WHITE, width=3))
        drawn.append(shapes.label((column + 0.5, -row - 0.5), f"{payoff:.3g}", 0.24))
    for row in range(len(table)):
        drawn.append(shapes.label((-0.3, -row - 0.5), str(row), 0.16, shapes.WALL))
    for column, others in enumerate(np.ndindex(payoffs.shape[2:])):
        drawn.append(
            shapes.label((column + 0.5, 0.3), ",".join(map(str, others)), 0.16, shapes.WALL)
        )
    if played is not None:
        cell = np.ravel_multi_index(tuple(played), payoffs.shape[1:])
        drawn.append(shapes.boxes(_cell(*divmod(int(cell), table.shape[1])), stroke=INK, width=6))
    return drawn


def _table(payoffs: np.ndarray) -> np.ndarray:
    return payoffs.reshape(len(payoffs), -1)


def _cell(row: int, column: int) -> shapes.Box:
    return column, -row - 1, column + 1, -row
