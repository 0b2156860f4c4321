"""The wargame as shapes. Pieces are counters with the usual map symbols."""

import jax
import numpy as np

from sparring.core import shapes
from sparring.core.shapes import BLUE, GOLD, INK, RED, WHITE, Scenery, Shape, Step, faded
from sparring.games.wargame import hexes, landscape, rules
from sparring.games.wargame.board import FOREST, TOWN, Board
from sparring.games.wargame.hexes import ALL, FENCE, HEXES
from sparring.games.wargame.landscape import CENTRES, HEX
from sparring.games.wargame.pieces import KINDS, RANGE, RELOAD, SIDES, SPOTTED_WITHIN
from sparring.games.wargame.rules import NOBODY, TURNED, World
from sparring.maths.keys import derive
from sparring.maths.trees import take

COLOURS = (RED, BLUE)
WAYS = ("east", "north-east", "north-west", "west", "south-west", "south-east")
ORDERS = (*(f"move {way}" for way in WAYS), "hold", "hide")
_COUNTER = np.array([[-0.42, -0.28], [0.42, -0.28], [0.42, 0.28], [-0.42, 0.28]])
_TRACKS = (_ROUND := shapes.ring(12, 0.13, 15)) + np.sign(_ROUND) * [0.14, 0]
_STRAPS = np.array([_COUNTER[0], _COUNTER[2], [0, 0], _COUNTER[1], _COUNTER[3]])
_STAR = shapes.ring(16, 0.72) * np.resize([1, 0.55], 16)[:, None]


def scenery(board: Board, world: World) -> Scenery:
    terrain = take(jax.device_get(board.terrain), world.map)
    actions = {
        f"{side}_{kind}": [ORDERS[order] for order in TURNED[at]]
        for at, side in enumerate(SIDES)
        for kind in KINDS
    }
    legend = dict(zip(SIDES, COLOURS, strict=True)) | {"suppressed": GOLD}
    legend |= landscape.legend(terrain)
    return Scenery(landscape.BOX, landscape.backdrop(terrain), actions, legend, rate=5, trail=16)


def draw(board: Board, world: World, last: Step | None) -> list[Shape]:
    local, pieces = jax.tree.map(np.asarray, board), world.pieces
    packed = local.sight[world.map, pieces.hex]
    clear = np.unpackbits(packed, -1, count=HEXES, bitorder="little").astype(bool) & ~FENCE
    distance, places = hexes.distance(pieces.hex[..., None], ALL), _places(world)
    cover = np.isin(local.terrain.kind[world.map], (FOREST, TOWN))
    watched = clear & (distance <= SPOTTED_WITHIN[0] >> cover) & pieces.alive[..., None]
    drawn = []
    for at, side in enumerate(SIDES):
        dark = CENTRES[~watched[at].any(0) & ~FENCE]
        drawn.append(shapes.polygon(dark, HEX, fill=shapes.FOG, only=side))
    living = [(int(at), int(piece)) for at, piece in np.argwhere(pieces.alive)]
    for at, piece in living:
        reach = CENTRES[clear[at, piece] & (distance[at, piece] <= RANGE[piece].max())]
        own: dict = {"owner": f"{SIDES[at]}_{KINDS[piece]}", "detail": True}
        drawn.append(shapes.circle(reach, 0.07, fill=faded(COLOURS[at], 0.55), **own))
    drawn += _objectives(local, world)
    if last is not None:
        drawn += _shots(board, world, last, places)
    for at, piece in living:
        drawn += _piece(world, at, piece, places[at, piece])
    red, blue = np.asarray(_points(board, pieces.strength, world.flags)).sum(0)
    return [*drawn, shapes.caption(f"red {red} · blue {blue}")]


_points = jax.jit(rules.points)


