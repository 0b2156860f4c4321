"""A step: orders, movement, sight, fire, capture. Both sides do each at once."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.games.wargame import hexes
from sparring.games.wargame import pieces as kinds
from sparring.games.wargame.board import Board
from sparring.games.wargame.hexes import DIRECTIONS, NEIGHBOURS
from sparring.games.wargame.pieces import EACH, FULL, ON_FOOT, VALUE, Pieces

HOLD, HIDE, ACTIONS = 6, 7, 8
TURNED = np.array([range(ACTIONS), [*hexes.MIRRORED, HOLD, HIDE]], np.int32)
"""`[side, action]`: from a side's own actions to the board's, and back."""
NOBODY = NEVER = -1


class World(NamedTuple):
    map: Int[Array, ""]
    time: Int[Array, ""]
    pieces: Pieces
    """`[side, piece]`."""
    last_seen: Int[Array, "side piece"]
    """Where the other side last saw the piece."""
    unseen: Int[Array, "side piece"]
    """For how many steps since: 0 while it is spotted, or `NEVER`."""
    flags: Int[Array, " objective"]
    """The side that holds each objective, or `NOBODY`."""


class Shots(NamedTuple):
    """`[side, shooter]`."""

    target: Array
    """A piece of the other side, or `NOBODY`."""
    level: Array
    hits: Array


@jax.jit
def reset(board: Board, key: PRNGKeyArray) -> World:
    starts = jnp.asarray(board.scenario.starts)
    counts = np.array([len(board.steps), starts.shape[1], starts.shape[1]])
    drawn = jax.random.randint(key, (3,), 0, counts)
    return deploy(board, drawn[0], starts[np.arange(2), drawn[1:]])


def deploy(board: Board, map: Array, hex: Int[Array, "side piece"]) -> World:
    zero = jnp.zeros_like(hex)
    pieces = Pieces(hex, jnp.asarray(board.scenario.strength), hex, zero, zero, zero, zero, zero)
    world = World(map, jnp.int32(0), pieces, zero, zero + NEVER, jnp.full(2, NOBODY, jnp.int32))
    return _remember(world, _Lines.of(board, world).spotted(pieces))


def move_steps(board: Board, map: Array, pieces: Pieces) -> Int[Array, "... piece direction"]:
    """What each of the board's directions would take. Zero where the piece cannot go now."""
    steps = board.steps.at[map, pieces.hex, ON_FOOT.astype(np.int32)].get(mode="clip")
    return steps.astype(jnp.int32) * pieces.free[..., None]


def legal(pieces: Pieces, steps: Array) -> Bool[Array, "... piece action"]:
    may_hide = pieces.free[..., None]
    return jnp.concatenate([steps > 0, jnp.ones_like(may_hide), may_hide], -1)


@jax.jit
def step(
    board: Board, world: World, orders: Int[Array, "side piece"], key: PRNGKeyArray
) -> tuple[World, Shots]:
    """Play orders in the board's directions. An illegal one is to hold."""
    hides = (orders == HIDE) & world.pieces.free
    world = world._replace(
        time=world.time + 1, pieces=_move(board, world.map, world.pieces, orders, hides)
    )
    lines = _Lines.of(board, world)
    spotted = lines.spotted(world.pieces)
    pieces, shots = _fire(world.pieces, lines, spotted, hides, key)
    world = _remember(world, spotted)
    unseen = jnp.where(world.unseen == NEVER, NEVER, world.unseen + 1)
    world = world._replace(pieces=pieces, unseen=unseen, flags=_capture(board, world.flags, pieces))
    return _remember(world, lines.spotted(pieces)), shots


def points(board: Board, strength: Array, flags: Array) -> Int[Array, "3 side"]:
    """The platform's score, in its parts: occupy, remain and attack."""
    occupy = ((flags == np.arange(2)[:, None]) * board.scenario.worth).sum(-1)
    lost = ((board.scenario.strength - strength) * VALUE).sum(-1)
    return jnp.stack([occupy, (strength * VALUE).sum(-1), lost[::-1]])


def margin(board: Board, strength: Array, flags: Array) -> Int[Array, ""]:
    """Red's total less blue's."""
    red, blue = points(board, strength, flags).sum(0)
    return red - blue


