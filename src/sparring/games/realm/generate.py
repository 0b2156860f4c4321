"""Makes maps and site tables.

Chance comes from `RandomState`, whose streams NumPy has frozen, so that a seed names one map for
good.
"""

import numpy as np
from numpy.random import RandomState
from scipy import ndimage, sparse
from scipy.sparse.csgraph import minimum_spanning_tree

from sparring.games.realm import paths
from sparring.games.realm.files import Sites
from sparring.games.realm.options import BUFF, END, SITES, START


def roads(rng: RandomState, size: int) -> np.ndarray:
    """Wide winding roads, at the scale of Kaiwu's own map."""
    return _carve(rng, size, pitch=28, width=8 if size >= 48 else 5, jitter=0.22, loops=0.2)


def varied(rng: RandomState, size: int) -> np.ndarray:
    """Anything from wide roads to a maze one cell wide, some with rooms and scattered rocks."""
    width = rng.randint(1, 8)
    free = _carve(
        rng,
        size,
        pitch=rng.randint(9, 14) + width,
        width=width,
        jitter=0.25 * rng.randint(2) * (width > 1),
        loops=rng.uniform(0.1, 0.5),
        rooms=rng.choice([0, 0.5, 1]),
    )
    rocks = rng.random_sample(free.shape) < rng.choice([0, 0, 0.06])
    return paths.region(free & ~(rocks & ndimage.binary_erosion(free, np.ones((3, 3)))))


def scatter(rng: RandomState, free: np.ndarray) -> Sites:
    """Sites spread over the largest region, away from walls where there is room.

    The start is the one furthest to the south-west, the end to the north-east, and the buff is
    the most central.
    """
    ground = paths.region(free)
    cells = np.argwhere(ground)[:, ::-1]
    clearance = ndimage.distance_transform_cdt(np.pad(ground, 1))[1:-1, 1:-1][ground]
    gap, chosen = np.full(len(cells), float(max(free.shape))), []
    for _ in range(min(SITES, len(cells))):
        candidates = rng.choice(np.flatnonzero(gap), 24)
        best = candidates[np.argmax(gap[candidates] * np.minimum(clearance[candidates], 4))]
        chosen.append((int(cells[best, 0]), int(cells[best, 1])))
        gap = np.minimum(gap, np.hypot(*(cells - cells[best]).T))
    start, *others, end = sorted(chosen, key=sum)
    middle = cells.mean(0)
    others.sort(key=lambda cell: np.hypot(*(cell - middle)))
    return {START: start, END: end} | dict(zip([BUFF, *range(3, SITES)], others, strict=False))


def _carve(
    rng: RandomState,
    size: int,
    pitch: int,
    width: int,
    jitter: float,
    loops: float,
    rooms: float = 0,
) -> np.ndarray:
    """Junctions on a shaken lattice, joined by a random tree and a share of the other links."""
    count = max(2, round(size / pitch))
    spacing = size / count
    lattice = np.indices((count, count)).reshape(2, -1).T + 0.5
    junctions = ((lattice + rng.uniform(-jitter, jitter, lattice.shape)) * spacing).astype(int)
    node = np.arange(count * count).reshape(count, count)
    first = np.concatenate([node[:, :-1].ravel(), node[:-1].ravel()])
    second = np.concatenate([node[:, 1:].ravel(), node[1:].ravel()])
    graph = sparse.csr_array((rng.uniform(1, 2, len(first)), (first, second)), (count**2,) * 2)
    kept = (minimum_spanning_tree(graph)[first, second] > 0) | (rng.rand(len(first)) < loops)
    along = np.linspace(0, 1, 2 * int(spacing) + 2)[:, None, None]
    points = junctions[first[kept]] * (1 - along) + junctions[second[kept]] * along
    free = np.zeros((size, size), bool)
    free[tuple(points.round().astype(int).reshape(-1, 2).T)] = True
    free = ndimage.maximum_filter(free, width)
    for z, x in junctions[rng.rand(len(junctions)) < rooms]:
        tall, wide = rng.randint(2, max(3, int(spacing / 2)), 2)
        free[max(z - tall, 0) : z + tall + 1, max(x - wide, 0) : x + wide + 1] = True
    return paths.region(np.pad(free[1:-1, 1:-1], 1))
