"""Shortest paths on a grid, in NumPy. Grids are `[z, x]` and cells are `(x, z)`."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra


def distances(
    free: np.ndarray, sources: Sequence[tuple[int, int]], diagonal: bool = True
) -> np.ndarray:
    """`[z, x, source]`: path lengths in cells, and infinity where there is no path.

    A diagonal costs the square root of two and may not cut a corner, as in MovingAI's benchmarks.
    """
    count = int(free.sum())
    node = np.full(free.shape, -1, np.int32)
    node[free] = np.arange(count)
    links = [
        (node[:, :-1], node[:, 1:], free[:, :-1] & free[:, 1:], 1.0),
        (node[:-1], node[1:], free[:-1] & free[1:], 1.0),
    ]
    if diagonal:
        square = free[:-1, :-1] & free[:-1, 1:] & free[1:, :-1] & free[1:, 1:]
        links.append((node[:-1, :-1], node[1:, 1:], square, math.sqrt(2)))
        links.append((node[:-1, 1:], node[1:, :-1], square, math.sqrt(2)))
    edges = [(a[linked], b[linked], np.full(linked.sum(), cost)) for a, b, linked, cost in links]
    first, second, costs = map(np.concatenate, zip(*edges, strict=True))
    graph = sparse.csr_array((costs, (first, second)), shape=(count, count))
    lengths = np.full((*free.shape, len(sources)), np.inf, np.float32)
    lengths[free] = dijkstra(graph, directed=False, indices=[node[z, x] for x, z in sources]).T
    return lengths


def region(free: np.ndarray, cell: tuple[int, int] | None = None) -> np.ndarray:
    """The cells that can be walked to from `cell`; by default the largest such set."""
    labels = ndimage.label(free)[0]
    if cell is not None:
        return labels == labels[cell[::-1]]
    return free & (labels == np.bincount(labels[free], minlength=1).argmax())


def nearest(free: np.ndarray) -> np.ndarray:
    """`[z, x, 2]`: the free cell nearest to each cell, in a straight line."""
    z, x = ndimage.distance_transform_edt(~free, return_distances=False, return_indices=True)
    return np.stack([x, z], -1)