def widest_margin(board: Board) -> Array:
    return jnp.asarray(board.scenario.worth).sum() + 2 * FULL * VALUE.sum()


class _Lines(NamedTuple):
    """`[side, own piece, enemy piece]`, and the cover of each `[side, piece]`."""

    clear: Array
    distance: Array
    climb: Array
    cover: Array

    @classmethod
    def of(cls, board: Board, world: World) -> "_Lines":
        hex = world.pieces.hex
        ground, red, blue = board.ground(world.map, hex), hex[0, :, None], hex[1]
        clear, distance = board.sees(world.map, red, blue), hexes.distance(red, blue)
        climb = ground.height[::-1, None] - ground.height[..., None]
        both = jnp.stack([clear, clear.T]), jnp.stack([distance, distance.T])
        return cls(*both, climb, ground.cover)

    def spotted(self, pieces: Pieces) -> Bool[Array, "side piece"]:
        near = self.distance <= kinds.spotting_range(pieces, self.cover)[..., None]
        return pieces.alive & (self.clear & near & pieces.alive[::-1, None]).any(-1)


def _move(board: Board, map: Array, pieces: Pieces, orders: Array, hides: Array) -> Pieces:
    chosen = orders[..., None] == np.arange(DIRECTIONS)
    steps = (move_steps(board, map, pieces) * chosen).sum(-1)
    ahead = jnp.asarray(NEIGHBOURS).at[pieces.hex, orders].get(mode="clip")
    bound, moving = jnp.where(steps > 0, ahead, pieces.bound), pieces.moving + steps
    under_way = pieces.alive & (moving > 0)
    return pieces._replace(
        hex=jnp.where(under_way & (moving == 1), bound, pieces.hex),
        bound=bound,
        moving=_tick(moving),
        settling=jnp.where(under_way, kinds.SETTLE, _tick(pieces.settling)),
        reloading=_tick(pieces.reloading),
        suppressed=_tick(pieces.suppressed),
        hiding=~under_way * jnp.minimum(pieces.hiding + hides, kinds.CONCEAL),
    )


def _fire(
    pieces: Pieces, lines: _Lines, spotted: Array, hides: Array, key: PRNGKeyArray
) -> tuple[Pieces, Shots]:
    ready = pieces.alive & (pieces.delay == 0) & ~hides
    possible = ready[..., None] & lines.clear & spotted[::-1, None]
    level = possible * kinds.attack_level(EACH[:, None], EACH, lines.distance, lines.climb)
    frailty = kinds.frailty(lines.cover, pieces.concealed, pieces.stacked)
    loss = level * pieces.power[..., None] * frailty[::-1, None]
    fires = (level > 0).any(-1)
    target = jnp.where(fires, (loss * VALUE).argmax(-1), NOBODY)
    aimed = target[..., None] == EACH
    # The die only rounds the mean loss up or down, so that position counts for more than luck.
    die = jax.random.uniform(key, target.shape)
    hits = ((loss * aimed).sum(-1) + die).astype(jnp.int32)
    losses = (hits[..., None] * aimed).sum(1)[::-1]
    after = pieces._replace(
        strength=jnp.maximum(pieces.strength - losses, 0),
        reloading=jnp.where(fires, kinds.RELOAD, pieces.reloading),
        suppressed=jnp.where(losses > 0, kinds.SUPPRESSION, pieces.suppressed),
        hiding=~fires * pieces.hiding,
    )
    return after, Shots(target, (level * aimed).sum(-1), hits)


def _capture(board: Board, flags: Array, pieces: Pieces) -> Array:
    gap = hexes.distance(pieces.hex[..., None], board.scenario.objectives)
    on, near = (((gap <= radius) & pieces.alive[..., None]).any(1) for radius in (0, 1))
    standing = pieces.alive.any(-1, keepdims=True)
    red, blue = (on & ~near[::-1]) | (standing & ~standing[::-1])
    return jnp.where(red, 0, jnp.where(blue, 1, flags))


def _remember(world: World, spotted: Array) -> World:
    return world._replace(
        last_seen=jnp.where(spotted, world.pieces.hex, world.last_seen),
        unseen=jnp.where(spotted, 0, world.unseen),
    )


def _tick(timer: Array) -> Array:
    return jnp.maximum(timer - 1, 0)
