"""The PPO learner: value a chunk, descend on it, then let the normalisers catch up."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from sparring.core.data import Chunk, Reads, Tree
from sparring.core.errors import SparringError
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.learners.descent import ADAM
from sparring.learners.ppo import losses
from sparring.learners.ppo.aids import Anchor, secret_places, secrets
from sparring.learners.ppo.critic import Critic, new_critic
from sparring.learners.ppo.epochs import Batch, Inputs, Weights, run_epochs
from sparring.learners.ppo.settings import PPOSettings
from sparring.learners.targets import Presence, targets
from sparring.maths.moments import Moments, mean_where
from sparring.maths.schedules import fade
from sparring.maths.trees import replaced, take, zeros_of
from sparring.nets.actor import Actor, Memory
from sparring.nets.central import adapt_overview, central_observation, state_fields, team_fields
from sparring.nets.layers import Dense, dense
from sparring.nets.memory import Clock, unroll
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings

RETURN_MEMORY = 0.9
"""The share of its weight that the return normaliser keeps each round, so that it can follow."""
REACH = 4.0
"""The most deviations by which the critic may be off on average. Returns that hardly vary would
otherwise put their mean further away than any number of gradient steps could go."""


class Valuer(NamedTuple):
    """The parts of a `GroupState` that give values."""

    critic: Critic
    central: Senses | None
    returns: Moments


class GroupState(NamedTuple):
    actor: Actor
    critic: Critic
    optimiser: Tree
    central: Senses | None
    """The senses of a central critic. A local one uses the actor's."""
    critic_memory: Memory
    returns: Moments
    rate_factor: Float[Array, ""]
    anchor: Anchor | None
    guess: Dense | None


