"""An environment's own nested tuples and dicts, to and from flat arrays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Path = tuple[str | int, ...]
"""The keys that lead into a nested value. A number is a place in a tuple."""
NUMBER = "number"
"""The dtype of a part that the environment takes as a plain Python integer."""


@dataclass(frozen=True)
class Part:
    """One array of a nested action."""

    path: Path
    shape: tuple[int, ...]
    dtype: str
    first: int
    """Its first column in the flat action."""

    @property
    def picks(self) -> bool:
        """Whether it holds choices rather than quantities."""
        return not self.dtype.startswith("float")

    def cut(self, numbers: np.ndarray) -> list[Any]:
        own = numbers[:, self.first : self.first + math.prod(self.shape)]
        if self.dtype == NUMBER:
            return own[:, 0].astype(int).tolist()
        own = own.astype(self.dtype).reshape(-1, *self.shape)
        return [own[index, ...] for index in range(len(own))]


Parts = tuple[Part, ...]


def follow(nested: Any, path: Path) -> Any:
    for key in path:
        nested = nested[key]
    return nested


def nest(paths: Sequence[Path], leaves: Sequence[Any]) -> Any:
    """The nested value that has these leaves."""
    if not paths[0]:
        return leaves[0]
    branches: dict[Any, list[tuple[Path, Any]]] = {}
    for path, leaf in zip(paths, leaves, strict=True):
        branches.setdefault(path[0], []).append((path[1:], leaf))
    nested = {key: nest(*zip(*pairs, strict=True)) for key, pairs in branches.items()}
    return tuple(nested.values()) if list(nested) == list(range(len(nested))) else nested


def assemble(parts: Parts, numbers: np.ndarray) -> list[Any]:
    """A batch of flat actions, as nested ones."""
    paths, columns = [part.path for part in parts], [part.cut(numbers) for part in parts]
    return [nest(paths, leaves) for leaves in zip(*columns, strict=True)]


def flatten(parts: Parts, nested: Any, *batch: int) -> np.ndarray:
    """The inverse of `assemble`, for a nested action whose leaves have the `batch` axes."""
    ordered = sorted(parts, key=lambda part: part.first)
    return np.concatenate(
        [np.reshape(follow(nested, part.path), (*batch, -1)) for part in ordered], -1
    )
