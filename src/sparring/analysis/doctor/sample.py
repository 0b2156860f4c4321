"""A few seconds of play, and the same seeds again with other actions."""

import contextlib
import functools
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray

from sparring.adapters.host.batch import HostGame
from sparring.adapters.sources import is_outside
from sparring.core.data import Chunk, Reads, Row, Tree, View
from sparring.core.protocols import Policy
from sparring.core.seeds import Purpose, episode_seeds
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.engine.collect import Collector, open_collector
from sparring.maths.trees import select, take
from sparring.nets.acting import RandomPlay, reads_of
from sparring.runs.arena import Arena

OWN, RANDOM, LOCKSTEP = range(3)
"""How a side acts: by its policy, at random, or at random with the same luck in every copy."""
HOST_SHAPE, COMPILED_SHAPE = (4, 4), (16, 32)
"""Copies and rollout. An outside environment may be slow, so the clock is read often."""
STEPS, MOST_STEPS = 1024, 4096
SECONDS, BYTES = 1.5, 2**26
"""The limits of one stretch of play."""
MOST_FEATURES = 2048


class Dice(eqx.Module):
    """A policy that can be told to act at random, so that one compiled program plays every way."""

    omniscient: ClassVar[bool] = False
    policy: Policy
    random: RandomPlay
    mode: Int[np.ndarray, ""]

    def memory(self, copies: int) -> Tree:
        return self.policy.memory(copies)

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        own, memory, _ = self.policy(memory, view, key)

        def roll(luck: Array, view: View) -> Array:
            return self.random((), view, jax.random.fold_in(key, luck))[0]

        lucks = (1 + jnp.arange(len(view.acts))) * (self.mode == RANDOM)
        return select(self.mode == OWN, own, jax.vmap(roll)(lucks, view)), memory, {}

    def greedy(self) -> Self:
        return self


@dataclass(frozen=True)
class Sample:
    """One long chunk, in NumPy."""

    spec: GameSpec
    rows: Row
    actions: dict[str, np.ndarray]
    rewards: dict[str, np.ndarray]
    seconds: float

    @property
    def steps(self) -> int:
        return int((self.rows.end[:-1] == 0).sum())

    @property
    def lengths(self) -> np.ndarray:
        """Of the episodes that finished."""
        return self.rows.time[self.rows.end > 0]

    @property
    def ends(self) -> list[str]:
        return [self.spec.ends[code - 1] for code in self.rows.end[self.rows.end > 0]]

    def paid(self, *groups: GroupSpec) -> np.ndarray:
        """The reward of each step at which a member was in the game."""
        running, views = (self.rows.end[:-1] == 0)[..., None], self.rows.views
        paid = [self.rewards[one.name][views[one.name].alive[:-1] & running] for one in groups]
        return np.concatenate(paid)

    def features(self, group: GroupSpec) -> np.ndarray:
        """`[row, copy, agent, feature]`, thinned evenly if there are very many."""
        view = self.rows.views[group.name]
        flat = np.concatenate([x.reshape(*view.acts.shape, -1) for x in view.obs.values()], -1)
        return flat[..., :: -(-flat.shape[-1] // MOST_FEATURES)].astype(np.float32)


class Sampler:
    """Every stretch starts from the same seeds, and is as long as the first."""

    def __init__(self, arena: Arena, collector: Collector, policies: Mapping[str, Policy]) -> None:
        self.spec, self.collector, self.policies = arena.game.spec, collector, policies
        self.outside = is_outside(arena.name)
        self.chunks: int | None = None

    @functools.cached_property
    def random(self) -> Sample:
        return self.play({})

    def play(self, modes: Mapping[SideSpec, int]) -> Sample:
        """The sides that were given dice act at random, unless `modes` says otherwise."""
        policies = dict(self.policies)
        for side, mode in modes.items():
            for group in side.groups:
                dice = policies[group.name]
                policies[group.name] = eqx.tree_at(lambda d: d.mode, dice, np.array(mode, np.int32))
        seeds = episode_seeds(Purpose.TESTING, 0, np.arange(self.collector.copies))
        self.collector.restart(policies, seeds)
        chunks, began, size = [self._collect(policies, 0)], time.monotonic(), 0
        wanted = min(max(STEPS, (self.spec.limit or 0) + 2), MOST_STEPS)
        while len(chunks) < (self.chunks or wanted / len(chunks[0].rows.end[1:])):
            chunks.append(self._collect(policies, len(chunks)))
            size += sum(leaf.nbytes for leaf in jax.tree.leaves(chunks[-1]))
            if self.chunks is None and (size > BYTES or time.monotonic() - began > SECONDS):
                break
        self.chunks = len(chunks)
        # The first chunk is not timed, since it also compiles.
        seconds = (time.monotonic() - began) * len(chunks) / (len(chunks) - 1)
        parts = [(take(chunk.rows, np.s_[1:]), chunk.actions, chunk.rewards) for chunk in chunks]
        rows, *steps = jax.tree.map(lambda *leaves: np.concatenate(leaves), *parts)
        actions, rewards = take(steps, np.s_[1:])  # The first step only starts the episodes.
        return Sample(self.spec, rows, actions, rewards, seconds)

    def _collect(self, policies: Mapping[str, Policy], number: int) -> Chunk:
        chunk = self.collector.collect(policies, np.array([0, number], np.int32), lambda: None)
        return jax.tree.map(np.asarray, chunk)


@contextlib.contextmanager
def sampling(
    arena: Arena, policies: Mapping[str, Policy], sides: tuple[SideSpec, ...]
) -> Iterator[Sampler]:
    """`sides` are given dice. Groups without a policy have nothing else."""
    game, seated = arena.game, dict(policies)
    for group in (group for side in sides for group in side.groups):
        random = RandomPlay(group.action)
        seated[group.name] = Dice(
            seated.get(group.name, random), random, np.array(RANDOM, np.int32)
        )
    reads = reads_of(seated) | Reads(state=game.spec.state is not None)
    shape = HOST_SHAPE if isinstance(game, HostGame) else COMPILED_SHAPE
    with contextlib.closing(open_collector(game, arena.weights, reads, *shape)) as collector:
        yield Sampler(arena, collector, seated)
