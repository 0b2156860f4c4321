"""What an agent can do, and how that maps to an environment's own actions."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from sparring.core.errors import SparringError
from sparring.core.nesting import Part, Parts, assemble, flatten, follow


@dataclass(frozen=True)
class Discrete:
    """One of `count` actions. Policies count from zero; the environment counts from `start`."""

    count: int
    start: int = 0
    parts: Parts = dataclasses.field(default=(), repr=False)
    """Where the environment wants the number, if not bare."""

    axes: ClassVar[tuple[int, ...]] = ()
    """The shape of a policy's action."""

    def numbers(self, actions: Any) -> Any:
        """A policy's actions in the environment's units. Takes NumPy and JAX arrays."""
        return actions + self.start

    def to_env(self, actions: np.ndarray) -> list[Any]:
        """A batch of a policy's actions, as the environment takes them."""
        if self.parts:
            return assemble(self.parts, self.numbers(actions)[:, None])
        return self.numbers(actions).tolist()


@dataclass(frozen=True)
class Continuous:
    """A box of actions. Policies act on a flat [-1, 1], which `to_env` stretches over the box."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    shape: tuple[int, ...]
    dtype: str = "float32"
    parts: Parts = dataclasses.field(default=(), repr=False)
    """Where the environment wants the numbers, if not in one array."""

    @property
    def count(self) -> int:
        return len(self.low)

    @property
    def axes(self) -> tuple[int, ...]:
        return (self.count,)

    def numbers(self, actions: Any) -> Any:
        return self.stretch(actions)

    def to_env(self, actions: np.ndarray) -> list[Any]:
        parts = self.parts or (Part((), self.shape, self.dtype, 0),)
        return assemble(parts, self.stretch(actions))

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


@dataclass(frozen=True)
class Compound:
    """Several choices at once, and perhaps a box. A policy gives them as floats, choices first."""

    choices: tuple[Discrete, ...]
    box: Continuous | None
    parts: Parts = dataclasses.field(repr=False)

    @property
    def count(self) -> int:
        """The size of a mask: each choice's options in turn, then the box's dimensions."""
        return sum(one.count for one in (*self.choices, self.box) if one)

    @property
    def axes(self) -> tuple[int, ...]:
        return (len(self.choices) + (self.box.count if self.box else 0),)

    @property
    def spans(self) -> list[slice]:
        """Each choice's stretch of a mask."""
        edges = np.cumsum([0, *(choice.count for choice in self.choices)]).tolist()
        return [slice(*pair) for pair in pairwise(edges)]

    def numbers(self, actions: Any) -> Any:
        starts, at = np.array([choice.start for choice in self.choices]), len(self.choices)
        rest = [self.box.stretch(actions[..., at:])] if self.box else []
        return actions.__array_namespace__().concat([actions[..., :at] + starts, *rest], axis=-1)

    def to_env(self, actions: np.ndarray) -> list[Any]:
        return assemble(self.parts, self.numbers(actions))


Action = Discrete | Continuous | Compound


def from_env(space: Action, action: Any, mask: np.ndarray | None, source: str) -> np.ndarray:
    """One action of the environment as a policy would give it. It has to be legal."""
    whole = space if isinstance(space, Compound) else _as_compound(space)
    try:
        numbers = flatten(space.parts, action) if space.parts else np.ravel(action)
        numbers, at = numbers.astype(float).reshape(whole.axes), len(whole.choices)
    except (LookupError, TypeError, ValueError) as error:
        raise SparringError(f"{source} gave {action!r}, which is not an action here.") from error
    picks = numbers[:at] - [choice.start for choice in whole.choices]
    legal = np.ones(whole.count, bool) if mask is None else mask
    allowed = (
        pick in np.flatnonzero(legal[span]) for pick, span in zip(picks, whole.spans, strict=True)
    )
    if not (all(allowed) and np.isfinite(numbers).all()):
        raise SparringError(f"{source} gave {action!r}, which is not a legal action.")
    return np.append(picks, whole.box.shrink(numbers[at:]) if whole.box else []).reshape(space.axes)


def _as_compound(space: Discrete | Continuous) -> Compound:
    return Compound((space,), None, ()) if isinstance(space, Discrete) else Compound((), space, ())


def flat_mask(action: Action, mask: Any) -> Any:
    """An environment's mask as `action.count` flags. That of several choices may be nested."""
    if not isinstance(action, Compound):
        return mask
    nested = isinstance(mask, Mapping)
    pieces = [follow(mask, part.path) for part in action.parts if part.picks] if nested else mask
    return np.append(_unnested(pieces), np.ones(action.box.count if action.box else 0))


def has_move(action: Action, mask: np.ndarray) -> np.ndarray:
    """Whether each of a batch of masks leaves something to do."""
    spans = action.spans if isinstance(action, Compound) else [slice(None)]
    return np.all([mask[..., span].any(-1) for span in spans], 0)


def _unnested(mask: Any) -> np.ndarray:
    if isinstance(mask, tuple | list):
        return np.concatenate([_unnested(piece) for piece in mask])
    return np.ravel(mask)
