"""A collector that keeps what a replay needs of each chunk, and lets the observations go."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import numpy as np

from sparring.analysis.replay import minds
from sparring.analysis.replay.lineup import Seat
from sparring.core.data import Array, Chunk, Row, Tree, View
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.specs import GameSpec, SideSpec
from sparring.engine.collect import Collector
from sparring.maths.trees import take
from sparring.nets.acting import TEACHER

MAX_DECISIONS = 500_000
"""Steps times agents, over all of one player's episodes."""
USUAL_ACTIONS = 64
"""A decision among more actions than this counts as several."""


class Log(NamedTuple):
    """`[time, copy, ...]` for a chunk, and `[time, ...]` for an episode."""

    rows: Row
    actions: dict[str, Array]
    thoughts: minds.Thoughts
    worlds: Tree


class Onlooker(eqx.Module):
    """A script that plays nobody, and reports the world that it is shown."""

    omniscient: ClassVar[bool] = True

    def memory(self, copies: int) -> Tree:
        return ()

    def __call__(self, memory: Tree, view: View, key: Array) -> tuple[Array, Tree, Tree]:
        return view.acts, memory, view.obs

    def greedy(self) -> Self:
        return self


class Witness:
    def __init__(
        self, collector: Collector, spec: GameSpec, seats: dict[SideSpec, Seat], drawn: bool
    ) -> None:
        self.collector, self.spec, self.seats = collector, spec, seats
        self.copies, self.exact = collector.copies, collector.exact
        self.state: Any = None
        # It sorts after every player, so they all draw the keys that they draw in an evaluation.
        self.post = max(group.name for group in spec.groups) + TEACHER
        self.onlookers: dict[str, Policy] = {self.post: Onlooker()} if drawn else {}
        self.waves: list[list[Log]] = []
        self.decisions = 0.0

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        self.collector.restart({**policies, **self.onlookers}, seeds, once)
        self.memory = {
            side: minds.blank_memory(side, seat.critic, self.copies)
            for side, seat in self.seats.items()
        }
        self.waves.append([])

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        chunk = self.collector.collect({**policies, **self.onlookers}, draw, pulse)
        for group in self.spec.groups:
            weight = max(group.action.count / USUAL_ACTIONS, 1)
            self.decisions += weight * chunk.rewards[group.name].size
        if self.decisions > MAX_DECISIONS:
            raise SparringError(
                f"A replay holds up to {MAX_DECISIONS:,} decisions of each player's games. Ask for "
                "fewer --episodes, or shorten them with --set eval.max_steps=N."
            )
        thoughts: minds.Thoughts = {}
        for side, seat in self.seats.items():
            own = {group.name: policies[group.name] for group in side.groups}
            found, self.memory[side] = minds.read(
                self.spec, side, own, seat.critic, chunk._replace(extras={}), self.memory[side]
            )
            thoughts |= found
        views = {name: view._replace(obs={}) for name, view in chunk.rows.views.items()}
        rows = chunk.rows._replace(views=views, state=None)
        actions = {name: chunk.actions[name] for name in views}
        log = jax.device_get(Log(rows, actions, thoughts, chunk.extras.get(self.post)))
        self.waves[-1].append(self._completed(log))
        return chunk._replace(rows=rows)

    def close(self) -> None:
        self.collector.close()

    def episodes(self, lengths: np.ndarray) -> list[Log]:
        """Each wave's first row is that of no episode, and each chunk repeats the row before it."""
        logs = []
        for *earlier, last in self.waves:
            parts = [*(take(log, np.s_[:-1]) for log in earlier), last]
            wave = jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)
            logs += [take(wave, np.s_[1:, copy]) for copy in range(self.copies)]
        return [take(log, np.s_[: length + 1]) for log, length in zip(logs, lengths, strict=False)]

    def _completed(self, log: Log) -> Log:
        """With an entry for the last row too, on which nobody has decided yet."""
        idle = take((log.actions, log.thoughts), -1)
        world = jax.device_get(self.collector.state.episodes.world) if self.onlookers else None
        longer = jax.tree.map(
            lambda rest, last: np.concatenate([rest, last[None]]), log[1:], (*idle, world)
        )
        return Log(log.rows, *longer)
