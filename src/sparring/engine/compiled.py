"""The collector for compiled games: a whole chunk is one scan."""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from sparring.core.data import Chunk, Reads, Row, Tree
from sparring.core.protocols import Game, Policy
from sparring.core.rows import Weights, blank_row, check, paid
from sparring.core.seeds import next_seeds
from sparring.engine.plain_script import raise_any_fault
from sparring.games import play
from sparring.maths.keys import derive
from sparring.maths.trees import select, zeros_of
from sparring.nets.acting import act, blank_memory


class Carry(NamedTuple):
    episodes: play.Episode
    row: Row
    memory: dict[str, Tree]
    seeds: Int[Array, " copy"]
    """The seed of each copy's next episode."""
    spares: play.Episode
    """Those episodes, already begun, where `ready`."""
    ready: Bool[Array, " copy"]


class CompiledCollector:
    exact = True
    state: Carry

    def __init__(
        self, game: Game, weights: Weights, reads: Reads, copies: int, rollout: int
    ) -> None:
        self.game, self.spec, self.weights = game, game.spec, weights
        self.reads, self.copies, self.rollout = reads, copies, rollout
        self.blank = zeros_of(_begin, game, np.zeros(copies, np.int32))

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        row = blank_row(self.spec, self.reads, self.copies)
        memory, ready = blank_memory(policies, self.copies), np.zeros(self.copies, bool)
        self.state = Carry._make([self.blank, row, memory, seeds, self.blank, ready])

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        pulse()
        state, chunk = _collect(
            self.game, policies, self.weights, self.state, draw, self.reads, self.rollout
        )
        rows = jax.tree.map(np.asarray, chunk.rows)
        raise_any_fault()
        check(self.spec, rows)
        self.state = state
        return chunk

    def close(self) -> None:
        pass


@jax.jit
def _begin(game: Game, seeds: Int[Array, " copy"]) -> play.Episode:
    return jax.vmap(play.begin, (None, 0))(game, seeds)


@functools.partial(jax.jit, static_argnames=("reads", "rollout"))
def _collect(
    game: Game,
    policies: Mapping[str, Policy],
    weights: Weights,
    start: Carry,
    draw: Int[Array, "2"],
    reads: Reads,
    rollout: int,
) -> tuple[Carry, Chunk]:
    def step(carry: Carry, time: Array) -> tuple[Carry, tuple]:
        row, ended = carry.row, carry.row.end > 0
        key = derive(draw[0], draw[1], time)
        decision = act(policies, carry.memory, row.views, row.first, key, carry.episodes.world)
        episodes, outcome = jax.vmap(play.advance, (None, 0, 0))(
            game, carry.episodes, decision.actions
        )
        # Starting an episode can cost far more than a step, and a batch can only start one in
        # all copies at once. So each keeps a spare, and they are renewed when one is missed.
        spares, ready = jax.lax.cond(
            jnp.any(ended & ~carry.ready),
            lambda: (_begin(game, carry.seeds), jnp.ones_like(ended)),
            lambda: (carry.spares, carry.ready),
        )
        episodes = select(ended, spares, episodes)
        row = jax.vmap(lambda one, its: play.describe(game, one, its, reads))(episodes, outcome)
        seeds = jnp.where(ended, next_seeds(carry.seeds), carry.seeds)
        following = Carry(episodes, row, decision.memory, seeds, spares, ready & ~ended)
        return following, (row, decision.actions, decision.extras)

    carry, (reached, actions, extras) = jax.lax.scan(step, start, jnp.arange(rollout))
    rows = jax.tree.map(
        lambda first, rest: jnp.concatenate([first[None], rest]), start.row, reached
    )
    return carry, Chunk(rows, actions, paid(reached.terms, weights), extras, start.memory)
