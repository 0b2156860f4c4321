"""The wargame's board as shapes. Neighbouring hexes are one unit apart."""

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import Shape
from sparring.games.wargame.board import BLOCKED, FOREST, OPEN, RIVER, SOFT, TOWN, Terrain
from sparring.games.wargame.hexes import COLUMNS, EAST, FENCE, ROW, ROWS

CENTRES = np.column_stack([EAST / 2, -ROW * 3**0.5 / 2])
HEX = shapes.ring(6, 3**-0.5, 30)
BOX = (-COLUMNS / 2 - 0.2, -(ROWS - 1) * 3**0.5 / 2 - 0.8, COLUMNS / 2 + 0.2, 0.8)
GROUNDS = {
    FOREST: ("forest", "#b7d1a9"),
    TOWN: ("town", "#cfcbc8"),
    SOFT: ("soft ground", "#c5d8cf"),
    RIVER: ("river", "#a5cde6"),
    BLOCKED: ("closed", shapes.WALL),
}
LOW, HIGH, ROAD, WATER = "#f7f5ea", "#d9bf8c", "#b5aa99", "#5ba3d0"
_WAYS = shapes.ring(6, 0.5)
_TREE = np.array([[0, 0.19], [0.12, -0.1], [-0.12, -0.1]])
_HOUSE = np.array([[-0.1, -0.1], [0.1, -0.1], [0.1, 0.05], [0, 0.15], [-0.1, 0.05]])
_SPOTS = shapes.ring(3, 0.22, 90)


def backdrop(terrain: Terrain) -> list[Shape]:
    """Of one map. Higher ground is darker."""
    rise = terrain.height - terrain.height[~FENCE].min()
    share = rise / max(rise[~FENCE].max(), 1)
    paints = np.array([_paint(kind, up) for kind, up in zip(terrain.kind, share, strict=True)])
    drawn = [
        shapes.polygon(CENTRES[(paints == paint) & ~FENCE], HEX, fill=paint, stroke="#ffffff90")
        for paint in np.unique(paints[~FENCE]).tolist()
    ]
    for kind, glyph, paint in ((FOREST, _TREE, "#7aa572"), (TOWN, _HOUSE, "#8c8683")):
        places = CENTRES[(terrain.kind == kind) & ~FENCE, None] + _SPOTS
        drawn.append(shapes.polygon(places, glyph, fill=paint))
    for hex, way in np.argwhere(terrain.stream & ~FENCE[:, None]):
        drawn.append(shapes.line(CENTRES[hex] + HEX[[way - 1, way]], WATER, 3))
    for hex, way in np.argwhere(terrain.road & ~FENCE[:, None]):
        drawn.append(shapes.line([CENTRES[hex], CENTRES[hex] + _WAYS[way]], ROAD, 6))
    return drawn


def legend(terrain: Terrain) -> dict[str, str]:
    present = dict(ground for kind, ground in GROUNDS.items() if kind in terrain.kind[~FENCE])
    lines = {"road": (terrain.road, ROAD), "stream": (terrain.stream, WATER)}
    present |= {name: paint for name, (edges, paint) in lines.items() if edges.any()}
    return {"high ground": HIGH} | present


def _paint(kind: int, rise: float) -> str:
    low = LOW if kind == OPEN else GROUNDS[kind][1]
    base, top, flat = (np.frombuffer(bytes.fromhex(one[1:]), np.uint8) for one in (low, HIGH, LOW))
    tint = 1 + (top / flat - 1) * np.clip(rise, 0, 1) * (1 if kind == OPEN else 0.5)
    return "#" + (base * tint).round().astype(np.uint8).tobytes().hex()
