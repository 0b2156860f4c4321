"""Every episode has a seed of its own, from one of three ranges that never meet."""

from enum import Enum

import numpy as np

from sparring.core.data import Array

_GOLDEN = 0.6180339887498949


class Purpose(Enum):
    """The first seed and the length of each range. All seeds fit a signed 32-bit integer."""

    TESTING = (0, 2**29)
    """Reported scores."""
    SELECTING = (2**29, 2**29)
    """Picking a run's best policy."""
    TRAINING = (2**30, 2**30)


def episode_seeds(purpose: Purpose, seed: int, episodes: np.ndarray) -> np.ndarray:
    """The seeds of the numbered episodes of a run or an evaluation.

    Each `seed` owns a consecutive stretch of the range. Golden-ratio spacing keeps the stretches
    of neighbouring seeds as far apart as they can be.
    """
    first, length = purpose.value
    offset = int(seed * _GOLDEN % 1 * length)
    return (first + (offset + episodes.astype(np.int64)) % length).astype(np.int32)


def next_seeds(seeds: Array) -> Array:
    """In training, the seed of each copy's next episode. Takes NumPy and JAX arrays."""
    first, length = Purpose.TRAINING.value
    return first | ((seeds + len(seeds)) & (length - 1))
