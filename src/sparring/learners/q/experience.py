"""What Q learning keeps in replay, and how that becomes a batch."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Array, Bool, PRNGKeyArray

from sparring.core.data import Chunk, Reads, Row
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec, SideSpec
from sparring.learners.q.losses import Part
from sparring.learners.q.settings import QSettings
from sparring.learners.replay import Drawn, Entry, Replay, capacity, slim
from sparring.learners.targets import NEXT, Presence
from sparring.maths.trees import take, zero_where
from sparring.nets.chooser import Chooser
from sparring.nets.memory import Clock


class Experience(NamedTuple):
    spec: GameSpec
    side: SideSpec
    settings: QSettings

    @property
    def reads(self) -> Reads:
        return Reads(frozenset(group.name for group in self.side.groups), self.settings.reads_state)

    @property
    def length(self) -> int:
        """The steps in a replayed sequence."""
        whole = self.settings.replay == "episodes"
        return self.spec.limit if whole and self.spec.limit else self.settings.sequence

    def blank(self, choosers: dict[str, Chooser], copies: int) -> Replay:
        row = blank_row(self.spec, self.reads, copies)
        entry = self._entry(
            row,
            {name: np.zeros(flags.shape, np.int32) for name, flags in row.cut.items()},
            {name: np.zeros(flags.shape, np.float32) for name, flags in row.cut.items()},
            {name: chooser.memory(copies) for name, chooser in choosers.items()},
        )
        frames = {name: chooser.senses.frames for name, chooser in choosers.items()}
        length = self.length + max(frames.values()) - 1
        rows = capacity(self.settings.buffer, copies, length, self.settings.rollout)
        return Replay.blank(entry, rows, frames)

    def add(self, replay: Replay, chunk: Chunk) -> Replay:
        memory = {name: chunk.extras[name]["memory"] for name in self.reads.groups}
        return replay.add(self._entry(take(chunk.rows, NEXT), chunk.actions, chunk.rewards, memory))

    def sampler(self, replay: Replay) -> tuple[Callable[[PRNGKeyArray], Drawn], Bool[Array, ""]]:
        """A sampler, and whether replay holds enough for it yet."""
        length, size = self.length, self.settings.minibatch
        if self.settings.replay == "episodes":
            whole = replay.whole_episodes()
            return lambda key: replay.episodes(key, size, length, whole), whole[-1] > 0
        count = max(size // length, 1)
        return lambda key: replay.sequences(key, count, length), replay.filled > length

    def parts(self, choosers: dict[str, Chooser], entries: Entry) -> list[Part]:
        rows, parts = entries.row, []
        for group in self.side.groups:
            name = group.name
            chooser, view = choosers[name], rows.views[name]
            memory = zero_where(rows.first, entries.memory[name])
            memory = memory._replace(frames=entries.frames(name, chooser.senses))
            hidden = take(memory.hidden, 0)
            if hidden is None:
                hidden = chooser.net.trunk.memory(*view.acts.shape[1:])
            x, clock = chooser.inputs(memory, view)[1], Clock(rows.first, view.acts)
            played = take((entries.actions[name], entries.rewards[name]), NEXT)
            parts.append(Part(x, hidden, clock, view.mask, Presence.of(rows, name), *played))
        return parts

    def _entry(self, row: Row, actions: dict, rewards: dict, memory: dict) -> Entry:
        def own(groups: dict) -> dict:
            return {name: groups[name] for name in self.reads.groups}

        memory = {name: recall._replace(frames=None) for name, recall in memory.items()}
        if self.settings.replay == "episodes":  # These start from a blank hidden state.
            memory = {name: recall._replace(hidden=None) for name, recall in memory.items()}
        return Entry(slim(row, self.reads), own(actions), own(rewards), memory)
