"""The Q learner: store a chunk, then descend on batches drawn from replay."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray

from sparring.core.data import Chunk, Reads, Row, Tree
from sparring.core.errors import SparringError
from sparring.core.specs import GameSpec, SideSpec
from sparring.learners.descent import OPTIMISERS, descend, follow
from sparring.learners.offpolicy import count_steps
from sparring.learners.q.experience import Experience
from sparring.learners.q.losses import Batch, Weights, loss, metric_names
from sparring.learners.q.settings import QSettings
from sparring.learners.replay import Replay
from sparring.learners.targets import NOW
from sparring.maths.schedules import fade
from sparring.maths.trees import replaced, take, zeros_of
from sparring.nets.central import (
    adapt_overview,
    overview,
    overview_sight,
    state_fields,
    team_fields,
)
from sparring.nets.chooser import Chooser, QNetSettings
from sparring.nets.convolution import Input, Sight
from sparring.nets.mixers import Mixer, Sizes
from sparring.nets.senses import Senses


class Mixing(NamedTuple):
    """A mixer, and how it sees the state: as the game gives it, or else as all observations."""

    mixer: Mixer
    senses: Senses | None
    sight: Sight | None = None

    def state(self, rows: Row) -> Input | None:
        return None if self.senses is None else overview(self.senses, rows)


class State(NamedTuple):
    choosers: dict[str, Chooser]
    mixing: Mixing | None
    target: Weights | None
    optimiser: Tree
    replay: Replay
    steps: Int[Array, ""]
    since_sync: Int[Array, ""]


class QLearner(eqx.Module):
    """The kind of `settings` decides the mixer. Without one, each agent learns for itself."""

    spec: GameSpec = eqx.field(static=True)
    side: SideSpec = eqx.field(static=True)
    settings: QSettings
    net: QNetSettings = eqx.field(static=True)

    def __check_init__(self) -> None:
        if self.settings.replay == "episodes" and self.spec.limit is None:
            raise SparringError(
                f"{self.spec.name} states no limit on its episodes, so they cannot be replayed "
                "whole. Set algo.replay=sequences."
            )
        self.settings.check_length(self.experience.length)

    @property
    def experience(self) -> Experience:
        return Experience(self.spec, self.side, self.settings)

    @property
    def reads(self) -> Reads:
        return self.experience.reads

    @property
    def rollout(self) -> int:
        return self.settings.rollout

    def init(self, rng: np.random.Generator, copies: int) -> State:
        settings, groups = self.settings, self.side.groups
        noise = np.array(self._noise(settings.explore_start), np.float32)
        choosers = {group.name: Chooser(rng, group, self.net).exploring(noise) for group in groups}
        fields = state_fields(self.spec) or team_fields(self.side)
        senses = Senses(fields, 1, dataclasses.replace(self.net, frames=1))
        shown = senses if settings.reads_state else None
        sight, width = overview_sight(rng, shown, self.net) if shown else (None, 0)
        mixer = settings.mixer(rng, Sizes(groups, width, self.net.width))
        mixing = None if mixer is None else Mixing(mixer, shown, sight)
        weights = self._weights(choosers, mixing)
        target = None if settings.target == "none" else weights
        optimiser = zeros_of(OPTIMISERS[settings.optimiser].init, weights)
        replay = self.experience.blank(choosers, copies)
        return State._make([choosers, mixing, target, optimiser, replay, np.int32(0), np.int32(0)])

    def policy(self, state: State) -> dict[str, Chooser]:
        return state.choosers

    def critic(self, state: State) -> Mixing | None:
        return state.mixing

    def inherit(self, state: State, policies: Mapping[str, Tree], critic: Mixing | None) -> State:
        choosers = {name: own.taught_by(policies[name]) for name, own in state.choosers.items()}
        target = state.target and self._weights(choosers, critic)
        return state._replace(choosers=choosers, mixing=critic, target=target)

    def lagged(self, state: State) -> dict:
        return {}

    def update(
        self, state: State, chunk: Chunk, progress: Array, key: PRNGKeyArray, rivals: Tree
    ) -> tuple[State, dict[str, Array]]:
        settings, state = self.settings, self._take_in(state, chunk)
        draw, ready = self.experience.sampler(state.replay)
        updates = settings.updates_due(chunk.rows.end, state.steps) * ready
        rate = settings.learning_rate * fade(settings.schedule, progress, settings.final_fraction)

        def step(number: Array, carry: tuple) -> tuple:
            weights, target, optimiser, totals = carry
            entries, wanted = draw(jax.random.fold_in(key, number))
            seen = state.mixing.state(entries.row) if state.mixing else None
            batch = Batch(self.experience.parts(state.choosers, entries), seen, wanted)
            gradient, metrics = jax.grad(loss, has_aux=True)(
                weights, target, batch, settings, self.side.shared_reward
            )
            rule, max_norm = OPTIMISERS[settings.optimiser], settings.max_gradient_norm
            optimiser, weights, norm = descend(rule, optimiser, weights, gradient, rate, max_norm)
            target = self._follow(target, weights, state.since_sync + number + 1)
            return weights, target, optimiser, totals + jnp.append(metrics, norm)

        weights = self._weights(state.choosers, state.mixing)
        names = [*metric_names(weights), "gradient_norm"]
        carry = weights, state.target, state.optimiser, jnp.zeros(len(names))
        weights, target, optimiser, totals = jax.lax.fori_loop(0, updates, step, carry)
        level = settings.explore(state.steps, progress)
        choosers = {
            group.name: replaced(
                state.choosers[group.name], net=net, noise=jnp.array(self._noise(level))
            )
            for group, net in zip(self.side.groups, weights.nets, strict=True)
        }
        state = state._replace(
            choosers=choosers,
            mixing=state.mixing and state.mixing._replace(mixer=weights.mixer, sight=weights.sight),
            target=target,
            optimiser=optimiser,
            since_sync=(state.since_sync + updates) % settings.target_period,
        )
        metrics = dict(zip(names, totals / jnp.maximum(updates, 1), strict=True))
        return state, metrics | {"learning_rate": rate, "exploration": level, "updates": updates}

    def _take_in(self, state: State, chunk: Chunk) -> State:
        """Replay is raw, so all of it is seen through the normalisers as they are now."""
        rows, mixing, choosers = take(chunk.rows, NOW), state.mixing, {}
        for name, chooser in state.choosers.items():
            view = rows.views[name]
            choosers[name] = replaced(chooser, senses=chooser.senses.adapt(view.obs, view.acts))
        return state._replace(
            choosers=choosers,
            mixing=mixing and mixing._replace(senses=adapt_overview(mixing.senses, rows)),
            replay=self.experience.add(state.replay, chunk),
            steps=count_steps(state.steps, chunk.rows.end),
        )

    def _weights(self, choosers: dict[str, Chooser], mixing: Mixing | None) -> Weights:
        nets = [choosers[group.name].net for group in self.side.groups]
        return Weights(nets, mixing.mixer, mixing.sight) if mixing else Weights(nets, None)

    def _follow(self, target: Weights | None, weights: Weights, updates: Array) -> Weights | None:
        if target is None:
            return None
        if self.settings.target == "soft":
            return follow(target, weights, self.settings.tau)
        due = updates % self.settings.target_period == 0
        return jax.tree.map(lambda old, new: jnp.where(due, new, old), target, weights)

    def _noise(self, level: Tree) -> list[Tree]:
        return [level, 0.0] if self.settings.exploration == "epsilon" else [0.0, level]
