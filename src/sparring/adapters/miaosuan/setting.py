"""A board as the platform's scenario, map, cost and sight tables, and back."""

from typing import Any

import numpy as np

from sparring.core.errors import blaming
from sparring.games.wargame import documents, maps, scenarios
from sparring.games.wargame.board import BLOCKED
from sparring.games.wargame.hexes import ALL, COLUMNS, DIRECTIONS, HEXES, NEIGHBOURS, ROWS
from sparring.games.wargame.maps import Theatre
from sparring.games.wargame.scenarios import LAST_HEX, TICKS

Table = dict[str, Any]
METRES = 20
"""To a height level."""


def theatre(
    scenario: Any, basic: Any, corner: int | None = None, steps: int | None = None
) -> Theatre:
    with blaming("the scenario"):
        plan = scenarios.plan(scenario)
        if "corner" in scenario:
            corner = documents.whole(scenario, "corner", "it", 0, LAST_HEX)
    with blaming("the map"):
        return maps.lay_out(basic, plan, corner, steps)


def scenario(theatre: Theatre, opening: Table) -> Table:
    """From the referee's first view. `corner` is our own key, which says where the board lies."""
    return {
        "scenario_id": opening["scenario_id"],
        "corner": theatre.window.corner,
        "time": {"cur_step": 0, "tick": TICKS, "max_time": theatre.board.limit * TICKS},
        "operators": opening["operators"],
        "cities": [city | {"flag": -1} for city in opening["cities"]],
        "landmarks": opening["landmarks"],
    }


def basic_data(theatre: Theatre, map: int) -> Table:
    """The hexes above and left of the board, which keep its ids as they are, are roadblocks."""
    height, kind, road, stream = (np.asarray(part)[map] for part in theatre.board.terrain)
    ids, (rows, columns) = theatre.window.ids(ALL), _extent(theatre)
    around = np.where(ALL[:, None] == NEIGHBOURS, -1, ids[NEIGHBOURS])
    nothing = [0] * DIRECTIONS
    parts = ids, height * METRES, kind, road.astype(int), stream.astype(int), around
    cells = {cell[0]: cell for cell in zip(*(part.tolist() for part in parts), strict=True)}

    def cell(id: int) -> Table:
        values = cells.get(id, (id, 0, BLOCKED, nothing, nothing, [-1] * DIRECTIONS))
        return dict(
            zip(("pos", "elev", "cond", "roads", "rivers", "neighbors"), values, strict=True)
        )

    grid = [[cell(100 * row + column) for column in range(columns)] for row in range(rows)]
    return {"map_id": 0, "ele_grade": METRES, "map_data": grid}


def cost_data(theatre: Theatre, map: int) -> list[list[list[dict[int, int]]]]:
    """`[mode][row][column]`: the steps to each open neighbour by vehicle, marching and on foot."""
    steps, ids = np.asarray(theatre.board.steps)[map], theatre.window.ids(ALL).tolist()
    rows, columns = _extent(theatre)
    costs: list = [[[{} for _ in range(columns)] for _ in range(rows)] for _ in range(2)]
    for hex, mode, way in np.argwhere(steps).tolist():
        row, column = divmod(ids[hex], 100)
        costs[mode][row][column][ids[NEIGHBOURS[hex, way]]] = int(steps[hex, mode, way])
    return [costs[0], *costs]


def see_data(theatre: Theatre, map: int) -> np.ndarray:
    """`[mode, row, column, row, column]`, with the one mode of ground to ground."""
    packed = np.asarray(theatre.board.sight)[map]
    seen = np.unpackbits(packed, -1, HEXES, "little").reshape(ROWS, COLUMNS, ROWS, COLUMNS)
    table = np.zeros((1, *_extent(theatre) * 2), bool)
    table[0, -ROWS:, -COLUMNS:, -ROWS:, -COLUMNS:] = seen
    return table


def _extent(theatre: Theatre) -> tuple[int, int]:
    top, left = divmod(theatre.window.corner, 100)
    return top + ROWS, left + COLUMNS
