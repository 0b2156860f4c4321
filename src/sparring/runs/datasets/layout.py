"""The documented arrays, checked against a game and turned into demonstrations."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from sparring.core.actions import Continuous, Discrete
from sparring.core.data import Demonstration, View
from sparring.core.errors import SparringError
from sparring.core.specs import GroupSpec, SideSpec
from sparring.maths.trees import take

Arrays = Mapping[str, Any]


def prefix(side: SideSpec, group: GroupSpec) -> str:
    return f"{group.name}/" if len(side.groups) > 1 else ""


def to_arrays(side: SideSpec, episode: Demonstration) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for group in side.groups:
        view, action = episode.views[group.name], episode.actions[group.name]
        own = {f"obs/{name}": values for name, values in view.obs.items()}
        own["action"] = group.action.numbers(action).astype(action.dtype)
        own |= {"acts": view.acts} | ({} if view.mask is None else {"mask": view.mask})
        arrays |= {prefix(side, group) + name: values for name, values in own.items()}
    return arrays


def demonstrations(
    side: SideSpec, arrays: Arrays, source: str, first: int = 0
) -> list[Demonstration]:
    """The episodes in a file's arrays. Errors count episodes on from `first`, and steps from 0."""
    reader = _Reader(arrays, source, first, prefix(side, side.groups[0]))
    whole = Demonstration({}, {})
    for group in side.groups:
        whole.views[group.name], whole.actions[group.name] = reader.group(
            group, prefix(side, group)
        )
    if reader.unread:
        known = ", ".join(reader.asked)
        raise SparringError(
            f"{source} has an array {min(reader.unread)!r}, which is not one of {known}."
        )
    return [take(whole, np.s_[a:b]) for a, b in pairwise(reader.starts)]


class _Reader:
    def __init__(self, arrays: Arrays, source: str, first: int, lead: str) -> None:
        self.arrays, self.source, self.first = arrays, source, first
        self.unread, self.asked = set(arrays) - {"lengths"}, ["lengths"]
        self.steps = len(np.atleast_1d(self._array(f"{lead}action")))
        lengths = np.atleast_1d(arrays.get("lengths", self.steps))
        if (
            lengths.ndim > 1
            or not _whole(lengths).all()
            or (lengths < 1).any()
            or lengths.sum() != self.steps
        ):
            raise SparringError(
                f"In {source}, the lengths must be positive whole numbers that add up to its "
                f"{self.steps:,} actions."
            )
        self.starts = np.append(0, lengths.cumsum()).astype(int)

    def group(self, group: GroupSpec, lead: str) -> tuple[View, np.ndarray]:
        acts = np.ones((self.steps, group.size), bool)
        if f"{lead}acts" in self.arrays:
            acts = self._shaped(f"{lead}acts", group, ()) != 0
        obs = {}
        for field in group.observation:
            bare = len(group.observation) == 1 and f"{lead}obs" in self.arrays
            name = f"{lead}obs" if bare else f"{lead}obs/{field.name}"
            values = self._shaped(name, group, field.shape)
            with np.errstate(over="ignore", invalid="ignore"):
                obs[field.name] = stored = values.astype(field.dtype)
            lost = ~np.isfinite(stored) if stored.dtype.kind == "f" else stored != values
            self._refuse(lost, group, f"{name} holds a value that is not a finite {field.dtype}")
        mask = None
        if group.masked:
            mask = self._shaped(f"{lead}mask", group, (group.action.count,)) != 0
        return View(obs, mask, acts, acts), self._actions(group, f"{lead}action", acts, mask)

    def _actions(self, group: GroupSpec, name: str, acts: np.ndarray, mask: Any) -> np.ndarray:
        space = group.action
        if isinstance(space, Discrete):
            return self._choice(group, space, self._shaped(name, group, ()), acts, mask)
        if isinstance(space, Continuous):
            return self._box(group, space, self._shaped(name, group, space.axes, space.shape), acts)
        given = self._shaped(name, group, space.axes)
        columns = [
            self._choice(
                group, one, given[..., at], acts, None if mask is None else mask[..., span]
            )
            for at, (one, span) in enumerate(zip(space.choices, space.spans, strict=True))
        ]
        if space.box:
            columns.append(self._box(group, space.box, given[..., len(columns) :], acts))
        return np.dstack(columns).astype(np.float32)

    def _box(
        self, group: GroupSpec, space: Continuous, given: np.ndarray, acts: np.ndarray
    ) -> np.ndarray:
        action = np.where(acts[..., None], space.shrink(given), 0)
        outside = ~np.isfinite(action) | (space.bounded & (np.abs(action) > 1 + 1e-4))
        self._refuse(outside, group, "the action is outside the game's bounds")
        return action.astype(np.float32)

    def _choice(
        self, group: GroupSpec, space: Discrete, given: np.ndarray, acts: np.ndarray, mask: Any
    ) -> np.ndarray:
        action = np.where(acts, given.astype(float) - space.start, 0)
        unknown = ~_whole(action) | (action < 0) | (action >= space.count)
        self._refuse(unknown, group, f"the action is not one of the game's {space.count}")
        action = action.astype(np.int32)
        if mask is not None:
            legal = np.take_along_axis(mask, action[..., None], -1)[..., 0]
            self._refuse(acts & ~legal, group, "the action is illegal under its mask")
        return action

    def _array(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            found = ", ".join(self.arrays) or "none"
            raise SparringError(
                f"{self.source} has no array {name!r}, which this game needs. It has {found}."
            )
        self.unread.discard(name)
        self.asked += [name] * (name not in self.asked)
        if (values := np.asarray(self.arrays[name])).dtype.kind not in "biuf":
            raise SparringError(f"In {self.source}, {name} does not hold numbers.")
        return values

    def _shaped(self, name: str, group: GroupSpec, *shapes: tuple[int, ...]) -> np.ndarray:
        """The array in the first of the shapes. A lone agent's axis may be left out."""
        values, leads = (
            self._array(name),
            [(self.steps, group.size)] + [(self.steps,)] * (group.size == 1),
        )
        if values.shape not in [lead + shape for lead in leads for shape in shapes]:
            raise SparringError(
                f"{self.source} does not fit the game from episode {self.first}, step 0: {name} "
                f"has shape {values.shape}, and the game needs {leads[-1] + shapes[-1]}."
            )
        return values.reshape(leads[0] + shapes[0])

    def _refuse(self, wrong: np.ndarray, group: GroupSpec, problem: str) -> None:
        if wrong.any():
            row, agent = np.argwhere(wrong)[0][:2]
            episode = np.searchsorted(self.starts, row, side="right") - 1
            raise SparringError(
                f"In {self.source}, at episode {self.first + episode}, step "
                f"{row - self.starts[episode]}, for {group.agents[agent]!r}: {problem}."
            )


def _whole(values: np.ndarray) -> np.ndarray:
    return (
        values == np.round(values) if values.dtype.kind in "iuf" else np.zeros(values.shape, bool)
    )
