"""Our own maps: hills, woods, towns and a road, the same on both sides of the axis."""

import numpy as np
from numpy.random import RandomState

from sparring.games.wargame import hexes
from sparring.games.wargame.board import BLOCKED, FOREST, OPEN, TOWN, Scenario, Terrain
from sparring.games.wargame.hexes import (
    ALL,
    COLUMNS,
    DIRECTIONS,
    FENCE,
    HEXES,
    MIRROR,
    MIRRORED,
    NEIGHBOURS,
    OPPOSITE,
    ROWS,
)
from sparring.games.wargame.pieces import FULL

OBJECTIVES = np.array([6, 4]) * COLUMNS + COLUMNS // 2
WORTH = np.array([80, 50])
FOREST_SHARE, TOWN_SHARE, RELIEF = 0.38, 0.04, 1.8
HELD_OUT = 2**20
"""The seed of the first map that training never sees."""


def scenario() -> Scenario:
    """Each side starts at its own edge, around a row that the other does not know."""
    rows = np.arange(1, ROWS - 1)[:, None] + np.array([0, -1, 1])
    red = rows * COLUMNS + np.array([2, 1, 2])
    return Scenario(np.stack([red, MIRROR[red]]), np.full((2, 3), FULL), OBJECTIVES, WORTH)


def terrain(count: int, held_out: bool) -> Terrain:
    """A map depends on its number alone. `RandomState` draws the same in every NumPy."""
    rng = RandomState(held_out * HELD_OUT)
    noise = rng.standard_normal((count, 4, HEXES))
    hills, woods, towns = (_smooth(noise[:, at], passes) for at, passes in enumerate((5, 1, 1)))
    height = np.rint(RELIEF * (hills - hills.min(1, keepdims=True)) / hills.std(1, keepdims=True))
    kind = np.where(_top(woods, FOREST_SHARE), FOREST, OPEN)
    kind[_top(towns, TOWN_SHARE)] = TOWN
    kind[:, OBJECTIVES], kind[:, FENCE] = OPEN, BLOCKED
    road = _road(noise[:, 3])
    return Terrain(height.astype(np.int16), kind.astype(np.int8), road, np.zeros_like(road))


def _smooth(noise: np.ndarray, passes: int) -> np.ndarray:
    for _ in range(passes):
        noise = noise + noise[:, NEIGHBOURS].sum(-1)
    return noise[:, np.minimum(ALL, MIRROR)]


def _top(values: np.ndarray, share: float) -> np.ndarray:
    return values > np.quantile(values, 1 - share, axis=1, keepdims=True)


def _road(noise: np.ndarray) -> np.ndarray:
    """From the west edge to the main objective, and its mirror image."""
    maps = np.arange(len(noise))
    road = np.zeros((*noise.shape, DIRECTIONS), bool)
    edge = np.arange(0, ROWS, 2) * COLUMNS
    here, left = edge[noise[:, edge].argmax(1)], hexes.distance(ALL, OBJECTIVES[0])
    while (going := left[here] > 0).any():
        ahead = NEIGHBOURS[here]
        closer = left[ahead] < left[here, None]
        way = np.where(closer, noise[maps[:, None], ahead], -np.inf).argmax(1)
        there = np.where(going, ahead[maps, way], here)
        road[maps, here, way] |= going
        road[maps, there, OPPOSITE[way]] |= going
        here = there
    return road | road[:, MIRROR][..., MIRRORED]
