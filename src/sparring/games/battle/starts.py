"""Who takes the field, and where."""

from functools import cache, lru_cache

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from sparring.core.errors import SparringError
from sparring.games.battle.arena import DRAWN, Arena
from sparring.games.battle.copies import NOBODY
from sparring.games.battle.schema import Point
from sparring.games.battle.terrain import Terrain
from sparring.games.battle.world import World

START_ENERGY = 50.0
SCATTER = 0.2
"""How far a unit may start from its place in the formation, along each axis."""
SQUEEZE = 1 / 32
"""Formations pack units as if their radii were this much less."""
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def reset(arena: Arena, key: PRNGKeyArray) -> World:
    count = len(arena.kinds)
    # One draw serves everything, since a batch computes the starts of all its copies at once.
    width = 2 if arena.start == "fixed" and DRAWN not in arena.kinds else 4
    noise = jax.random.uniform(key, (width, count + 6 * (arena.start != "fixed")))
    kind = _draw_kinds(arena, noise[2, :count]) if DRAWN in arena.kinds else np.array(arena.kinds)
    if arena.start == "fixed":
        x, y = formation(arena) + SCATTER * (2 * noise[:2] - 1)
    else:
        x, y = arena.terrain.clip(*_random_places(arena, noise))
    stats = arena.stats(jnp.asarray(kind))
    return World(
        kind=jnp.asarray(kind, jnp.int32),
        x=x,
        y=y,
        health=jnp.asarray(stats.health),
        shield=jnp.asarray(stats.shield),
        cooldown=jnp.zeros(count),
        charge=jnp.full(count, START_ENERGY, jnp.float32),
        unhit=jnp.zeros(count),
        target=jnp.full(count, NOBODY, jnp.int32),
        last_action=jnp.full(arena.ally_count, NOBODY, jnp.int32),
        time=jnp.int32(0),
    )


@cache
def formation(arena: Arena) -> Float[np.ndarray, "2 unit"]:
    """Each unit in turn takes the first free spot on a square spiral round its squad's point."""
    radius = (arena.possible * arena.table["radius"]).max(1) - SQUEEZE
    aloft = (~arena.possible | arena.table["aloft"]).all(1)
    places = np.zeros((2, len(arena.kinds)), np.float32)
    for slot, point in enumerate(arena.points):
        spots = _spiral(arena.terrain, point, 2 * radius[slot])
        # Each unit placed so far covers only so many spots, so a free one must come early.
        spots = spots[:, : int(((radius[:slot] / radius[slot] + 2) ** 2).sum()) + 1]
        gaps = np.hypot(*(spots[:, :, None] - places[:, None, :slot])) - radius[:slot]
        free = ((gaps > radius[slot] - 1e-4) | (aloft[:slot] != aloft[slot])).all(1)
        if not free.any():
            side = "allies" if slot < arena.ally_count else "enemies"
            raise SparringError(f"{side}: the terrain has no room for them all.")
        places[:, slot] = spots[:, free.argmax()]
    # SMAC numbers its agents by type, then x, then y.
    x, y = places[:, arena.allies]
    places[:, arena.allies] = places[:, np.lexsort((y, x, arena.kinds[arena.allies]))]
    return places


@lru_cache(maxsize=1)
def _spiral(terrain: Terrain, point: Point, spacing: float) -> Float[np.ndarray, "2 spot"]:
    """The spots of a grid that are clear of walls: ring by ring, clockwise from the north."""
    rings = int(max(terrain.width, terrain.height) / spacing)
    x, y = np.mgrid[-rings : rings + 1, -rings : rings + 1].reshape(2, -1)
    order = np.lexsort((np.arctan2(x, y) % (2 * np.pi), np.maximum(abs(x), abs(y))))
    x, y = np.array(point)[:, None] + spacing * np.stack([x, y])[:, order]
    sways = (-SCATTER, SCATTER)
    clear = np.all([terrain.is_open(x + dx, y + dy) for dx in sways for dy in sways], 0)
    return np.stack([x, y])[:, clear]


