"""Gymnasium's spaces, which PettingZoo also uses, as specs."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from sparring.core.actions import Action, Compound, Continuous, Discrete
from sparring.core.errors import SparringError, notice
from sparring.core.nesting import NUMBER, Part, Path
from sparring.core.spaces import MASK, Field

PICTURE_SIDE = 16
MAX_OPTIONS = 100_000
"""Of a discrete action or a label, which networks spell out one by one."""
CONVERSION = (
    "Import gymnasium in place of gym. Make reset(seed=None, options=None) return "
    "(observation, info), and step return (observation, reward, terminated, truncated, info), "
    "where truncated marks a time limit. Or wrap it in shimmy.GymV21CompatibilityV0(env=...)."
)


def fields(space: spaces.Space) -> tuple[Field, ...]:
    """The arrays of an observation space, in its order. A mask is not among them, nor is text."""
    leaves = [(path, leaf) for path, leaf in _leaves(space) if path[:1] != (MASK,)]
    numeric = [(path, leaf) for path, leaf in leaves if not _is_text(leaf)]
    for path, leaf in leaves if numeric else ():
        if _is_text(leaf):
            notice(f"The {_named(path, 'observation')} is text, so agents do not see it.")
    if not leaves:
        raise SparringError("The observation holds nothing to see.")
    return tuple(_field(path, leaf) for path, leaf in numeric or leaves)


def action(space: spaces.Space) -> Action:
    """The plainest kind that holds the space, so that every learner that fits can take it."""
    leaves = list(_leaves(space))
    boxes = [(path, leaf) for path, leaf in leaves if _holds_floats(leaf)]
    choices: list[Discrete] = []
    parts = {}
    for path, leaf in leaves:
        if not _holds_floats(leaf):
            own, plain = _choices(path, leaf), isinstance(leaf, spaces.Discrete)
            dtype = NUMBER if plain else str(leaf.dtype)
            parts[path] = Part(path, _ints(leaf.shape), dtype, len(choices))
            choices += own
    low: list[float] = []
    high: list[float] = []
    for path, leaf in boxes:
        parts[path] = Part(path, _ints(leaf.shape), str(leaf.dtype), len(choices) + len(low))
        low, high = low + leaf.low.ravel().tolist(), high + leaf.high.ravel().tolist()
    layout = tuple(parts[path] for path, _ in leaves)
    if not choices and not low:
        raise SparringError(f"The action space {space} holds nothing to choose.")
    if isinstance(space, spaces.Box) and boxes:
        return Continuous(tuple(low), tuple(high), _ints(space.shape), str(space.dtype))
    box = Continuous(tuple(low), tuple(high), (len(low),)) if low else None
    if box and not choices:
        return dataclasses.replace(box, parts=layout)
    if len(choices) == 1 and not box:
        bare = isinstance(space, spaces.Discrete)
        return dataclasses.replace(choices[0], parts=() if bare else layout)
    return Compound(tuple(choices), box, layout)


def _leaves(space: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        yield path, space
        return
    for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
        yield from _leaves(part, (*path, key))


def _field(path: Path, space: spaces.Space) -> Field:
    match space:
        case spaces.Box() if picture := _picture(path, space):
            return picture
        case spaces.Box() | spaces.MultiBinary():
            dtype = "uint8" if space.dtype == np.uint8 else "float32"
            return Field(_ints(space.shape), dtype, path)
        case spaces.Discrete() | spaces.MultiDiscrete():
            labels = _choices(path, space, "observation")
            counts, starts = zip(*((label.count, label.start) for label in labels), strict=True)
            return Field(_ints(space.shape), "int32", path, counts, starts)
    raise _unsupported(path, space, "observation")


def _picture(path: Path, space: spaces.Box) -> Field | None:
    """The field, if the box is clearly a picture, or a stack of them.

    Small grids of bytes, and bytes with narrow bounds, hold codes rather than brightness.
    """
    shape, floats = _ints(space.shape), _holds_floats(space)
    top = float(space.high.max(initial=0))
    bright = top in (1, 255) if floats else space.dtype == np.uint8 and top == 255
    if not bright or (space.low != 0).any() or (space.high != top).any():
        return None
    # Large axes are sides, and small ones are channels or frames. A table of floats is no picture.
    layout = "".join("s" if size >= PICTURE_SIDE else "c" for size in shape)
    if layout not in ("ssc", "css", "cssc", "ccss") and (floats or layout != "ss"):
        return None
    dtype, scale = ("float32", 1 / top) if floats else ("uint8", 1.0)
    return Field(shape, dtype, path, image=True, channels_first=layout[-3:] == "css", scale=scale)


def _choices(path: Path, space: Any, what: str = "action") -> list[Discrete]:
    """One for each element of a space of whole numbers."""
    counts: Any
    starts: Any
    match space:
        case spaces.Discrete():
            counts, starts = space.n, space.start
        case spaces.MultiDiscrete():
            counts, starts = space.nvec, space.start
        case spaces.MultiBinary():
            counts, starts = np.full(space.shape, 2), np.zeros(space.shape)
        case spaces.Box():
            counts, starts = space.high.astype(float) - space.low + 1, space.low
        case _:
            raise _unsupported(path, space, what)
    if np.sum(counts) > MAX_OPTIONS:
        raise SparringError(
            f"The {_named(path, what)} has {np.sum(counts):,.0f} possible values, and the limit "
            f"is {MAX_OPTIONS:,}. If it is a quantity, make it a Box of floats."
        )
    return [Discrete(*pair) for pair in zip(_ints(counts), _ints(starts), strict=True)]


def _holds_floats(space: Any) -> bool:
    return isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating)


def _is_text(space: Any) -> bool:
    return isinstance(space, spaces.Space) and np.dtype(space.dtype).kind == "U"


def _unsupported(path: Path, space: Any, what: str) -> SparringError:
    if type(space).__module__.startswith("gym."):
        return SparringError(f"The {_named(path, what)} has a space of the old Gym. {CONVERSION}")
    kind = type(space).__name__
    return SparringError(f"The {_named(path, what)} is a {kind} space, which is not supported.")


def _named(path: Path, what: str) -> str:
    return f"part {'/'.join(map(str, path))!r} of the {what}" if path else what


def _ints(values: Any) -> tuple[int, ...]:
    return tuple(int(value) for value in np.ravel(values))
