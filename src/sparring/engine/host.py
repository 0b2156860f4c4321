"""The collector for outside environments: a Python loop with one compiled call a step."""

from collections.abc import Callable, Mapping

import jax
import numpy as np

from sparring.adapters.host.batch import HostGame
from sparring.core.data import Chunk, Reads, Row
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.rows import Weights, blank_row, check, paid
from sparring.core.seeds import next_seeds
from sparring.engine.decider import Decider
from sparring.engine.plain_script import raise_any_fault
from sparring.maths.trees import take
from sparring.nets.acting import blank_memory


class HostCollector:
    exact = False

    def __init__(
        self, game: HostGame, weights: Weights, reads: Reads, copies: int, rollout: int
    ) -> None:
        self.spec, self.weights = game.spec, weights
        self.reads, self.copies, self.rollout = reads, copies, rollout
        self.batch = game.open(copies, reads)
        self.wary = any(g.masked or g.action.axes for g in self.spec.groups)
        """Whether a bad row could lead to a bad action. If not, one check a chunk is enough."""

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        self.batch.interrupt()
        self.row = blank_row(self.spec, self.reads, self.copies)
        self.memory = blank_memory(policies, self.copies)
        self.once = once
        self.state = seeds
        """The seed of each copy's next episode: all of an outside game that can be saved."""

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        decide = Decider(policies, draw)
        rows = blank_row(self.spec, self.reads, self.rollout + 1, self.copies)
        stores = jax.tree.leaves(rows)
        row, memory, decisions = self.row, self.memory, []
        for time in range(self.rollout):
            pulse()
            memory, (chosen, extras) = decide(memory, row.views, row.time)
            # The row is stored while the other core decides.
            _store(stores, time, row)
            seeds = self._seeds(row.end)
            actions = {group: np.asarray(action) for group, action in chosen.items()}
            raise_any_fault()
            if self.wary:
                self._check(row, actions)
            decisions.append((actions, extras))
            row = self.batch.step(actions, seeds)
        _store(stores, self.rollout, row)
        check(self.spec, rows)
        actions, extras = jax.tree.map(lambda *steps: np.array(steps), *decisions)
        rewards = paid(take(rows.terms, np.s_[1:]), self.weights)
        chunk = Chunk(rows, actions, rewards, extras, self.memory)
        self.row, self.memory = row, memory
        return chunk

    def close(self) -> None:
        self.batch.close()

    def _check(self, row: Row, actions: dict[str, np.ndarray]) -> None:
        check(self.spec, row)
        if not all(np.isfinite(action).all() for action in actions.values()):
            raise SparringError("The policy gave an action that is not finite.")

    def _seeds(self, end: np.ndarray) -> np.ndarray:
        """The seeds for this step. Copies that are about to use theirs get new ones."""
        seeds = self.state
        if np.count_nonzero(end):
            self.state = np.where(end, np.int32(-1) if self.once else next_seeds(seeds), seeds)
        return seeds


def _store(stores: list[np.ndarray], time: int, row: Row) -> None:
    for store, leaf in zip(stores, jax.tree.leaves(row), strict=True):
        store[time] = leaf
