"""A ring of rows for each copy, in the order played. Nothing is padded or held twice."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.core.data import Reads, Row, Tree


class Entry(NamedTuple):
    """A row, with the step that reached it or the one that left it, as its learner prefers."""

    row: Row
    actions: dict[str, Tree]
    rewards: dict[str, Tree]
    memory: dict[str, Tree]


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

    @staticmethod
    def blank(entry: Entry, capacity: int) -> "Replay":
        """A ring for entries like `entry`. It takes no memory until it is placed on a device."""
        entries = jax.tree.map(
            lambda leaf: np.broadcast_to(np.zeros((), leaf.dtype), (capacity, *leaf.shape)), entry
        )
        return Replay._make([entries, np.int32(0), np.int32(0)])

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
        return Replay(written, (self.head + count) % capacity, filled)

    def sequences(self, key: PRNGKeyArray, count: int, length: int) -> Drawn:
        """Runs of rows that start anywhere."""
        limits = jnp.array([[self.filled - length], [self.shape[1]]])
        start, copy = jax.random.randint(key, (2, count), 0, limits)
        return self._read(self.head - self.filled + start, copy, length), jnp.ones(
            (length, count), bool
        )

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
        return self._read(last - steps, copy, length), jnp.arange(length)[:, None] < steps

    def _read(self, start: Array, copy: Array, length: int) -> Entry:
        times = (start + jnp.arange(length + 1)[:, None]) % self.shape[0]
        return jax.tree.map(
            lambda ring: ring.at[times, copy].get(
                mode="promise_in_bounds", wrap_negative_indices=False
            ),
            self.entries,
        )