class PPO(eqx.Module):
    """Each group of the side has networks and an optimiser of its own."""

    spec: GameSpec = eqx.field(static=True)
    side: SideSpec = eqx.field(static=True)
    settings: PPOSettings
    net: NetSettings = eqx.field(static=True)
    central: bool = eqx.field(static=True)
    aids: frozenset[str] = eqx.field(static=True, init=False)
    """Which of the optional settings are above zero. The others cost nothing."""

    def __post_init__(self) -> None:
        names = "anchor", "critic_warmup", "modelling"
        self.aids = frozenset(name for name in names if getattr(self.settings, name) > 0)

    def __check_init__(self) -> None:
        if self.central and self.settings.shared_trunk:
            raise SparringError(
                "algo.shared_trunk does not fit mappo, whose critic sees more than its actor. "
                "Use it with ppo or ippo."
            )

    @property
    def reads(self) -> Reads:
        groups = frozenset(group.name for group in self.side.groups)
        return Reads(groups, state=self.central or "modelling" in self.aids)

    @property
    def rollout(self) -> int:
        return self.settings.rollout

    def init(self, rng: np.random.Generator, copies: int) -> dict[str, GroupState]:
        return {group.name: self._init_group(rng, group, copies) for group in self.side.groups}

    def policy(self, state: dict[str, GroupState]) -> dict[str, Actor]:
        return {name: group.actor for name, group in state.items()}

    def critic(self, state: dict[str, GroupState]) -> dict[str, Valuer]:
        return {name: Valuer(one.critic, one.central, one.returns) for name, one in state.items()}

    def inherit(
        self, state: dict[str, GroupState], policies: Mapping[str, Tree], critic: dict[str, Valuer]
    ) -> dict[str, GroupState]:
        temperature = self.settings.start_temperature
        actors = {
            name: replaced(one, head=one.head.softened(temperature))
            for name, one in policies.items()
        }
        return {
            name: group._replace(
                actor=actors[name],
                anchor=group.anchor and group.anchor._replace(actor=actors[name]),
                **critic[name]._asdict(),
            )
            for name, group in state.items()
        }

    def lagged(self, state: dict[str, GroupState]) -> dict:
        return {}

    def update(
        self,
        state: dict[str, GroupState],
        chunk: Chunk,
        progress: Array,
        key: PRNGKeyArray,
        rivals: Tree,
    ) -> tuple[dict[str, GroupState], dict[str, Array]]:
        factor = fade(self.settings.schedule, progress, self.settings.final_fraction)
        faded: dict = {
            name: factor * getattr(self.settings, name) for name in self.settings.scheduled
        }
        faded["anchor"] = self.settings.anchor * jnp.maximum(
            1 - progress / self.settings.anchor_fraction, 0
        )
        settings = dataclasses.replace(self.settings, **faded)
        frozen = progress < settings.critic_warmup if "critic_warmup" in self.aids else None
        updated, reports = {}, []
        for index, name in enumerate(state):
            own_key = jax.random.fold_in(key, index)
            updated[name], report = self._update_group(
                name, state[name], chunk, settings, own_key, frozen
            )
            reports.append(report)
        return updated, jax.tree.map(lambda *values: sum(values) / len(values), *reports)

    def _init_group(self, rng: np.random.Generator, group: GroupSpec, copies: int) -> GroupState:
        actor = Actor(rng, group, self.net, self.settings.initial_deviation)
        sets = None if self.net.shared else group.size
        central = (
            Senses(team_fields(self.side) + state_fields(self.spec), 1, self.net)
            if self.central
            else None
        )
        if central is not None:
            critic = new_critic(rng, central, group.size, self.net, None)
        elif self.settings.shared_trunk:
            critic = Critic(None, dense(rng, actor.trunk.width, 1, 1.0, sets))
        else:
            critic = new_critic(rng, actor.senses, 1, self.net, sets)
        scaled = jax.tree.map(lambda x: np.asarray(x) * self.settings.initial_value, critic.output)
        critic = Critic(critic.trunk, jax.device_put(scaled))
        memory = Memory(
            central.memory(copies) if central else None,
            critic.trunk.memory(copies, 1 if central else group.size) if critic.trunk else None,
        )
        anchor = Anchor(actor, actor.memory(copies)) if "anchor" in self.aids else None
        guess = None
        if "modelling" in self.aids:
            guess = dense(
                rng, actor.trunk.width, len(secret_places(self.spec, self.side)), 0.1, sets
            )
        optimiser = zeros_of(ADAM.init, Weights(actor.trunk, actor.head, critic, guess))
        one = jax.device_put(np.float32(1))
        return GroupState(
            actor, critic, optimiser, central, memory, Moments.blank(), one, anchor, guess
        )

    def _update_group(
        self,
        name: str,
        state: GroupState,
        chunk: Chunk,
        settings: PPOSettings,
        key: PRNGKeyArray,
        frozen: Array | None,
    ) -> tuple[GroupState, dict[str, Array]]:
        view = chunk.rows.views[name]
        actor_inputs, critic_inputs, critic_memory, value = replay(name, state, chunk)
        target, counts = targets(
            Presence.of(chunk.rows, name),
            chunk.rewards[name],
            value,
            self.side.shared_reward,
            settings.gamma,
            settings.gae_lambda,
        )
        advantage = target - value[:-1]
        returns, critic = state.returns, state.critic
        if settings.normalise_returns:
            returns = returns.add(target, counts, RETURN_MEMORY)
            floor = (mean_where(advantage, counts) / REACH) ** 2
            returns = returns._replace(variance=jnp.maximum(returns.variance, floor))
            critic = critic.rescale(state.returns, returns)
        anchor, advice = state.anchor.watch(chunk.rows, name) if state.anchor else (None, None)
        batch = Batch(
            *take((actor_inputs, critic_inputs, view.mask), np.s_[:-1]),
            action=chunk.actions[name],
            log_probability=chunk.extras[name]["log_probability"],
            advantage=Moments.blank().add(advantage, counts).standardise(advantage),
            target=returns.standardise(target),
            counts=counts,
            anchor=advice,
            secrets=secrets(chunk.rows, secret_places(self.spec, self.side))
            if state.guess
            else None,
        )
        rate: Tree = settings.learning_rate * state.rate_factor
        weights, optimiser, metrics = run_epochs(
            Weights(state.actor.trunk, state.actor.head, critic, state.guess),
            state.optimiser,
            batch,
            dataclasses.replace(settings, learning_rate=rate),
            key,
            frozen,
        )
        senses = state.actor.senses.adapt(*take((view.obs, view.acts), np.s_[:-1]))
        actor = replaced(state.actor, senses=senses, trunk=weights.trunk, head=weights.head)
        central = adapt_overview(state.central, take(chunk.rows, np.s_[:-1]))
        rate_factor = losses.adapt_rate(state.rate_factor, metrics["kl"], settings.kl_target)
        metrics["learning_rate"] = rate
        metrics["explained_variance"] = losses.explained_variance(value[:-1], target, counts)
        metrics["value"] = mean_where(value[:-1], counts)
        updated = (actor, weights.critic, optimiser, central, critic_memory, returns, rate_factor)
        return GroupState(*updated, anchor, weights.guess), metrics


def replay(
    name: str, state: GroupState, chunk: Chunk
) -> tuple[Inputs, Inputs | None, Memory, Float[Array, "time+1 copy agent"]]:
    """Run both networks over a chunk as they stood while it was played.

    Gives their inputs, the critic's memory on reaching the last row, and the values.
    """
    view, memory = chunk.rows.views[name], chunk.memory[name]
    clock = Clock(chunk.rows.first, view.acts)
    found, x, features = state.actor.unroll(memory, view.obs, clock)
    actor = Inputs(x, found.hidden, clock)
    frames = None
    if state.critic.trunk is None:
        x = features
    elif state.central is not None:
        clock = Clock(clock.first, clock.acts.any(-1, keepdims=True))
        seen = central_observation(state.central.fields, chunk.rows.views, chunk.rows.state)
        frames, x = unroll(state.central, state.critic_memory.frames, seen, clock)
    hidden, value = state.critic.unroll(state.critic_memory.hidden, x, clock)
    critic = Inputs(x if state.central else None, hidden, clock) if state.critic.trunk else None
    return actor, critic, take(Memory(frames, hidden), -1), state.returns.restore(value)
