"""What is recorded of an episode. Every array has a time axis first, with a row for each moment."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sparring.core import shapes
from sparring.core.shapes import Box, Scenery, Shape

_FADES = 6
"""A trail is drawn in this many pieces, each fainter than the next."""


class Conduct(NamedTuple):
    """One group's part, `[time, agent, ...]`. What a player does not estimate is NaN.

    Actions are spread over slots, as `slots` describes.
    """

    alive: np.ndarray
    acts: np.ndarray
    legal: np.ndarray
    taken: np.ndarray
    scores: np.ndarray
    """By slot: an option's probability or Q-value, or a number's standard deviation."""
    is_q: np.ndarray
    value: np.ndarray
    team_value: np.ndarray
    skill: np.ndarray
    """Which of a router's skills is in control."""
    terms: np.ndarray
    """Each reward term, weighted, as paid on arriving."""


class Squad(NamedTuple):
    """A group, and who played it."""

    side: str
    player: str
    agents: tuple[str, ...]
    slots: list[list[str]]
    """Each agent's names for them."""
    options: int
    """How many of the slots are options."""
    terms: tuple[str, ...]
    skills: tuple[str, ...]
    conduct: Conduct


@dataclass(frozen=True, eq=False)
class Reel:
    player: str
    side: str
    seed: int
    length: int
    end: str
    score: float
    facts: dict[str, float]
    squads: list[Squad]
    """The watched side's first."""
    scenery: Scenery | None
    moments: list[list[Shape]]
    """Empty unless the game draws itself."""
    photos: dict[int, bytes]
    """An outside environment's own frames as WebP, by step. A long episode has gaps."""

    @property
    def outcome(self) -> str:
        steps = f"{self.length:,} step{'s' * (self.length != 1)}"
        return f"{self.end} after {steps}, score {round(self.score, 3):g}"

    @property
    def rate(self) -> float:
        return self.scenery.rate if self.scenery else min(max(self.length / 4, 5), 40)

    @cached_property
    def bodies(self) -> dict[str, dict[int, Shape]]:
        """By owner and step."""
        found: dict[str, dict[int, Shape]] = {}
        for time, moment in enumerate(self.moments):
            for shape in moment:
                if shape.body:
                    found.setdefault(shape.owner, {})[time] = shape
        return found

    @property
    def views(self) -> list[str]:
        """The sides that see less than all."""
        return sorted({shape.only for moment in self.moments for shape in moment} - {""})

    def trails(self, time: int, steps: int, view: str) -> list[Shape]:
        """Where everyone was seen to go in the steps before `time`."""
        drawn = []
        edges = np.linspace(max(time - steps, 0), time, _FADES + 1).round().astype(int).tolist()
        for track in self.bodies.values():
            paint = next(iter(track.values())).fill
            for piece in range(_FADES):
                runs: list[list[tuple]] = [[]]
                for body in map(track.get, range(edges[piece], edges[piece + 1] + 1)):
                    if body and body.shown(view):
                        runs[-1].append(body.at)
                    elif runs[-1]:
                        runs.append([])
                colour = shapes.faded(paint, 0.4 + 0.5 * piece / _FADES)
                drawn += [shapes.line(run, colour, 2.5) for run in runs if len(run) > 1]
        return drawn


def frame_of(reels: list[Reel]) -> Box | None:
    """The part of the game's world that these episodes are shown in."""
    sceneries = [reel.scenery for reel in reels if reel.scenery]
    if not sceneries:
        return None
    corners = np.reshape([scenery.box for scenery in sceneries], (-1, 2))
    low, high, margin = corners.min(0), corners.max(0), sceneries[0].margin
    places = [
        body.at for reel in reels for track in reel.bodies.values() for body in track.values()
    ]
    if margin is not None and places:
        first, last = np.min(places, 0) - margin, np.max(places, 0) + margin
        # Neither a tall strip nor a flat one fills a screen.
        spare = np.maximum((last - first)[::-1] * (1.2, 0.55) - (last - first), 0) / 2
        low, high = np.maximum(low, first - spare), np.minimum(high, last + spare)
    return (*low.tolist(), *high.tolist())
