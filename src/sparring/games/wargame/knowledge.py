"""What a side knows, and what it can work out from that. Observations and scripts get no more."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from sparring.games.wargame import hexes, rules
from sparring.games.wargame import pieces as kinds
from sparring.games.wargame.board import Board
from sparring.games.wargame.hexes import ALL, DIRECTIONS, NEIGHBOURS
from sparring.games.wargame.pieces import EACH, ON_FOOT, VALUE, Pieces
from sparring.games.wargame.rules import NEVER, TURNED, World

PLACES = np.stack([np.column_stack([NEIGHBOURS[:, way[:DIRECTIONS]], ALL]) for way in TURNED])
"""`[side, hex, place]`: where each of a side's six moves leads, and then the hex itself."""
HALF_LIFE = 12
"""The steps after which a lost contact counts for half."""


class Knowledge(NamedTuple):
    map: Int[Array, ""]
    time: Int[Array, ""]
    own: Pieces
    enemy: Pieces
    """As last seen, with timers only while spotted. A side knows the losses that it caused."""
    unseen: Int[Array, " piece"]
    flags: Int[Array, " objective"]

    @property
    def known(self) -> Bool[Array, " piece"]:
        return self.unseen != NEVER

    @property
    def spotted(self) -> Bool[Array, " piece"]:
        return self.unseen == 0

    @property
    def freshness(self) -> Array:
        return self.known * HALF_LIFE / (HALF_LIFE + jnp.maximum(self.unseen, 0))

    def held(self, side: int) -> Int[Array, " objective"]:
        """1 for its own objectives, and -1 for the enemy's."""
        return (self.flags == side).astype(jnp.int32) - (self.flags == 1 - side)

    def points(self, board: Board, side: int) -> Int[Array, "3 2"]:
        """The parts of the score: its own, then the enemy's."""
        order = slice(None, None, -1 if side else 1)
        strength = jnp.stack([self.own.strength, self.enemy.strength][order])
        return rules.points(board, strength, self.flags)[:, order]


class Outlook(NamedTuple):
    """`[place, piece]`: each piece's lot at the end of each move, and where it stands."""

    steps: Array
    """Zero for staying, and for a move that it cannot make."""
    cover: Array
    height: Array
    watch: Array
    crowded: Array
    """A team-mate is there, or on its way."""
    paths: Int[Array, "objective place piece"]
    strike: Array
    """The points that its best shot at a known enemy would take, on average."""
    danger: Array
    """The points that one shot from every known enemy would cost it."""
    threat: Array
    """The same, of the spotted enemies that could fire by the time that it arrives."""


def knowledge(world: World, side: int) -> Knowledge:
    """Nothing is kept of a destroyed piece."""
    alive = world.pieces.alive
    own, enemy = (Pieces._make((p * alive)[at] for p in world.pieces) for at in (side, 1 - side))
    hex, unseen = (
        (world.last_seen * alive)[1 - side],
        jnp.where(alive, world.unseen, NEVER)[1 - side],
    )
    shown = Pieces._make(part * (unseen == 0) for part in enemy)
    shown = shown._replace(hex=hex, bound=hex, strength=enemy.strength)
    return Knowledge(world.map, world.time, own, shown, unseen, world.flags)


def own_steps(board: Board, known: Knowledge, side: int) -> Int[Array, "piece direction"]:
    """What each move takes, in the side's own directions."""
    return rules.move_steps(board, known.map, known.own)[:, TURNED[side, :DIRECTIONS]]


# Inner `jit`s, here and around it, let the programs that share a function trace it once.
@jax.jit(static_argnames="side")
def outlook(board: Board, known: Knowledge, side: int) -> Outlook:
    own, enemy = known.own, known.enemy
    places = jnp.asarray(PLACES[side], jnp.int32).at[own.hex].get(mode="clip").T
    ground, theirs = board.ground(known.map, places), board.ground(known.map, enemy.hex)
    steps = jnp.pad(own_steps(board, known, side).T, ((0, 1), (0, 0)))
    mates = own.alive & ~np.eye(len(VALUE), dtype=bool)
    crowded = ((places[..., None] == own.bound) & mates).any(-1)
    staying = np.arange(DIRECTIONS + 1)[:, None] == DIRECTIONS
    prize = VALUE * kinds.frailty(theirs.cover, enemy.concealed, False)
    stake = kinds.frailty(ground.cover, own.concealed & staying, crowded) * VALUE
    strike = danger = threat = jnp.zeros(places.shape)
    freshness, power, delay = known.freshness, enemy.power, enemy.delay
    # A loop, because a CPU sums over a short axis several times more slowly.
    for foe in EACH:
        clear = board.sees(known.map, enemy.hex[foe], places) * freshness[foe]
        distance, climb = hexes.distance(places, enemy.hex[foe]), theirs.height[foe] - ground.height
        dealt = clear * kinds.attack_level(EACH, foe, distance, climb) * prize[foe]
        taken = clear * kinds.attack_level(foe, EACH, distance, -climb) * power[foe]
        loaded = known.spotted[foe] & (delay[foe] <= jnp.maximum(steps, 1))
        strike, danger, threat = jnp.maximum(strike, dealt), danger + taken, threat + taken * loaded
    paths = jnp.where(ON_FOOT[:, None], ground.paths[..., 1, :], ground.paths[..., 0, :])
    return Outlook(
        steps=steps,
        cover=ground.cover,
        height=ground.height,
        watch=ground.watch,
        crowded=crowded,
        paths=jnp.moveaxis(paths, -1, 0),
        strike=own.power * strike,
        danger=stake * danger,
        threat=stake * threat,
    )


def progress(ahead: Outlook) -> Array:
    """`[objective, place, piece]`: the path cost saved a step. 1 on a cheapest path."""
    saved = (ahead.paths[:, -1:] - ahead.paths) / jnp.maximum(ahead.steps, 1)
    return (ahead.steps > 0) * jnp.maximum(saved, -2)
