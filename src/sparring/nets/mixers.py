"""Mixers: a team's value from its agents' values and the state.

Under each of them the agents' own best actions are together the team's best. QMIX and QPLEX have
that by construction; QTRAN has it once its constraints hold.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from sparring.core.specs import GroupSpec
from sparring.maths.distributions import chosen, masked
from sparring.nets.layers import Dense, arrays, dense

State = Any
"""`[..., 1, feature]`, or None for a mixer that reads no state."""
Value = Float[Array, "*batch 1"]


class Choice(NamedTuple):
    """One group's part in a joint action. Those not `present` add nothing."""

    q: Float[Array, "*batch agent action"]
    action: Int[Array, "*batch agent"]
    mask: Bool[Array, "*batch agent action"] | None
    present: Bool[Array, "*batch agent"]
    features: Float[Array, "*batch agent width"]

    @property
    def taken(self) -> Float[Array, "*batch agent"]:
        return jnp.where(self.present, chosen(self.q, self.action), 0)

    @property
    def best(self) -> Float[Array, "*batch agent"]:
        return jnp.where(self.present, masked(self.q, self.mask).max(-1), 0)

    @property
    def one_hot(self) -> Float[Array, "*batch agent action"]:
        return jax.nn.one_hot(self.action, self.q.shape[-1]) * self.present[..., None]

    def greedy(self) -> "Choice":
        return self._replace(action=jnp.argmax(masked(self.q, self.mask), -1))


class Mixer(Protocol):
    def __call__(self, team: list[Choice], state: State) -> Value: ...


class Sizes(NamedTuple):
    groups: tuple[GroupSpec, ...]
    state: int
    features: int
    """The width of the agents' trunks."""

    @property
    def agents(self) -> int:
        return sum(group.size for group in self.groups)


class MLP(eqx.Module):
    layers: list[Dense]

    def __init__(self, rng: np.random.Generator, *widths: int) -> None:
        # The scales are those of the published code. Biases of zero would leave QMIX on a saddle
        # wherever the state is zero, as a constant one is once normalised.
        self.layers = []
        for inputs, outputs in pairwise(widths):
            weight = dense(rng, inputs, outputs, math.sqrt(max(outputs / inputs, 1) / 3)).weight
            self.layers.append(Dense(weight, *arrays(rng.uniform(-1, 1, outputs) / inputs**0.5)))

    def __call__(self, x: Array) -> Array:
        for layer in self.layers[:-1]:
            x = jax.nn.relu(layer(x))
        return self.layers[-1](x)


def taken(team: list[Choice]) -> Float[Array, "*batch agent"]:
    return jnp.concatenate([choice.taken for choice in team], -1)


class VDN(eqx.Module):
    def __call__(self, team: list[Choice], state: State) -> Value:
        return taken(team).sum(-1, keepdims=True)


class QMIX(eqx.Module):
    """A small network with positive weights, which hypernetworks make from the state."""

    first: MLP
    first_bias: MLP
    second: MLP
    second_bias: MLP

    def __init__(
        self, rng: np.random.Generator, sizes: Sizes, width: int, hyper_width: int
    ) -> None:
        self.first = MLP(rng, sizes.state, hyper_width, sizes.agents * width)
        self.first_bias = MLP(rng, sizes.state, width)
        self.second = MLP(rng, sizes.state, hyper_width, width)
        self.second_bias = MLP(rng, sizes.state, width, 1)

    def __call__(self, team: list[Choice], state: State) -> Value:
        q = taken(team)
        weights = jnp.abs(self.first(state)).reshape(*q.shape, -1)
        hidden = jax.nn.elu(q[..., None, :] @ weights + self.first_bias(state))
        return (hidden @ jnp.abs(self.second(state)).mT + self.second_bias(state))[..., 0]


class QPLEX(eqx.Module):
    """Each agent's advantage, which is never positive, gets a positive weight of its own.

    That weight depends on the joint action, so the mix need not be monotonic in the agents' values.
    """

    scale: MLP
    shift: MLP
    head_weight: MLP
    agent_gate: MLP
    action_gate: MLP

    def __init__(
        self, rng: np.random.Generator, sizes: Sizes, hyper_width: int, heads: int, head_layers: int
    ) -> None:
        self.scale, self.shift = (MLP(rng, sizes.state, hyper_width, sizes.agents) for _ in "ab")
        # The heads share their hidden layers, where the published code gives each its own.
        hidden = [hyper_width] * (head_layers - 1)
        actions = sum(group.size * group.action.count for group in sizes.groups)
        self.head_weight = MLP(rng, sizes.state, *hidden, heads)
        self.agent_gate = MLP(rng, sizes.state, *hidden, heads * sizes.agents)
        self.action_gate = MLP(rng, sizes.state + actions, *hidden, heads * sizes.agents)

    def __call__(self, team: list[Choice], state: State) -> Value:
        q, best = taken(team), jnp.concatenate([choice.best for choice in team], -1)
        scale = jnp.abs(self.scale(state)[..., 0, :]) + 1e-10
        advantage = jax.lax.stop_gradient(scale * (q - best))
        joint = [choice.one_hot.reshape(*state.shape[:-1], -1) for choice in team]
        gates = jax.nn.sigmoid(self.agent_gate(state))
        gates *= jax.nn.sigmoid(self.action_gate(jnp.concatenate([state, *joint], -1)))
        heads = jnp.abs(self.head_weight(state)).swapaxes(-1, -2) + 1e-10
        weight = (heads * gates.reshape(*q.shape[:-1], -1, q.shape[-1])).sum(-2)
        each = scale * q + self.shift(state)[..., 0, :] + (weight - 1) * advantage
        return each.sum(-1, keepdims=True)


class QTRAN(eqx.Module):
    """QTRAN-base: a free joint value, to which constraints tie the sum of the agents' values."""

    encoders: list[MLP]
    joint: MLP
    offset: MLP

    def __init__(self, rng: np.random.Generator, sizes: Sizes, hyper_width: int) -> None:
        inputs = [sizes.features + group.action.count for group in sizes.groups]
        hidden = hyper_width, hyper_width
        self.encoders = [MLP(rng, width, max(inputs), max(inputs)) for width in inputs]
        self.joint = MLP(rng, sizes.state + max(inputs), *hidden, 1)
        self.offset = MLP(rng, sizes.state, *hidden, 1)

    def __call__(self, team: list[Choice], state: State) -> Value:
        codes = [
            encoder(jnp.concatenate([choice.features, choice.one_hot], -1))
            * choice.present[..., None]
            for encoder, choice in zip(self.encoders, team, strict=True)
        ]
        summed = jnp.concatenate(codes, -2).sum(-2, keepdims=True)
        return self.joint(jnp.concatenate([state, summed], -1))[..., 0]

    def violations(self, team: list[Choice], state: State, joint: Value) -> tuple[Value, Value]:
        """How far the sum misses the joint value when greedy, and falls short of it as played."""
        greedy, offset = [choice.greedy() for choice in team], self.offset(state)[..., 0]

        def gap(team: list[Choice], joint: Value) -> Value:
            return taken(team).sum(-1, keepdims=True) + offset - jax.lax.stop_gradient(joint)

        return gap(greedy, self(greedy, state)), jnp.minimum(gap(team, joint), 0)
