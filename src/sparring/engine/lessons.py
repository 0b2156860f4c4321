"""The collector for cloning: recorded episodes, and beside them play that a teacher labels."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from sparring.core.data import Chunk, Demonstration, Reads, Row
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec
from sparring.engine.collect import Collector
from sparring.learners.clone import HELD_OUT_COPIES
from sparring.maths.trees import take
from sparring.nets.acting import TEACHER

Shard = Callable[[], list[Demonstration]]
HELD_OUT_STEPS = 20_000


class Library:
    """Reads every shard once, to check it and to hold out every tenth episode, up to a limit.

    The rest stay on disk, and are read again a shard at a time.
    """

    def __init__(self, shards: Sequence[Shard]) -> None:
        self.shards, self.held_out, self.skipped = shards, list[Demonstration](), set()
        number = steps = 0
        for place, shard in enumerate(shards):
            for index, episode in enumerate(shard()):
                if number % 10 == 1 and steps < HELD_OUT_STEPS:
                    self.held_out.append(jax.tree.map(np.array, episode))
                    self.skipped.add((place, index))
                    steps += episode.length
                number += 1
        if number < 2:
            raise SparringError("Cloning needs at least two episodes, since some are held out.")

    def shuffled(self, rng: np.random.Generator) -> Iterator[Demonstration]:
        while True:
            for place in rng.permutation(len(self.shards)):
                episodes = self.shards[place]()
                order = rng.permutation(len(episodes))
                yield from (episodes[at] for at in order if (place, at) not in self.skipped)


class Stream:
    """One copy's episodes, end to end."""

    def __init__(self, episodes: Iterator[Demonstration]) -> None:
        self.episodes, self.time = episodes, 0
        self.episode: Demonstration | None = None

    def pour(self, stores: list[np.ndarray], times: np.ndarray) -> None:
        filled = 0
        while filled < len(times):
            if self.episode is None or self.time == self.episode.length:
                # A copy, so that the shard around it can be freed.
                self.episode, self.time = jax.tree.map(np.array, next(self.episodes)), 0
            count = min(len(times) - filled, self.episode.length - self.time)
            for store, leaf in zip(stores, jax.tree.leaves(self.episode), strict=True):
                store[filled : filled + count] = leaf[self.time : self.time + count]
            times[filled : filled + count] = self.time + np.arange(count)
            filled, self.time = filled + count, self.time + count


class Lessons:
    """Its copies are held-out episodes, then recorded ones, then any that are played `live`.

    In every copy the actions are the teacher's. Recorded episodes have no final row and no rewards.
    """

    exact = False

    def __init__(
        self,
        library: Library,
        live: Collector | None,
        spec: GameSpec,
        reads: Reads,
        copies: int,
        rollout: int,
    ) -> None:
        self.library, self.live, self.spec, self.reads = library, live, spec, reads
        self.copies, self.rollout = copies, rollout
        self.recorded = copies - (live.copies if live else 0)
        self.streams: list[Stream] = []

    @property
    def state(self) -> Any:
        return self.live and self.live.state

    @state.setter
    def state(self, state: Any) -> None:
        if self.live:
            self.live.state = state

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        self.streams = []
        if self.live:
            self.live.restart(policies, seeds[: self.live.copies], once)

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        pulse()
        rows, actions = self._recorded(draw)
        if self.live:
            played = jax.tree.map(np.asarray, self.live.collect(policies, draw, pulse))
            labels = {name: played.actions[name + TEACHER] for name in actions}
            if any(labels[name].dtype != actions[name].dtype for name in actions):
                raise SparringError(
                    "The teacher steers continuously, but the game's actions are discrete."
                )
            views = {name: played.rows.views[name] for name in actions}
            both = (rows, actions), (played.rows._replace(views=views), labels)
            rows, actions = jax.tree.map(lambda *parts: np.concatenate(parts, 1), *both)
        return Chunk(rows, actions, {}, {}, {})

    def close(self) -> None:
        if self.live:
            self.live.close()

    def _recorded(self, draw: np.ndarray) -> tuple[Row, dict[str, np.ndarray]]:
        if not self.streams:
            held_out = itertools.cycle(self.library.held_out)
            taught = self.library.shuffled(np.random.default_rng(draw))
            self.streams = [
                Stream(held_out if copy < HELD_OUT_COPIES else taught)
                for copy in range(self.recorded)
            ]
        rows = blank_row(self.spec, self.reads, self.rollout + 1, self.recorded)
        rows.end.fill(0)
        actions = {
            name: np.zeros((self.rollout, self.recorded, *action.shape[1:]), action.dtype)
            for name, action in self.library.held_out[0].actions.items()
        }
        views = {name: rows.views[name] for name in actions}
        stores = jax.tree.leaves(Demonstration(take(views, np.s_[:-1]), actions))
        for copy, stream in enumerate(self.streams):
            stream.pour([store[:, copy] for store in stores], rows.time[:-1, copy])
        return rows._replace(views=views), actions
