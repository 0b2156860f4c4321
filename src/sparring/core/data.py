"""The data that flows from games to learners.

Shapes are those of one copy at one time. A batch puts a `copy` axis in front, and a chunk a
`time` axis in front of that. Leaves are JAX arrays in compiled code and NumPy arrays on the host.
"""

from typing import Any, NamedTuple, TypeAlias

Array: TypeAlias = Any
Tree: TypeAlias = Any


class View(NamedTuple):
    """What the members of one group have to go on."""

    obs: Tree
    """`[agent, ...]` for each field of the group's observation, by name."""
    mask: Array | None
    """`[agent, action]`: the legal actions. None where the group has no masks."""
    alive: Array
    """`[agent]`: who is in the game. After a true end, nobody is."""
    acts: Array
    """`[agent]`: who decides now. The living who do not are waiting for their turn."""


class Outcome(NamedTuple):
    """What one step of a compiled game brought."""

    terms: dict[str, dict[str, Array]]
    """By group and term, before weights: `[agent]`, or a scalar that every member is paid."""
    end: Array
    """0 while the episode runs, else `GameSpec.end_code` of the reason."""
    facts: dict[str, Array]
    """Scalars that describe the episode so far. They are read on its last step."""


class Row(NamedTuple):
    """One moment of a game, with what was paid on arriving there.

    An episode of n steps has n + 1 rows. Nobody acts on its final row, and the step that leaves
    that row only starts the next episode.
    """

    views: dict[str, View]
    state: Array | None
    terms: dict[str, Array]
    """By group: `[agent, term]`, before weights."""
    cut: dict[str, Array]
    """By group, `[agent]`: interrupted here, so that this view's value stands for the rest."""
    facts: Array
    time: Array
    """The steps played in this episode."""
    end: Array

    @property
    def first(self) -> Array:
        return self.time == 0


class Chunk(NamedTuple):
    """A stretch of play. `actions[t]` is taken at `rows[t]`, and earns `rewards[t]`."""

    rows: Row
    """`[time + 1, copy, ...]`. The last row is also the first of the next chunk."""
    actions: dict[str, Array]
    """By group: `[time, copy, agent, ...]`, meaningful where the agent acts."""
    rewards: dict[str, Array]
    """By group: `[time, copy, agent]`, the weighted sum of the terms."""
    extras: dict[str, Tree]
    """By group: whatever its policy reported, `[time, copy, ...]`."""
    memory: dict[str, Tree]
    """By group: its policy's memory on arriving at the first row, `[copy, ...]`."""


class Demonstration(NamedTuple):
    """One side's part in a recorded episode, by group, with a time axis in front."""

    views: dict[str, View]
    actions: dict[str, Array]

    @property
    def length(self) -> int:
        return len(next(iter(self.actions.values())))


class Reads(NamedTuple):
    """The observations that someone needs. Collectors neither compute nor store the others."""

    groups: frozenset[str] = frozenset()
    state: bool = False

    def __or__(self, other: "Reads") -> "Reads":
        return Reads(self.groups | other.groups, self.state or other.state)
