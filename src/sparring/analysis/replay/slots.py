"""Any action as slots: one for each option of each choice, then one for each number of a box."""

import math
from typing import NamedTuple

import numpy as np

from sparring.core.actions import Action, Compound, Continuous, Discrete
from sparring.core.nesting import Part


class Slots(NamedTuple):
    names: list[str]
    options: int
    """How many are options."""
    taken: np.ndarray
    """`[..., slot]`: 1 for a chosen option, or the number in the environment's units."""
    unit: np.ndarray
    """What a policy's 1 comes to in those units."""


def spread(space: Action, actions: np.ndarray) -> Slots:
    """Of `[time, agent, ...]` actions."""
    actions = actions.reshape(*actions.shape[:2], -1)
    if isinstance(space, Discrete) and (width := actions.shape[-1]) > 1:
        # A script may steer freely where learners pick from a list.
        space = Continuous((-1.0,) * width, (1.0,) * width, (width,))
    choices, box = pieces(space)
    columns, names, taken, unit = _columns(space, actions.shape[-1]), [], [], []
    for at, choice in enumerate(choices):
        joint = " = " if isinstance(space, Compound) else " "
        names += [f"{columns[at]}{joint}{choice.start + option}" for option in range(choice.count)]
        taken.append(actions[..., at, None] == np.arange(choice.count))
        unit.append(np.ones(choice.count))
    options = len(names)
    if box:
        names += columns[len(choices) :]
        taken.append(box.stretch(actions[..., len(choices) :]))
        unit.append(np.where(box.bounded, np.subtract(box.high, box.low) / 2, 1))
    return Slots(names, options, np.concatenate(taken, -1, dtype=np.float32), np.concatenate(unit))


def pieces(space: Action) -> tuple[tuple[Discrete, ...], Continuous | None]:
    if isinstance(space, Compound):
        return space.choices, space.box
    return ((space,), None) if isinstance(space, Discrete) else ((), space)


def _columns(space: Action, width: int) -> list[str]:
    """The name of each number of a flat action, after its place in the environment's own."""
    names = []
    for part in sorted(space.parts or [Part((), (width,), "", 0)], key=lambda part: part.first):
        stem = "/".join(map(str, part.path))
        stem = stem if part.path and isinstance(part.path[0], str) else f"action {stem}".strip()
        size = math.prod(part.shape)
        names += [f"{stem}[{at}]" for at in range(size)] if size > 1 else [stem]
    return names