def _places(world: World) -> np.ndarray:
    """`[side, piece, 2]`. A side's pieces that share a hex are fanned out."""
    hex, alive = np.asarray(world.pieces.hex), np.asarray(world.pieces.alive)
    together = (hex[..., None] == hex[:, None]) & alive[:, None]
    rank = np.tril(together, -1).sum(-1) - (together.sum(-1) - 1).clip(0) / 2
    contested = ((hex[..., None] == hex[::-1, None]) & alive[::-1, None]).any(-1)
    apart = contested[..., None] * np.array([[[-0.3, 0]], [[0.3, 0]]])
    return CENTRES[hex] + rank[..., None] * [0.2, -0.24] + apart


def _objectives(board: Board, world: World) -> list[Shape]:
    drawn, scenario = [], board.scenario
    for hex, worth, holder in zip(scenario.objectives, scenario.worth, world.flags, strict=True):
        colour = INK if holder == NOBODY else COLOURS[holder]
        fill = WHITE if holder == NOBODY else faded(colour, 0.3)
        drawn.append(shapes.polygon(CENTRES[hex], HEX, fill=fill, stroke=colour, width=3))
        drawn.append(shapes.label(CENTRES[hex], str(worth), 0.42))
    return drawn


def _shots(board: Board, world: World, last: Step, places: np.ndarray) -> list[Shape]:
    drawn = []
    if (world.pieces.reloading == RELOAD).any():
        # A world does not keep who shot at whom, but the die plays no part in that.
        orders = np.stack([TURNED[at, last.actions[side]] for at, side in enumerate(SIDES)])
        targets = np.asarray(rules.step(board, last.world, orders, derive(0))[1].target)
        for at, piece in np.argwhere(targets != NOBODY):
            ends = places[at, piece], places[1 - at, targets[at, piece]]
            drawn.append(shapes.line(ends, WHITE, 6))
            drawn.append(shapes.line(ends, COLOURS[at], 3))
    hit = places[world.pieces.strength < last.world.pieces.strength]
    return [*drawn, shapes.polygon(hit, _STAR, fill=faded(GOLD, 0.9))]


def _piece(world: World, at: int, piece: int, place: np.ndarray) -> list[Shape]:
    one, colour, rival = take(world.pieces, (at, piece)), COLOURS[at], SIDES[1 - at]
    unseen = world.unseen[at, piece]
    own: dict = {"owner": f"{SIDES[at]}_{KINDS[piece]}", "hidden": rival if unseen else ""}
    ink = colour if one.concealed else WHITE
    edge = GOLD if one.suppressed else ink
    pips = place + [[0.22 * (pip - 1), -0.42] for pip in range(one.strength)]
    drawn = [shapes.line([place, CENTRES[one.bound]], colour, 2, **own)] * bool(one.moving)
    drawn += [
        shapes.polygon(place, _COUNTER, fill=colour, size=0.42, body=True, **own),
        *[shapes.polygon(place, _COUNTER, fill=WHITE, **own)] * bool(one.concealed),
        *_symbol(place, piece, ink, edge, **own),
        shapes.circle(pips, 0.08, fill=colour, stroke=WHITE, width=0.8, **own),
    ]
    if unseen > 0:
        ghost = CENTRES[world.last_seen[at, piece]]
        drawn.append(shapes.polygon(ghost, _COUNTER, fill=faded(colour, 0.4), only=rival))
        drawn.append(shapes.label(ghost, "?", 0.45, WHITE, only=rival))
    return drawn


def _symbol(place: np.ndarray, piece: int, ink: str, edge: str, **own: str) -> list[Shape]:
    """Tracks for a tank, crossed straps for infantry, and both for their carrier."""
    tracks = shapes.polygon(place, _TRACKS, stroke=ink, width=1.4, **own)
    straps = shapes.line(place + _STRAPS, ink, 1.2, **own)
    frame = shapes.polygon(place, _COUNTER, stroke=edge, width=2.5 if edge == GOLD else 1.4, **own)
    return [*([tracks], [tracks, straps], [straps])[piece], frame]
