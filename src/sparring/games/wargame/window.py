"""Cuts our board out of the platform's `basic.json`, whose hex ids are `row * 100 + column`."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from sparring.core.errors import SparringError
from sparring.games.wargame.board import BLOCKED, Terrain
from sparring.games.wargame.documents import listed, whole, within
from sparring.games.wargame.hexes import ALL, COLUMNS, DIRECTIONS, FENCE, ROWS

MAX_SIDE, MAX_METRES, MAX_LEVELS = 100, 20_000, 500


class Window(NamedTuple):
    corner: int
    """The id of the board's first hex."""

    def ids(self, hex: Any) -> np.ndarray:
        row, column = np.divmod(hex, COLUMNS)
        return self.corner + 100 * row + column

    def hexes(self, ids: Any) -> np.ndarray:
        """-1 for those that are off the board."""
        (row, column), (top, left) = np.divmod(ids, 100), divmod(self.corner, 100)
        row, column = row - top, column - left
        inside = (row >= 0) & (row < ROWS) & (column >= row % 2) & (column < COLUMNS)
        return np.where(inside, row * COLUMNS + column, -1)


def place(basic: Any, corner: int | None, needed: list[int]) -> Window:
    """The window that holds the `needed` ids, with the first as near to its middle as can be."""
    rows, columns = _size(basic)
    tops, lefts = range(1, rows - ROWS + 1, 2), range(columns - COLUMNS + 1)
    corners = [100 * top + left for top in tops for left in lefts]
    if corner is not None:
        corners = [corner] * (corner in corners)
    if not corners:
        start = "an odd row" if corner is None else f"game.corner {corner}"
        raise SparringError(
            f"it has {rows} x {columns} hexes, which leaves no {ROWS} x {COLUMNS} from {start} on"
        )
    middle = np.array(divmod(needed[0], 100) if needed else (rows // 2, columns // 2))
    corners.sort(key=lambda at: abs(middle - divmod(at, 100) - (ROWS // 2, COLUMNS // 2)).sum())
    for window in map(Window, corners):
        if (window.hexes(needed) >= 0).all():
            return window
    raise SparringError(
        f"the scenario's cities and pieces, on {', '.join(map(str, needed))}, do not fit a board "
        f"of {ROWS} x {COLUMNS} hexes on it" + f" at game.corner {corner}" * (corner is not None)
    )


def terrain(basic: Any, window: Window, roadblocks: Collection[int]) -> Terrain:
    grade = whole(basic, "ele_grade", "it", 1, MAX_METRES)
    cells = [_cell(basic["map_data"], id, id in roadblocks) for id in window.ids(ALL).tolist()]
    metres, kind, road, stream = (np.array(part)[None] for part in zip(*cells, strict=True))
    height = (metres - metres.min()) // grade
    if height.max() > MAX_LEVELS:
        raise SparringError(
            f"it spans {height.max():,} height levels, over the limit of {MAX_LEVELS}"
        )
    return Terrain(
        height.astype(np.int16), np.where(FENCE, BLOCKED, kind).astype(np.int8), road, stream
    )


def _size(basic: Any) -> tuple[int, int]:
    rows = listed(basic, "map_data", "it")
    for at, row in enumerate(rows):
        if not isinstance(row, list):
            raise SparringError(f"map_data[{at}] is not a list")
        if len(row) != len(rows[0]):
            raise SparringError(f"map_data[{at}] has {len(row)} hexes, not {len(rows[0])}")
    size = len(rows), len(rows[0]) if rows else 0
    if max(size) > MAX_SIDE:
        raise SparringError(
            f"it has {size[0]} x {size[1]} hexes, over the limit of {MAX_SIDE} a side"
        )
    return size


def _cell(rows: Any, id: int, blocked: bool) -> tuple[int, int, list[bool], list[bool]]:
    cell, place = rows[id // 100][id % 100], f"map_data[{id // 100}][{id % 100}]"
    metres = whole(cell, "elev", place, -MAX_METRES, MAX_METRES)
    kind = BLOCKED if blocked or cell.get("roadblock") else whole(cell, "cond", place, 0, BLOCKED)
    return metres, kind, _edges(cell, "roads", place), _edges(cell, "rivers", place)


def _edges(cell: Any, key: str, place: str) -> list[bool]:
    grades = listed(cell, key, place, [0] * DIRECTIONS)
    if len(grades) != DIRECTIONS:
        raise SparringError(f"{key} of {place} has {len(grades)} entries, not {DIRECTIONS}")
    return [within(grade, f"one of the {key} of {place}", 0, 9) > 0 for grade in grades]
