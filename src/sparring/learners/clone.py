"""Behaviour cloning: the actor that PPO trains, fitted to a teacher's actions."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from annotated_types import Interval
from jaxtyping import Array, PRNGKeyArray

from sparring.core.data import Chunk, Reads, Tree, View
from sparring.core.ranges import Count, Fraction, NonNegative, Positive
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec, SideSpec
from sparring.learners.descent import ADAM, descend
from sparring.learners.replay import Entry, Replay, capacity, slim
from sparring.learners.targets import NOW
from sparring.learners.traced import trace_floats
from sparring.maths.distributions import Categorical
from sparring.maths.moments import mean_where
from sparring.maths.schedules import Schedule, fade
from sparring.maths.trees import replaced, take, zeros_of
from sparring.nets.actor import Actor, Memory
from sparring.nets.memory import Clock
from sparring.nets.settings import NetSettings

HELD_OUT_COPIES = 4
"""The first copies of a chunk are only scored, never learned from."""


@trace_floats
@dataclasses.dataclass(frozen=True)
class CloneSettings:
    rollout: Count = 32
    updates: Annotated[int, Interval(ge=1, le=10**6)] = 16
    minibatch: Annotated[int, Interval(ge=1, le=10**6)] = 256
    sequence: Annotated[int, Interval(ge=1, le=10**4)] = 16
    buffer: Count = 50_000
    learning_rate: Positive = 2e-3
    schedule: Schedule = "linear"
    final_fraction: Fraction = 0.02
    max_gradient_norm: Positive = 1.0
    entropy: NonNegative = 1e-3

    @property
    def recipe(self) -> str:
        return f"the teacher's log-likelihood, shuffled through {self.buffer:,} steps"


class State(NamedTuple):
    actors: dict[str, Actor]
    optimiser: Tree
    memory: dict[str, Memory]
    """Each copy's, on reaching the next chunk."""
    replay: Replay


def scores(actor: Actor, memory: Memory, view: View, first: Array, label: Array) -> Array:
    """Per decision: minus the label's log-probability, the entropy, and a hit by the greedy action.

    `memory` is what each row finds. A continuous hit is within a twentieth of the range.
    """
    x = actor.senses(memory.frames, view.obs, view.acts)[1]
    features = actor.trunk.unroll(take(memory.hidden, 0), x, Clock(first, view.acts))[1]
    guess = actor.head(features, view.mask)
    if isinstance(guess, Categorical):
        hit = guess.logits.argmax(-1) == label
    else:
        likeliest = guess.sample(jax.random.key(0), noise=0)
        steers = np.arange(label.shape[-1]) >= len(actor.head.counts)
        hit = jnp.abs(jnp.where(steers, likeliest.clip(-1, 1), likeliest) - label).max(-1) <= 0.1
    each = -guess.log_probability(label), guess.entropy(), hit
    return jnp.stack([mean_where(values, view.acts) for values in each])


