"""DDPG's action values. What they are shown is the whole difference between DDPG and MADDPG."""

import dataclasses
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.core.specs import GameSpec, GroupSpec
from sparring.nets.central import overview_sight
from sparring.nets.convolution import Input, Sight, flattened, joined
from sparring.nets.layers import Dense, dense
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Trunk


class Context(NamedTuple):
    """What a central critic sees beyond its own agent."""

    overview: Input
    """Every side's observations and the state, `[*batch, 1, ...]`."""
    actions: dict[str, Float[Array, "*batch agent action"]]
    """Of every group in the game, and zero for those who do not act."""


class Critic(eqx.Module):
    """Each agent's value of its own action, given its input and, if central, the context."""

    trunk: Trunk
    output: Dense
    context: Dense | None
    """The context's part of the first layer. With shared weights it runs once for all agents."""
    sight: Sight | None
    """For the context's pictures."""
    group: str = eqx.field(static=True)

    def __init__(
        self,
        rng: np.random.Generator,
        spec: GameSpec,
        group: GroupSpec,
        own: Senses,
        overview: Senses | None,
        net: NetSettings,
    ) -> None:
        sets, self.group = None if net.shared else group.size, group.name
        inputs = own.width + net.memory_width + group.action.count
        self.trunk = Trunk(rng, inputs, dataclasses.replace(net, memory="none"), sets, own.pictures)
        self.output = dense(rng, self.trunk.width, 1, 0.1, sets)
        self.context = self.sight = None
        if overview is not None:
            self.sight, width = overview_sight(rng, overview, net)
            actions = sum(one.size * one.action.count for one in spec.groups)
            self.context = dense(rng, actions + width, net.hidden[0], 0.5, sets)

    def __call__(
        self, x: Input, action: Float[Array, "*batch agent action"], context: Context | None
    ) -> Float[Array, "*batch agent"]:
        """Each agent's value if it alone takes `action` in place of its action in the context."""
        shift = None if context is None else self._shift(action, context)
        return self.output(self.trunk.embed(joined(x, action), shift))[..., 0]

    def _shift(self, action: Array, context: Context) -> Float[Array, "*batch agent width"]:
        assert self.context is not None
        weight, (agents, count) = self.context.weight, action.shape[-2:]
        names = sorted(context.actions, key=lambda name: (name != self.group, name))
        joint = [context.actions[name].reshape(*action.shape[:-2], 1, -1) for name in names]
        seen = jnp.concatenate([*joint, flattened(self.sight, context.overview)], -1)
        own = weight[..., : agents * count, :].reshape(*weight.shape[:-2], agents, count, -1)
        if weight.ndim == 3:
            seen = jnp.broadcast_to(seen, (*action.shape[:-1], seen.shape[-1]))
            own = own[np.arange(agents), np.arange(agents)]
        if action is context.actions[self.group]:
            return self.context(seen)
        # The layer is linear, so each agent's own change can be added to the one shared pass.
        change = action - context.actions[self.group]
        return self.context(seen) + jnp.sum(change[..., None] * own, -2)
