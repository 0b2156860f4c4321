"""Observations, from each side's own point of view: its edge is the west one."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, UInt8

from sparring.core.data import View
from sparring.core.spaces import Field
from sparring.games.wargame import hexes, rules
from sparring.games.wargame import pieces as kinds
from sparring.games.wargame.board import Board
from sparring.games.wargame.hexes import ALL, COLUMNS, DIRECTIONS, MIRROR, ROWS
from sparring.games.wargame.knowledge import Knowledge, Outlook, outlook, progress
from sparring.games.wargame.pieces import FULL, VALUE, Pieces
from sparring.games.wargame.rules import World

FIELDS = (
    Field((12,), path=("game",)),
    Field((22,), path=("self",)),
    Field((DIRECTIONS, 10), path=("moves",)),
    Field((6, 16), path=("pieces",), entities=True),
)
PLANES = Field((ROWS, COLUMNS, 10), "uint8", ("planes",), image=True)
STATE = Field((66,))
SECRETS = (tuple(range(6)), tuple(range(6, 12)))
"""By side, the elements of the state that hold its pieces' positions."""
_LINE_UP = np.array([[0, 1, 2, 3, 4, 5], [1, 0, 2, 3, 4, 5], [2, 0, 1, 3, 4, 5]])
_POINTS = 20
"""About the most that a volley takes."""


@jax.jit(static_argnames=("side", "planes"))
def view(board: Board, known: Knowledge, side: int, planes: bool) -> View:
    own, ahead = known.own, outlook(board, known, side)
    obs = {
        "game": jnp.tile(_game(board, known, side), (len(VALUE), 1)),
        "self": _self(board, known, ahead),
        "moves": _moves(ahead),
        "pieces": _pieces(known, side),
    }
    if planes:
        obs["planes"] = _planes(board, known, side)
    return View(obs, rules.legal(own, ahead.steps[:DIRECTIONS].T), own.alive, own.alive)


@jax.jit
def state(board: Board, world: World) -> Float[Array, " 66"]:
    """Each side's positions are as it sees them itself, with its own edge in the west."""
    pieces = world.pieces
    places = jnp.stack([_columns(*_position(pieces.hex[side], side)) for side in range(2)])
    cover = board.ground(world.map, pieces.hex).cover
    status = _columns(*_status(pieces), cover, world.unseen == 0)
    margin = rules.margin(board, pieces.strength, world.flags) / rules.widest_margin(board)
    flags = world.flags == np.arange(2)[:, None]
    parts = [part * pieces.alive[..., None] for part in (places, status)]
    parts += [flags, margin, world.time / board.limit]
    return jnp.concatenate([jnp.ravel(part).astype(jnp.float32) for part in parts])


def _game(board: Board, known: Knowledge, side: int) -> Array:
    points = known.points(board, side)
    lead = points[:, 0].sum() - points[:, 1].sum()
    held = known.held(side)
    return _columns(
        1 - known.time / board.limit,
        lead / rules.widest_margin(board),
        jnp.sign(lead),
        *(points[1] / (FULL * VALUE.sum())),
        *(held > 0),
        *(held < 0),
        known.own.alive.mean(),
        known.enemy.alive.mean(),
        known.spotted.mean(),
    )


def _self(board: Board, known: Knowledge, ahead: Outlook) -> Array:
    own, paths = known.own, ahead.paths[:, -1]
    gaps = hexes.distance(own.hex, board.scenario.objectives[:, None])
    return _columns(
        *np.eye(len(VALUE)),
        own.strength / FULL,
        own.delay <= 1,
        own.concealed,
        own.settling / kinds.SETTLE,
        own.reloading / kinds.RELOAD,
        *(jnp.minimum(paths / 30, 2)),
        *(gaps / 12),
        *(gaps == 0),
        paths[0] <= paths[1],
        ahead.strike[-1] > 0,
        *(feature[-1] for feature in _lot(ahead)),
    )


def _moves(ahead: Outlook) -> Array:
    """As changes from staying, since that is what a choice between them turns on."""
    changes = [part - part[-1] for part in (*_lot(ahead), ahead.height / 3)]
    features = _columns(jnp.minimum(ahead.steps / 4, 2), *progress(ahead), *changes)
    return (features * (ahead.steps > 0)[..., None])[:DIRECTIONS].swapaxes(0, 1)


def _lot(ahead: Outlook) -> list[Array]:
    fire = [points / _POINTS for points in (ahead.strike, ahead.danger, ahead.threat)]
    return [*fire, ahead.watch, ahead.cover * 1.0, ahead.crowded * 1.0]


def _pieces(known: Knowledge, side: int) -> Array:
    def rows(pieces: Pieces, own: bool, freshness: Array | int) -> Array:
        traits = own, freshness, *np.eye(len(VALUE)), *_position(pieces.hex, side)
        return _columns(*traits, *_status(pieces))

    table = jnp.concatenate([rows(known.own, True, 1), rows(known.enemy, False, known.freshness)])
    hex = jnp.concatenate([known.own.hex, known.enemy.hex])[_LINE_UP]
    present = jnp.concatenate([known.own.alive, known.known])[_LINE_UP]
    offsets = [at - at[:, :1] for at in _position(hex, side)]
    apart = _columns(*offsets, hexes.distance(hex, hex[:, :1]) / 12)
    return jnp.concatenate([table[_LINE_UP], apart], -1) * present[..., None]


def _status(pieces: Pieces) -> tuple[Array, ...]:
    return (
        pieces.strength / FULL,
        jnp.minimum(pieces.moving / 4, 2),
        pieces.settling / kinds.SETTLE,
        pieces.reloading / kinds.RELOAD,
        pieces.suppressed / kinds.SUPPRESSION,
        pieces.hiding / kinds.CONCEAL,
    )


def _position(hex: Array, side: int) -> tuple[Array, Array]:
    row, east = hexes.place(hex)
    return (-east if side else east) / (COLUMNS - 1), (row - ROWS // 2) / (ROWS // 2)


def _planes(board: Board, known: Knowledge, side: int) -> UInt8[Array, "piece row column plane"]:
    own, enemy, every = known.own, known.enemy, jnp.asarray(MIRROR if side else ALL)
    ground, there = board.ground(known.map, every), every == own.hex[:, None]
    worth = board.scenario.worth / board.scenario.worth[0]
    planes = _columns(
        there,
        (there & own.alive[:, None]).any(0),
        *((every == enemy.hex[:, None]) * known.freshness[:, None]),
        (board.sees(known.map, own.hex[:, None], every) & own.alive[:, None]).any(0),
        (board.sees(known.map, enemy.hex[:, None], every) * known.freshness[:, None]).max(0),
        ground.cover,
        jnp.minimum(ground.height / 15, 1),
        ((every[:, None] == board.scenario.objectives) * worth).sum(-1),
    )
    return jnp.rint(255 * planes).astype(jnp.uint8).reshape(-1, *PLANES.shape)


def _columns(*values: object) -> Array:
    arrays = [jnp.asarray(value, jnp.float32) for value in values]
    return jnp.stack(jnp.broadcast_arrays(*arrays), -1)