class Clone(eqx.Module):
    """Chunks pass through replay, which shuffles them and gathers DAgger's rounds."""

    spec: GameSpec = eqx.field(static=True)
    side: SideSpec = eqx.field(static=True)
    settings: CloneSettings
    net: NetSettings = eqx.field(static=True)

    @property
    def reads(self) -> Reads:
        return Reads(frozenset(group.name for group in self.side.groups))

    @property
    def rollout(self) -> int:
        return self.settings.rollout

    @property
    def length(self) -> int:
        """The rows in a replayed sequence."""
        return self.settings.sequence if self.net.memory_width else 1

    def init(self, rng: np.random.Generator, copies: int) -> State:
        actors = {group.name: Actor(rng, group, self.net) for group in self.side.groups}
        taught, labels = copies - HELD_OUT_COPIES, {}
        for group in self.side.groups:
            vector = group.action.axes
            labels[group.name] = np.zeros((taught, group.size, *vector), "f" if vector else "i")
        row = slim(blank_row(self.spec, self.reads, taught), self.reads)
        entry = Entry(
            row, labels, {}, {name: actor.memory(taught) for name, actor in actors.items()}
        )
        replay = Replay.blank(
            entry, capacity(self.settings.buffer, taught, self.length, self.rollout)
        )
        memory = {name: actor.memory(copies) for name, actor in actors.items()}
        return State(actors, zeros_of(ADAM.init, _weights(actors)), memory, replay)

    def policy(self, state: State) -> dict[str, Actor]:
        return state.actors

    def critic(self, state: State) -> None:
        return None

    def inherit(self, state: State, policies: Mapping[str, Tree], critic: None) -> State:
        return state._replace(actors=dict(policies))

    def lagged(self, state: State) -> dict:
        return {}

    def update(
        self, state: State, chunk: Chunk, progress: Array, key: PRNGKeyArray, rivals: Tree
    ) -> tuple[State, dict[str, Array]]:
        settings, (state, held_out) = self.settings, self._take_in(state, chunk)
        rate = settings.learning_rate * fade(settings.schedule, progress, settings.final_fraction)
        count = max(settings.minibatch // self.length, 1)

        def loss(weights: Tree, entries: Entry) -> tuple[Array, Array]:
            figures = _mean_scores(_refitted(state.actors, weights), entries)
            return figures[0] - settings.entropy * figures[1], figures

        def step(number: Array, carry: tuple) -> tuple:
            weights, optimiser, totals = carry
            entries = state.replay.sequences(
                jax.random.fold_in(key, number), count, self.length - 1
            )[0]
            gradient, figures = jax.grad(loss, has_aux=True)(weights, entries)
            optimiser, weights, _ = descend(
                ADAM, optimiser, weights, gradient, rate, settings.max_gradient_norm
            )
            return weights, optimiser, totals + figures

        updates = settings.updates * (state.replay.filled >= self.length)
        carry = _weights(state.actors), state.optimiser, jnp.zeros(3)
        weights, optimiser, totals = jax.lax.fori_loop(0, updates, step, carry)
        metrics = dict(zip(("loss", "entropy", "accuracy"), totals / settings.updates, strict=True))
        metrics["held_out_loss"], _, metrics["held_out_accuracy"] = _mean_scores(
            state.actors, held_out
        )
        state = state._replace(actors=_refitted(state.actors, weights), optimiser=optimiser)
        return state, metrics | {"learning_rate": rate}

    def _take_in(self, state: State, chunk: Chunk) -> tuple[State, Entry]:
        """The state with the chunk stored, and the chunk's held-out copies."""
        rows, taught = slim(chunk.rows, self.reads), np.s_[:, HELD_OUT_COPIES:]
        actors, found = {}, {}
        for name, actor in state.actors.items():
            view, memory = rows.views[name], state.memory[name]
            seen = take(take(view, NOW), taught)
            actors[name] = actor = replaced(actor, senses=actor.senses.adapt(seen.obs, seen.acts))
            # The row after the chunk is blank, so it must not wipe the memory that reaches it.
            clock = Clock(rows.first.at[-1].set(False), view.acts)
            found[name] = actor.unroll(memory, view.obs, clock)[0]
        entries = Entry(take(rows, NOW), chunk.actions, {}, take(found, NOW))
        state = State(
            actors, state.optimiser, take(found, -1), state.replay.add(take(entries, taught))
        )
        return state, take(entries, np.s_[:, :HELD_OUT_COPIES])


def _mean_scores(actors: dict[str, Actor], entries: Entry) -> Array:
    rows = entries.row
    each = [
        scores(actor, entries.memory[name], rows.views[name], rows.first, entries.actions[name])
        for name, actor in actors.items()
    ]
    return jnp.stack(each).mean(0)


def _weights(actors: dict[str, Actor]) -> Tree:
    return {name: {"trunk": actor.trunk, "head": actor.head} for name, actor in actors.items()}


def _refitted(actors: dict[str, Actor], weights: Tree) -> dict[str, Actor]:
    return {name: replaced(actor, **weights[name]) for name, actor in actors.items()}
