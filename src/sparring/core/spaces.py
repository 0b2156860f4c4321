"""What an agent observes, and where that is in an environment's own observation."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.nesting import follow

MASK = "action_mask"
"""The key under which observations and infos hold the legal actions."""


@dataclass(frozen=True)
class Field:
    """One array of an observation. An observation is a dict of them, by `name`."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    path: tuple[str | int, ...] = ()
    """The keys that lead to this array in a nested observation."""
    categories: tuple[int, ...] = ()
    """For labels rather than quantities: how many values each element can take."""
    start: tuple[int, ...] = ()
    """The lowest label of each element."""
    image: bool = False
    """A picture, `[height, width, channel]`, which networks convolve. Bytes mean 0 to 1."""
    entities: bool = False
    """A list of like things, `[entity, feature]`, which `net.entities` encodes with one layer."""
    channels_first: bool = False
    """For a picture that comes as `[channel, height, width]`."""
    scale: float = 1.0
    """What brings a picture of floats to between 0 and 1."""

    @cached_property
    def name(self) -> str:
        return "/".join(map(str, self.path)) or "observation"

    @property
    def width(self) -> int:
        """The number of network inputs, with labels one-hot."""
        return sum(self.categories) or math.prod(self.shape)

    def read(self, observation: Any) -> Any:
        """This field's part of an environment's own observation."""
        return follow(observation, self.path)

    def checked(self, observation: Any) -> np.ndarray:
        """`read` as an array, refusing an observation that does not fit."""
        try:
            values = np.asarray(self.read(observation), self.dtype)
        except (LookupError, TypeError, ValueError) as error:
            raise SparringError(f"The observation has no array for {self.name!r}.") from error
        if values.squeeze().shape != tuple(size for size in self.shape if size != 1):
            raise SparringError(
                f"The field {self.name!r} has shape {values.shape}, but its space has {self.shape}."
            )
        return values.reshape(self.shape)


def find_mask(observation: Any, info: Any, method: Callable[[], Any] | None = None) -> Any:
    """The legal actions, from wherever an environment may keep them; None if it has none."""
    for holder in (observation, info):
        if isinstance(holder, Mapping) and MASK in holder:
            return holder[MASK]
    return method() if method else None
