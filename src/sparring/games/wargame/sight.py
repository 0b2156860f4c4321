"""Line of sight, on maps of any size with the platform's layout: odd rows half a hex right."""

import numpy as np
from jaxtyping import Bool, Int

_NUDGE = np.array([[1e-6], [2e-6]])
"""Decides which hex a line belongs to where it runs along an edge."""


def visible(
    height: Int[np.ndarray, "row column map"],
    cover: Bool[np.ndarray, "row column map"],
    first: Int[np.ndarray, "2 pair"],
    second: Int[np.ndarray, "2 pair"],
) -> Bool[np.ndarray, "pair map"]:
    """Whether the `(row, column)` pairs see each other.

    The higher end gains a level, and so does cover on the way. Only what is above the line blocks.
    """
    tops, near, far = height + cover, height[*first], height[*second]
    near, far = near + (near > far), far + (far > near)
    start, span = _axial(first), _axial(second) - _axial(first)
    lengths = distances(first, second)
    seen = np.ones(near.shape, bool)
    for length in np.unique(lengths).tolist():
        pairs = np.flatnonzero(lengths == length)
        line, slope, clear = near[pairs] * length, far[pairs] - near[pairs], seen[pairs]
        for step in range(1, length):
            q, row = _rounded(start[:, pairs] + span[:, pairs] * step / length + _NUDGE)
            line += slope
            clear &= tops[row, (q + row // 2).clip(0, tops.shape[1] - 1)] * length <= line
        seen[pairs] = clear
    return seen


def distances(first: np.ndarray, second: np.ndarray) -> Int[np.ndarray, " pair"]:
    span = _axial(second) - _axial(first)
    return np.maximum(abs(span).max(0), abs(span.sum(0)))


def _axial(hexes: np.ndarray) -> np.ndarray:
    row, column = hexes
    return np.stack([column - row // 2, row])


def _rounded(axial: np.ndarray) -> np.ndarray:
    cube = np.vstack([axial, -axial.sum(0)])
    whole = np.rint(cube)
    worst = abs(whole - cube).argmax(0) == np.arange(3)[:, None]
    return (whole - worst * whole.sum(0))[:2].astype(int)
