"""What an agent observes and what it can do, and how an environment's own values map to them."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sparring.core.errors import SparringError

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

    @cached_property
    def name(self) -> str:
        return "/".join(map(str, self.path)) or "observation"

    @property
    def width(self) -> int:
        """The number of network inputs, with labels one-hot."""
        return sum(self.categories) or math.prod(self.shape)

    def read(self, observation: Any) -> Any:
        """This field's part of an environment's own observation."""
        for key in self.path:
            observation = observation[key]
        return observation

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


@dataclass(frozen=True)
class Discrete:
    """One of `count` actions. Policies count from zero; the environment counts from `start`."""

    count: int
    start: int = 0

    def to_env(self, actions: np.ndarray) -> list[Any]:
        """A batch of a policy's actions, as the environment takes them."""
        return (actions + self.start).tolist()


@dataclass(frozen=True)
class Continuous:
    """A box of actions. Policies act on a flat [-1, 1], which `to_env` stretches over the box."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: tuple[int, ...]
    dtype: str = "float32"

    @property
    def count(self) -> int:
        return len(self.low)

    def to_env(self, actions: np.ndarray) -> list[Any]:
        """A batch of a policy's actions, as the environment takes them."""
        return list(self.stretch(actions).astype(self.dtype).reshape(-1, *self.shape))

    def stretch(self, actions: Any) -> Any:
        """Flat actions within the bounds. Takes NumPy and JAX arrays."""
        low, high, middle, reach = self._scale
        return (actions * reach + middle).clip(low, high)

    def shrink(self, actions: np.ndarray) -> np.ndarray:
        """The flat actions that `stretch` turns into these."""
        _, _, middle, reach = self._scale
        return (actions - middle) / np.where(reach > 0, reach, 1)

    @property
    def bounded(self) -> np.ndarray:
        """For each dimension. Many environments write infinity as 3.4e38."""
        return np.array(self.high) - np.array(self.low) < 1e30

    @cached_property
    def _scale(self) -> tuple[np.ndarray, ...]:
        """An unbounded dimension is not stretched."""
        low, high, bounded = np.array(self.low), np.array(self.high), self.bounded
        first, last = np.where(bounded, low, -1), np.where(bounded, high, 1)
        return low, high, np.clip((first + last) / 2, low, high), (last - first) / 2


Action = Discrete | Continuous


def find_mask(observation: Any, info: Any, method: Callable[[], Any] | None = None) -> Any:
    """The legal actions, from wherever an environment may keep them; None if it has none."""
    for holder in (observation, info):
        if isinstance(holder, Mapping) and MASK in holder:
            return holder[MASK]
    return method() if method else None
