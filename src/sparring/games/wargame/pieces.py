"""The three kinds of piece, what they can see, and what their shots do."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

SIDES = ("red", "blue")
KINDS = ("tank", "carrier", "infantry")
"""A side has one of each, in this order."""
EACH = np.arange(len(KINDS))
TANK, ON_FOOT = EACH == 0, EACH == 2
VALUE = np.array([10, 8, 4], np.int32)
"""Points for each unit of strength."""
FULL = 3
SETTLE, RELOAD, SUPPRESSION, CONCEAL = 3, 4, 8, 4
"""In steps."""

SPOTTED_WITHIN = np.where(ON_FOOT, 8, 16).astype(np.int32)
RANGE = np.array([[18, 18, 10], [20, 20, 10], [10, 10, 3]], np.int32)
LEVEL = np.array([[10, 10, 5], [8, 8, 8], [8, 8, 6]], np.float32)
FADE = np.array([[0.3, 0.3, 0], [0, 0, 0.3], [0, 0, 1.5]], np.float32)
"""`[shooter, target]`: the attack level at no distance, and what each hex takes off."""
UPHILL = 3
"""The most levels that firing uphill costs, at one for each level of height."""
ARMOUR = np.array([0.7, 1.0, 0.7], np.float32)
COVER, CONCEALED, STACKED = 0.5, 0.6, 1.5
"""Factors on the losses taken."""
ON_THE_MOVE, SUPPRESSED = 0.6, 0.5
"""Factors on the losses caused."""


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
        """The mean loss that its shot causes, for each attack level."""
        shaken = _factor(self.settling > 0, ON_THE_MOVE) * _factor(self.suppressed > 0, SUPPRESSED)
        return self.alive * (self.strength + 1) / 20 * shaken


def spotting_range(pieces: Pieces, cover: Array) -> Array:
    """From how far the pieces can be seen. A shot gives one away until it has reloaded."""
    halvings = cover.astype(jnp.int32) + pieces.concealed
    return jnp.where(pieces.reloading > 0, RANGE.max(), SPOTTED_WITHIN >> halvings)


def attack_level(shooter: Any, target: Any, distance: Array, climb: Array) -> Array:
    """Of one kind of piece on another, given a line of sight. Zero out of range."""
    reach, level, fade = (table[shooter, target] for table in (RANGE, LEVEL, FADE))
    return (distance <= reach) * jnp.maximum(level - fade * distance - climb.clip(0, UPHILL), 1)


def frailty(cover: Any, concealed: Any, stacked: Any) -> Array:
    """For `[..., piece]`: the factor on the losses taken."""
    ground = _factor(cover, COVER) * _factor(concealed, CONCEALED)
    return ground * ARMOUR * _factor(stacked, STACKED)


def _factor(applies: Any, factor: float) -> Array:
    return jnp.where(applies, factor, 1.0)
