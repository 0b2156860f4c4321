"""The three kinds of piece, what they can see, and what their shots do.

Functions of two sets of pieces take arrays that broadcast against each other.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

SIDES = ("red", "blue")
KINDS = ("tank", "carrier", "infantry")
"""A side has one of each, in this order."""
TANK, ON_FOOT = np.array([True, False, False]), np.array([False, False, True])
VALUE = np.array([10, 8, 4], np.int32)
"""Points for each unit of strength."""
FULL = 3
SETTLE, RELOAD, SUPPRESSION, CONCEAL = 3, 4, 8, 4
"""In steps."""

SPOTTED_WITHIN = np.where(ON_FOOT, 10, 25).astype(np.int32)
RANGE = np.array([[18, 18, 10], [20, 20, 10], [10, 10, 3]], np.int32)
LEVEL = np.array([[10, 10, 5], [8, 8, 8], [8, 8, 6]], np.float32)
FADE = np.array([[0.3, 0.3, 0], [0, 0, 0.3], [0, 0, 1.5]], np.float32)
"""`[shooter, target]`: the attack level at no distance, and what each hex takes off."""
UPHILL = 3
"""The most levels that firing uphill costs, at one for each level of height."""
ARMOUR = np.array([0.7, 1.0, 0.7], np.float32)
COVER, CONCEALED, STACKED, ON_THE_MOVE, SUPPRESSED = 0.6, 0.6, 1.4, 0.6, 0.7
"""Factors on the chance to hit."""


class Pieces(NamedTuple):
    """Whole numbers, `[..., piece]`. The timers count the steps left."""

    hex: Array
    strength: Array
    bound: Array
    """The hex that it is moving to, or else its own."""
    moving: Array
    settling: Array
    reloading: Array
    suppressed: Array
    hiding: Array
    """The steps spent concealing itself since it last moved or fired."""

    @property
    def alive(self) -> Array:
        return self.strength > 0

    @property
    def concealed(self) -> Array:
        return self.hiding >= CONCEAL

    @property
    def free(self) -> Array:
        """Whether it takes orders. Suppressed infantry are pinned down."""
        return self.alive & (self.moving == 0) & ~(ON_FOOT & (self.suppressed > 0))

    @property
    def delay(self) -> Array:
        """The steps until it can fire, if it stays where it is."""
        halting = jnp.where(TANK, 0, self.moving + self.settling)
        return jnp.maximum(jnp.maximum(self.reloading, halting), ON_FOOT * self.suppressed)

    @property
    def stacked(self) -> Array:
        together = (self.hex[..., None] == self.hex[..., None, :]) & self.alive[..., None, :]
        return together.sum(-1) > 1

    @property
    def power(self) -> Array:
        """What each attack level adds to its chance to hit."""
        shaken = _factor(self.settling > 0, ON_THE_MOVE) * _factor(self.suppressed > 0, SUPPRESSED)
        return self.alive * (self.strength + 1) / 60 * shaken


def spotting_range(pieces: Pieces, cover: Array) -> Array:
    """From how far the pieces can be seen. A shot gives one away until it has reloaded."""
    halvings = cover.astype(jnp.int32) + pieces.concealed
    return jnp.where(pieces.reloading > 0, SPOTTED_WITHIN.max(), SPOTTED_WITHIN >> halvings)


def attack_level(distance: Array, climb: Array, reverse: bool = False) -> Array:
    """For `[..., shooter, target]` with a line of sight, or `[..., target, shooter]`."""
    reach, level, fade = (table.T if reverse else table for table in (RANGE, LEVEL, FADE))
    return (distance <= reach) * jnp.maximum(level - fade * distance - climb.clip(0, UPHILL), 1)


def frailty(cover: Any, concealed: Any, stacked: Any) -> Array:
    """For `[..., piece]`: the factor on the chance of being hit."""
    ground = _factor(cover, COVER) * _factor(concealed, CONCEALED)
    return ARMOUR * ground * _factor(stacked, STACKED)


def _factor(applies: Any, factor: float) -> Array:
    return jnp.where(applies, factor, 1.0)