def _draw_kinds(arena: Arena, noise: Float[Array, " unit"]) -> Int[Array, " unit"]:
    """The enemy's drawn slots copy the allies' in order, and draw afresh beyond them."""

    def draw(weights: np.ndarray) -> Array:
        edges = np.cumsum(weights)[:-1] / weights.sum()
        return (noise[:, None] >= edges.astype(np.float32)).sum(1)

    kinds, mix = np.array(arena.kinds), np.array(arena.mix)
    ours, theirs = np.split(np.flatnonzero(kinds == DRAWN), [sum(kinds[arena.allies] == DRAWN)])
    source, shared = np.arange(len(kinds)), min(len(ours), len(theirs))
    source[theirs[:shared]] = ours[:shared]
    kind = jnp.where(kinds == DRAWN, draw(mix)[source], kinds)
    # A team of nothing but healers and bombs has its first drawn unit made a fighter.
    fights = (arena.table["healing"] == 0) & (arena.table["blast"] == 0)
    if not fights.all() and (mix * fights).any():
        for side, drawn in ((arena.allies, ours), (arena.enemies, theirs)):
            lacking = ~jnp.asarray(fights)[kind[side]].any()
            first = np.isin(np.arange(len(kinds)), drawn[:1])
            kind = jnp.where(lacking & first, draw(mix * fights)[source], kind)
    return kind


def _random_places(arena: Arena, noise: Float[Array, "4 draw"]) -> Float[Array, "2 unit"]:
    """SMACv2's starts, which are drawn as offsets from the centre."""
    west, south, east, north = arena.terrain.bounds
    centre = np.array([[west + east], [south + north]], np.float32) / 2
    half = np.array([[east - west], [north - south]], np.float32) / 2
    units, extra = jnp.split(noise, [len(arena.kinds)], axis=1)
    reflected = half * _reflected(arena, units[:2])
    surrounded = _surrounded(arena, half, units[3, arena.enemies], extra)
    share = {"reflect": 0.0, "mixed": 0.5, "surround": 1.0}[arena.start]
    return jnp.where(extra[0, 4] < share, surrounded, reflected) + centre


def _reflected(arena: Arena, noise: Float[Array, "2 unit"]) -> Float[Array, "2 unit"]:
    """Allies anywhere in the west, and each enemy opposite its ally; from -1 to 1."""
    slots = arena.slots[:, 0]
    mirror = (slots >= arena.ally_count) & (slots < 2 * arena.ally_count)
    x, y = noise[:, slots - mirror * arena.ally_count]
    return jnp.stack([np.where(slots < arena.ally_count, -1, 1) * (1 + 15 * x) / 16, 2 * y - 1])


def _surrounded(
    arena: Arena, half: np.ndarray, noise: Float[Array, " enemy"], extra: Float[Array, "4 6"]
) -> Float[Array, "2 unit"]:
    """Allies in the centre, and the enemy in one to four groups, each on its own diagonal."""
    groups = jnp.floor(1 + 4 * extra[0, 5])
    order = (extra[0, :4, None] > extra[0, :4]).sum(1)
    member = order == jnp.floor(noise * groups)[:, None]
    corners = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.float32)
    points = corners * (2 + extra[1, :4] * (half - 2))
    rank = (jnp.cumsum(member, 0) * member).sum(1) - 1
    rank = jnp.concatenate([np.arange(arena.ally_count), rank])
    # A sunflower's spiral packs a group evenly, however many it holds.
    away = 1.2 * float(arena.table["radius"].mean()) * jnp.sqrt(rank)
    spiral = away * jnp.stack([jnp.cos(_GOLDEN_ANGLE * rank), jnp.sin(_GOLDEN_ANGLE * rank)])
    return spiral + jnp.pad((points[:, None] * member).sum(2), ((0, 0), (arena.ally_count, 0)))
