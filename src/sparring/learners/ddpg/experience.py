"""What DDPG keeps in replay, and how that becomes a batch."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.core.data import Chunk, Reads, Row
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.learners.ddpg.losses import Part
from sparring.learners.ddpg.settings import DDPGSettings
from sparring.learners.replay import Entry, Replay, capacity, slim
from sparring.learners.targets import NOW, Presence
from sparring.maths.trees import take
from sparring.nets.driver import Driver
from sparring.nets.memory import Clock


class Experience(NamedTuple):
    """An entry is a row with what was done on it, so a sequence has its last row's actions too."""

    spec: GameSpec
    side: SideSpec
    central: bool

    @property
    def seen(self) -> tuple[GroupSpec, ...]:
        return self.spec.groups if self.central else self.side.groups

    @property
    def reads(self) -> Reads:
        return Reads(frozenset(group.name for group in self.seen), state=self.central)

    def blank(self, drivers: dict[str, Driver], copies: int, settings: DDPGSettings) -> Replay:
        entry = Entry(
            slim(blank_row(self.spec, self.reads, copies), self.reads),
            {g.name: np.zeros((copies, g.size, g.action.count), np.float32) for g in self.seen},
            {g.name: np.zeros((copies, g.size), np.float32) for g in self.side.groups},
            {name: driver.memory(copies)._replace(frames=None) for name, driver in drivers.items()},
        )
        frames = {name: driver.senses.frames for name, driver in drivers.items()}
        length = settings.sequence + max(frames.values()) - 1
        rows = capacity(settings.buffer, copies, length, settings.rollout)
        return Replay.blank(entry, rows, frames)

    def add(self, replay: Replay, chunk: Chunk) -> Replay:
        rows, own = slim(take(chunk.rows, NOW), self.reads), [g.name for g in self.side.groups]
        actions = {
            g.name: encoded(chunk.actions[g.name], g.action.count, rows.views[g.name].alive)
            for g in self.seen
        }
        rewards = {name: chunk.rewards[name] for name in own}
        memory = {name: chunk.extras[name]["memory"]._replace(frames=None) for name in own}
        return replay.add(Entry(rows, actions, rewards, memory))

    def played(self, entries: Entry) -> dict[str, Array]:
        """The stored actions, where they took effect or would have but for a cut."""
        return {
            name: action * deciding(entries.row, name)[..., None]
            for name, action in entries.actions.items()
        }

    def parts(self, drivers: dict[str, Driver], entries: Entry) -> dict[str, Part]:
        rows, played, parts = entries.row, self.played(entries), {}
        for name, driver in drivers.items():
            view, memory = rows.views[name], entries.memory[name]
            x = driver.senses(entries.frames(name, driver.senses), view.obs, view.acts)[1]
            clock, presence = Clock(rows.first, view.acts), Presence.of(rows, name)
            reward = entries.rewards[name]
            parts[name] = Part(x, memory.hidden, clock, view.mask, presence, played[name], reward)
        return parts


def deciding(rows: Row, group: str) -> Bool[Array, "*batch agent"]:
    return rows.views[group].acts | rows.cut[group]


def encoded(action: Array, count: int, counts: Array) -> Float[Array, "*batch agent action"]:
    """Actions as a critic takes them, and zero where they do not count."""
    if jnp.issubdtype(action.dtype, jnp.integer):
        action = jax.nn.one_hot(action, count)
    # Another side's Gaussian can overshoot, and a script can steer where learners pick from a list.
    padding = [(0, 0)] * (action.ndim - 1) + [(0, count - action.shape[-1])]
    return jnp.where(counts[..., None], jnp.pad(jnp.clip(action, -1, 1), padding), 0)
