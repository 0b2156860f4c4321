"""A ring of rows for each copy, in the order played. Nothing is padded or held twice."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.core.data import Reads, Row, Tree
from sparring.learners.trail import Trail
from sparring.nets.senses import Frames, Senses


class Entry(NamedTuple):
    """A row, with the step that reached it or the one that left it, as its learner prefers."""

    row: Row
    actions: dict[str, Tree]
    rewards: dict[str, Tree]
    memory: dict[str, Tree]
    earlier: dict[str, Tree] | None = None
    """Not stored, but looked up when drawn: the observations that a group stacks on the row's."""

    def frames(self, group: str, senses: Senses) -> Frames | None:
        """The frames that a group's policy held on reaching each row."""
        return senses.recall((self.earlier or {}).get(group), self.row.cut[group].shape)


def slim(row: Row, reads: Reads) -> Row:
    """A row without what is not worth storing."""
    views, cut = ({name: part[name] for name in reads.groups} for part in (row.views, row.cut))
    return Row(views, row.state if reads.state else None, {}, cut, None, row.time, row.end)


def capacity(steps: int, copies: int, length: int, rollout: int) -> int:
    """The rows of each copy in a ring for that many steps, and for sequences of that length."""
    return math.ceil(max(steps / copies, length + 1 + rollout) / rollout) * rollout


Drawn = tuple[Entry, Bool[Array, "length count"]]
"""Entries `[length + 1, count, ...]`, and which of the steps between them are wanted."""


class Replay(NamedTuple):
    entries: Entry
    """`[capacity, copy, ...]`. The capacity is a multiple of the rollout, so no write wraps."""
    head: Int[Array, ""]
    filled: Int[Array, ""]
    trails: dict[str, Trail]
    """For the groups that stack frames."""

    @staticmethod
    def blank(entry: Entry, capacity: int, frames: dict[str, int] | None = None) -> "Replay":
        """A ring for entries like `entry`, whose groups stack so many `frames`.

        It takes no memory until it is placed on a device.
        """
        entries = jax.tree.map(
            lambda leaf: np.broadcast_to(np.zeros((), leaf.dtype), (capacity, *leaf.shape)), entry
        )
        trails = {
            name: Trail.blank(entries.row.cut[name].shape, count - 1)
            for name, count in (frames or {}).items()
            if count > 1
        }
        return Replay._make([entries, np.int32(0), np.int32(0), trails])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.entries.row.time.shape

    def add(self, entries: Entry) -> "Replay":
        count, capacity = len(entries.row.time), self.shape[0]
        written = jax.tree.map(
            lambda ring, new: jax.lax.dynamic_update_slice_in_dim(ring, new, self.head, 0),
            self.entries,
            entries,
        )
        filled = jnp.minimum(self.filled + count, capacity)
        row = entries.row
        trails = {
            name: trail.add(self.head, row.first, row.views[name].acts)
            for name, trail in self.trails.items()
        }
        return Replay(written, (self.head + count) % capacity, filled, trails)

    def sequences(self, key: PRNGKeyArray, count: int, length: int) -> Drawn:
        """Runs of rows that start anywhere. Nobody acts in one whose earlier frames are gone."""
        limits = jnp.array([[self.filled - length], [self.shape[1]]])
        start, copy = jax.random.randint(key, (2, count), 0, limits)
        entries, reach = self._read(self.head - self.filled + start, copy, length)
        if self.trails:
            row, kept = entries.row, (reach <= start)[:, None]
            views = {name: view._replace(acts=view.acts & kept) for name, view in row.views.items()}
            entries = entries._replace(row=row._replace(views=views))
        return entries, jnp.ones((length, count), bool)

    def whole_episodes(self) -> Int[Array, " entry"]:
        """A running count, over the flattened ring, of the episodes that it holds whole."""
        row, capacity = self.entries.row, self.shape[0]
        age = (self.head - 1 - jnp.arange(capacity)[:, None]) % capacity
        return jnp.cumsum((row.end > 0) & (row.time > 0) & (age + row.time < self.filled))

    def episodes(
        self, key: PRNGKeyArray, count: int, length: int, whole: Int[Array, " entry"]
    ) -> Drawn:
        """Episodes, all equally likely. The steps past the end of each are not wanted."""
        pick = jnp.searchsorted(
            whole, jax.random.randint(key, (count,), 0, whole[-1]), side="right"
        )
        last, copy = jnp.divmod(pick, self.shape[1])
        steps = self.entries.row.time[last, copy]
        return self._read(last - steps, copy, length)[0], jnp.arange(length)[:, None] < steps

    def _read(self, start: Array, copy: Array, length: int) -> tuple[Entry, Int[Array, " count"]]:
        """Sequences, and how many rows before its start each one's frames reach back."""
        times = start + jnp.arange(length + 1)[:, None]
        entries = _gather(self.entries, times % self.shape[0], copy)
        earlier, reach = {}, jnp.zeros_like(start)
        for name, trail in self.trails.items():
            stacked = trail.follow(times, copy)
            places = stacked % self.shape[0], copy[:, None, None], np.c_[: stacked.shape[2]]
            earlier[name] = _gather(self.entries.row.views[name].obs, *places)
            valued = entries.row.views[name].acts | entries.row.cut[name]
            back = jnp.where(valued, start[:, None] - stacked[..., 0], 0)
            reach = jnp.maximum(reach, back.max((0, 2)))
        return entries._replace(earlier=earlier), reach


def _gather(rings: Tree, *index: Tree) -> Tree:
    return jax.tree.map(
        lambda ring: ring.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False),
        rings,
    )
