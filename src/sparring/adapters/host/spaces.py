"""Gymnasium's spaces, which PettingZoo also uses, as specs."""

import dataclasses
from typing import Any

import numpy as np
from gymnasium import spaces

from sparring.core.errors import SparringError
from sparring.core.spaces import MASK, Action, Continuous, Discrete, Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec

PICTURE_SIDE = 16


def fields(space: spaces.Space, path: tuple[str | int, ...] = ()) -> tuple[Field, ...]:
    """The arrays of an observation space, in its order. A mask is not among them."""
    match space:
        case spaces.Dict():
            keys = [key for key in space.spaces if path or key != MASK]
            return tuple(field for key in keys for field in fields(space[key], (*path, key)))
        case spaces.Tuple():
            return tuple(f for at, part in enumerate(space) for f in fields(part, (*path, at)))
        case spaces.Box() if (axis := _channel_axis(space)) is not None:
            return (Field(_ints(space.shape), "uint8", path, image=True, channels_first=axis == 0),)
        case spaces.Box() | spaces.MultiBinary():
            dtype = "uint8" if space.dtype == np.uint8 else "float32"
            return (Field(_ints(space.shape), dtype, path),)
        case spaces.Discrete():
            return (Field((), "int32", path, _ints(space.n), _ints(space.start)),)
        case spaces.MultiDiscrete():
            return (
                Field(_ints(space.shape), "int32", path, _ints(space.nvec), _ints(space.start)),
            )
    part = f"part {Field((), path=path).name!r} of the observation" if path else "observation"
    raise SparringError(f"The {part} is a {type(space).__name__} space, which is not supported.")


def action(space: spaces.Space) -> Action:
    if isinstance(space, spaces.Discrete):
        return Discrete(int(space.n), int(space.start))
    if isinstance(space, spaces.Box) and np.issubdtype(space.dtype, np.floating):
        low, high = (tuple(bound.ravel().tolist()) for bound in (space.low, space.high))
        return Continuous(low, high, _ints(space.shape), str(space.dtype))
    raise SparringError(
        f"The action space {space} is not supported: use Discrete, or a Box of floats."
    )


def grouped(kinds: dict[str, GroupSpec]) -> tuple[GroupSpec, ...]:
    """Agents of the same kind form a group, in the order given, named by their common stem."""
    members: dict[GroupSpec, list[str]] = {}
    for agent, kind in kinds.items():
        members.setdefault(kind, []).append(agent)
    stems = [agents[0].rstrip("_0123456789") for agents in members.values()]
    distinct = all(stems) and len(set(stems)) == len(stems)
    return tuple(
        dataclasses.replace(kind, name=stem if distinct else agents[0], agents=tuple(agents))
        for stem, (kind, agents) in zip(stems, members.items(), strict=True)
    )


def outside_spec(
    name: str, groups: tuple[GroupSpec, ...], state: Field | None, limit: int | None
) -> GameSpec:
    """One side, paid one term: the environment's own reward."""
    return GameSpec(
        name=name,
        version=0,
        sides=(SideSpec("agents", groups, terms=("env",)),),
        weights=(("env", 1.0),),
        ends=("terminated", "timeout"),
        cuts=("timeout",),
        state=state,
        limit=limit,
    )


TERMINATED, TIMEOUT = 1, 2
"""The end codes of `outside_spec`."""


def _channel_axis(space: spaces.Box) -> int | None:
    """Where the channels are, if the box is clearly a picture.

    Small grids of bytes, and bytes with narrow bounds, hold codes rather than brightness.
    """
    if space.dtype != np.uint8 or len(space.shape) != 3 or (space.high < 255).any():
        return None
    channels, *sides = sorted(space.shape)
    if not channels < PICTURE_SIDE <= min(sides):
        return None
    return next((axis for axis in (2, 0) if space.shape[axis] == channels), None)


def _ints(values: Any) -> tuple[int, ...]:
    return tuple(int(value) for value in np.ravel(values))
