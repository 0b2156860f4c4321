"""The state of a battle, and the constants of time and action."""

from types import SimpleNamespace
from typing import NamedTuple, TypeAlias

import numpy as np
from jaxtyping import Array, Bool, Float, Int

ALLIES = "allies"

TICKS = 8
TICK = 1 / 16
"""Game seconds. A step is `TICKS` of them."""

NO_OP, STOP, NORTH, SOUTH, EAST, WEST, ATTACK = range(7)
"""`ATTACK + j` attacks enemy j, or has a healer heal ally j."""
HEADINGS = np.array([[0, 1], [0, -1], [1, 0], [-1, 0]], np.float32)

FULL_ENERGY = 200.0

Stats: TypeAlias = SimpleNamespace
"""What `Arena.stats` returns."""


class World(NamedTuple):
    """One copy. Within the rules every array has a further, last axis of copies."""

    kind: Int[Array, " unit"]
    x: Float[Array, " unit"]
    y: Float[Array, " unit"]
    health: Float[Array, " unit"]
    shield: Float[Array, " unit"]
    cooldown: Float[Array, " unit"]
    """Seconds until the weapon is ready. It dips below zero to carry over part of a tick."""
    charge: Float[Array, " unit"]
    """A healer's energy. For a unit with a blast, positive until it has exploded."""
    unhit: Float[Array, " unit"]
    """Seconds since it last took damage."""
    target: Int[Array, " unit"]
    """The slot that it attacks or heals, or `NOBODY`."""
    last_action: Int[Array, " ally"]
    time: Int[Array, ""]

    @property
    def alive(self) -> Bool[Array, " unit"]:
        return self.health > 0
