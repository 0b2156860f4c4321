"""A learner of your own: the plain policy gradient, with no critic, for one group of agents.

sparring train examples/extending/game.py:Corridor --algo examples/extending/learner.py:PLAIN
"""

from dataclasses import dataclass

import equinox as eqx
import jax
import jax.numpy as jnp

from sparring.core.actions import Discrete
from sparring.core.data import Reads
from sparring.learners import Algorithm
from sparring.learners.targets import Presence, targets
from sparring.maths.moments import mean_where
from sparring.maths.trees import replaced, take
from sparring.nets.actor import Actor
from sparring.nets.memory import Clock
from sparring.nets.settings import NetSettings


@dataclass(frozen=True)
class Settings:
    rollout: int = 64
    learning_rate: float = 0.5
    gamma: float = 0.9
    recipe = "the plain policy gradient"


class PlainGradient(eqx.Module):
    spec: object = eqx.field(static=True)
    side: object = eqx.field(static=True)
    settings: Settings = eqx.field(static=True)
    net: NetSettings = eqx.field(static=True)

    @property
    def reads(self):
        return Reads(frozenset(group.name for group in self.side.groups))

    @property
    def rollout(self):
        return self.settings.rollout

    def init(self, rng, copies):
        return {group.name: Actor(rng, group, self.net) for group in self.side.groups}

    def policy(self, state):
        return state

    def critic(self, state):
        return None

    def inherit(self, state, policies, critic):
        return dict(policies)

    def lagged(self, state):
        return {}

    def update(self, state, chunk, progress, key, rivals):
        ((name, actor),), rows, settings = state.items(), chunk.rows, self.settings
        view = take(rows.views[name], slice(-1))
        no_value = jnp.zeros(rows.cut[name].shape)
        returns, counts = targets(
            Presence.of(rows, name), chunk.rewards[name], no_value, False, settings.gamma, lam=1
        )
        advantage = returns - mean_where(returns, counts)

        def loss(weights):
            own, clock = replaced(actor, **weights), Clock(rows.first[:-1], view.acts)
            features = own.unroll(chunk.memory[name], view.obs, clock)[2]
            likelihood = own.head(features, view.mask).log_probability(chunk.actions[name])
            return -mean_where(likelihood * advantage, counts)

        weights = {"trunk": actor.trunk, "head": actor.head}
        value, gradient = jax.value_and_grad(loss)(weights)
        weights = jax.tree.map(lambda w, g: w - settings.learning_rate * g, weights, gradient)
        return {name: replaced(actor, **weights)}, {"loss": value}


PLAIN = Algorithm("A policy gradient.", Settings, NetSettings, PlainGradient, Actor, (Discrete,))
