"""A game draws itself once, as plain shapes. The page, the video and the figure all render them.

Places and sizes are in the game's own units, with y pointing up. Colours are `#rrggbb` or
`#rrggbbaa`. The functions below make shapes, and take the fields of `Shape` as keywords.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from sparring.core.data import Tree

BLUE, RED, GREEN, GOLD, VIOLET = "#0072b2", "#d55e00", "#009e73", "#e69f00", "#8e5bb5"
INK, WHITE, FOG = "#1d2530", "#ffffff", "#1c305866"
GROUND, GRID, WALL = "#f6f4ee", "#e6e2d7", "#566170"
CROSS = np.array([[-1, -1], [1, 1], [0, 0], [-1, 1], [1, -1]])
"""The points of a line that marks the dead."""
NOMINAL = 800
"""Line widths are pixels in a picture whose longer side has this many."""
Box = tuple[float, float, float, float]
"""West, south, east and north."""


class Shape(NamedTuple):
    kind: str
    at: tuple[float, ...] = ()
    """The x and y of each place at which it is drawn."""
    points: tuple[float, ...] = ()
    size: float = 0
    text: str = ""
    fill: str = ""
    stroke: str = ""
    width: float = 1
    owner: str = ""
    """The agent or unit with which it moves."""
    body: bool = False
    """It marks where its owner is, which leaves a trail and can be clicked."""
    detail: bool = False
    """Shown only while its owner is selected, as a range is."""
    only: str = ""
    """Shown only from this side's point of view, as its fog is."""
    hidden: str = ""
    """Not shown from this side's point of view."""

    def shown(self, view: str) -> bool:
        """From a side's point of view, or with "" from nobody's."""
        return self.only in ("", view) and not (view and self.hidden == view)


class Scenery(NamedTuple):
    """What stays the same for a whole episode."""

    box: Box
    shapes: Sequence[Shape] = ()
    actions: Mapping[str, Sequence[str]] = {}
    """By agent, the names of its actions, or of the elements of a continuous one."""
    legend: Mapping[str, str] = {}
    """What each colour stands for."""
    rate: float = 10
    """The steps to show in a second."""
    trail: int = 30
    """The steps for which a trail lasts."""
    margin: float | None = None
    """If given, a replay shows only the part of `box` that is this near to where bodies go."""


class Step(NamedTuple):
    world: Tree
    actions: dict[str, np.ndarray]


@runtime_checkable
class Drawable(Protocol):
    """What a `Game` adds to be seen. Worlds are those of one copy, in NumPy."""

    def scenery(self, world: Tree) -> Scenery:
        """For the episode that starts with this world."""

    def draw(self, world: Tree, last: Step | None) -> list[Shape]:
        """One moment, from the bottom up. `last` led to it, unless it is the first."""


def circle(at: Any, radius: float, **style: Any) -> Shape:
    return Shape("circle", _flat(at), size=round(float(radius), 3), **style)


def polygon(at: Any, corners: Any, **style: Any) -> Shape:
    """`corners` are measured from `at`."""
    return Shape("polygon", _flat(at), _flat(corners), **style)


def line(points: Any, stroke: str, width: float = 1, **style: Any) -> Shape:
    return Shape("line", points=_flat(points), stroke=stroke, width=width, **style)


def boxes(edges: Any, **style: Any) -> Shape:
    """One `Box`, or a list of them."""
    return Shape("boxes", points=_flat(edges), **style)


def label(at: Any, text: str, height: float, fill: str = INK, **style: Any) -> Shape:
    return Shape("label", _flat(at), size=round(float(height), 3), text=text, fill=fill, **style)


def fog(lights: Any, side: str) -> Shape:
    """Darkens all that lies outside some circles, each given as x, y and radius."""
    return Shape("fog", points=_flat(lights), fill=FOG, only=side)


def caption(text: str) -> Shape:
    """A line about the moment, which is shown beside the picture."""
    return Shape("caption", text=text)


def cells(filled: np.ndarray, **style: Any) -> Shape:
    """The true cells of a grid, `[y, x]`, as one box for each run along a row."""
    y, x = np.nonzero(np.diff(np.pad(filled, ((0, 0), (1, 1)))))
    return boxes(np.column_stack([x[::2], y[::2], x[1::2], y[::2] + 1]), **style)


def grid(box: Box, spacing: float) -> list[Shape]:
    west, south, east, north = box
    upright = [(x, south, x, north) for x in np.arange(west + spacing, east, spacing)]
    level = [(west, y, east, y) for y in np.arange(south + spacing, north, spacing)]
    return [line(ends, GRID) for ends in upright + level]


def ring(corners: int, radius: float, turn: float = 0) -> np.ndarray:
    """The corners of a regular polygon. The first lies `turn` degrees anticlockwise from east."""
    angles = np.radians(turn + np.arange(corners) * 360 / corners)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def faded(colour: str, opacity: float) -> str:
    return f"{colour[:7]}{round(255 * opacity):02x}"


def _flat(numbers: Any) -> tuple[float, ...]:
    return tuple(np.asarray(numbers, float).round(3).ravel().tolist())
