"""Holds what an outside environment shows against the space that it declares."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from sparring.analysis.doctor.finding import NOTE, SERIOUS, WARNING, Finding, figure

REMEDY = "Make the observation space describe what reset and step return."


def misfits(space: spaces.Space, seen: Any, name: str) -> Iterator[Finding]:
    """`name` is what to call the observation, or this part of it."""
    if isinstance(space, spaces.Dict) and isinstance(seen, Mapping):
        if seen.keys() != space.keys():
            evidence = f"{name} has the keys {list(seen)}, and its space {list(space)}."
            yield _misfit(WARNING, evidence, "Agents see only the parts that the space lists.")
        for key in (key for key in space if key in seen):
            yield from misfits(space[key], seen[key], f"{name}[{key!r}]")
    elif isinstance(space, spaces.Tuple) and isinstance(seen, tuple | list):
        for index, (part, own) in enumerate(zip(space, seen, strict=False)):
            yield from misfits(part, own, f"{name}[{index}]")
    elif (bounds := _bounds(space)) is not None:
        yield from _array_misfits(space, np.asarray(seen), name, *bounds)


def _array_misfits(
    space: spaces.Space, seen: np.ndarray, name: str, low: Any, high: Any
) -> Iterator[Finding]:
    if seen.dtype.kind not in "biuf" or seen.shape != space.shape:
        evidence = f"{name} is {seen.dtype}{list(seen.shape)}, and its space is {space}."
        fits = seen.dtype.kind in "biuf" and seen.size == np.prod(space.shape or ())
        yield _misfit(WARNING if fits else SERIOUS, evidence, "It has the wrong shape or type.")
        return
    whole = np.dtype(space.dtype).kind != "f"
    with np.errstate(over="ignore"):
        values = seen if whole else seen.astype(space.dtype)
    if (outside := (values < low) | (values > high) | (whole & (values != values // 1))).any():
        index = tuple(np.argwhere(outside)[0].tolist())
        least, most = (figure(np.broadcast_to(b, seen.shape)[index].item()) for b in (low, high))
        evidence = (
            f"{name}{list(index) or ''} was {figure(seen[index].item())}, and its space allows "
            f"{'whole numbers from ' * whole}{least} to {most}."
        )
        if whole:
            yield _misfit(SERIOUS, evidence, "Such a label or byte is read as another, or as none.")
        else:
            yield _misfit(WARNING, evidence, "The bounds are wrong, or the value has run away.")
    elif isinstance(space, spaces.Box) and not np.can_cast(seen.dtype, np.dtype(space.dtype)):
        evidence = f"{name} is {seen.dtype}, and its space is {space.dtype}."
        yield _misfit(NOTE, evidence, "Sparring converts it, but other toolkits refuse it.")


def _bounds(space: spaces.Space) -> tuple[Any, Any] | None:
    match space:
        case spaces.Box():
            return space.low, space.high
        case spaces.Discrete():
            return space.start, np.add(space.start, space.n) - 1
        case spaces.MultiDiscrete():
            return space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            return 0, 1
    return None


def _misfit(severity: str, evidence: str, cause: str) -> Finding:
    return Finding("outside-space", severity, evidence, cause, REMEDY)
