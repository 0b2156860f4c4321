"""The four seams: games, host batches, policies and learners."""

from collections.abc import Mapping
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np

from sparring.core.data import Array, Chunk, Outcome, Reads, Row, Tree, View
from sparring.core.specs import GameSpec


class Policy(Protocol):
    """Chooses one group's actions in a batch of copies. A pytree whose leaves are arrays."""

    omniscient: ClassVar[bool]
    """A script that is given the game's whole world as `view.obs`."""

    def memory(self, copies: int) -> Tree:
        """Zeros, `[copy, ...]`. The caller zeroes a copy's memory again when an episode starts."""

    def __call__(self, memory: Tree, view: View, key: Array) -> tuple[Array, Tree, Tree]:
        """The actions `[copy, agent, ...]`, the next memory, and extras for the learner.

        Actions are legal wherever `view.acts`. Memory stands still for those who wait.
        """

    def greedy(self) -> "Policy":
        """The same policy without exploration."""


@runtime_checkable
class Game(Protocol):
    """Rules as pure JAX functions of one copy's `world`. A pytree whose leaves are arrays.

    A game never resets itself. `step` may also be called on a finished or all-zero world; that
    result is thrown away, so it only has to return.
    """

    @property
    def spec(self) -> GameSpec: ...

    def reset(self, key: Array) -> Tree: ...

    def step(self, world: Tree, actions: dict[str, Array], key: Array) -> tuple[Tree, Outcome]:
        """Play everyone's actions, by group. Those of agents who do not act are arbitrary."""

    def observe(self, world: Tree) -> tuple[dict[str, View], Array | None]:
        """Each group's view, and the global state."""

    def scripts(self, group: str) -> Mapping[str, Policy]:
        """The scripts that can play a group, by name."""


class HostBatch(Protocol):
    """Copies of an environment that cannot be compiled."""

    def step(self, actions: dict[str, np.ndarray], seeds: np.ndarray) -> Row:
        """Advance every copy by a row, and return a `[copy, ...]` row that the batch may reuse.

        A copy on a final row, as all are at first, starts an episode with its entry of `seeds`,
        or stays as it is if that is negative.
        """

    def interrupt(self) -> None:
        """Drop the open episodes, so that every copy stands on a final row."""

    def picture(self) -> np.ndarray | None:
        """The environment's own frame of the first copy, `[height, width, 3]`, if it draws one."""

    def close(self) -> None: ...


class Learner(Protocol):
    """Improves one side's policies. It never sees an environment, a file or a clock.

    A pytree whose leaves are its numeric settings, so that changing them compiles nothing.
    """

    @property
    def reads(self) -> Reads:
        """What its chunks must hold."""

    @property
    def rollout(self) -> int:
        """The time axis of its chunks."""

    def init(self, rng: np.random.Generator, copies: int) -> Tree:
        """The whole state of learning, as arrays."""

    def policy(self, state: Tree) -> Mapping[str, Policy]:
        """The exploring policy of each group of the side."""

    def critic(self, state: Tree) -> Tree:
        """What a policy file keeps beside the policies, to show what they expect. May be None."""

    def inherit(self, state: Tree, policies: Mapping[str, Policy], critic: Tree) -> Tree:
        """A new state that starts from stored networks, and explores as this learner does."""

    def lagged(self, state: Tree) -> Mapping[str, Policy]:
        """Its target actors, by group, with which other sides' critics look ahead. May be empty."""

    def update(
        self, state: Tree, chunk: Chunk, progress: Array, key: Array, rivals: Mapping[str, Policy]
    ) -> tuple[Tree, dict[str, Any]]:
        """Learn from a chunk, with the run `progress` from 0 to 1; report scalar metrics.

        `rivals` are what the other sides' learners gave as `lagged`.
        """
