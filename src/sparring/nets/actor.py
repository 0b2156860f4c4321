"""The stochastic policy that PPO trains."""

import math
from typing import ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from sparring.core.actions import Action, Compound, Continuous
from sparring.core.data import Tree, View
from sparring.core.specs import GroupSpec
from sparring.maths.distributions import Categorical, Distribution, Gaussian, Product, masked
from sparring.maths.trees import replaced
from sparring.nets.convolution import Input
from sparring.nets.layers import Dense, arrays, dense
from sparring.nets.memory import Clock, unroll
from sparring.nets.senses import Frames, Senses
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Hidden, Trunk


class Memory(NamedTuple):
    frames: Frames | None
    hidden: Hidden


class Head(eqx.Module):
    """Logits of the legal actions, a Gaussian whose deviation ignores the input, or both."""

    output: Dense
    log_deviation: Float[Array, "*agent action"] | None
    counts: tuple[int, ...] = eqx.field(static=True, default=())
    """The options of each choice in a compound action."""

    @staticmethod
    def of(output: Dense, action: Action, deviation: float) -> "Head":
        choices, box = (
            (action.choices, action.box) if isinstance(action, Compound) else ((), action)
        )
        log_deviation = None
        if isinstance(box, Continuous):
            shape = (*output.bias.shape[:-1], box.count)
            (log_deviation,) = arrays(np.full(shape, math.log(deviation)))
        return Head(output, log_deviation, tuple(choice.count for choice in choices))

    def __call__(self, features: Array, mask: Array | None) -> Distribution:
        if self.counts:
            return Product.of(self.output(features), mask, self.counts, self.log_deviation)
        if self.log_deviation is None:
            return Categorical(masked(self.output(features), mask))
        return Gaussian(self.output(features), self.log_deviation)

    def softened(self, temperature: float) -> "Head":
        """A head with the same likeliest action, whose samples stray further from it."""
        if self.log_deviation is None:
            return jax.tree.map(lambda leaf: leaf / temperature, self)
        logit = np.arange(self.output.bias.shape[-1]) < sum(self.counts)
        output = jax.tree.map(lambda leaf: leaf / np.where(logit, temperature, 1), self.output)
        return Head(output, self.log_deviation + math.log(temperature), self.counts)


class Actor(eqx.Module):
    omniscient: ClassVar[bool] = False
    senses: Senses
    trunk: Trunk
    head: Head
    noise: Float[Array, ""]
    """1 to sample and 0 to be greedy. As an array, both share one compiled program."""

    def __init__(
        self, rng: np.random.Generator, group: GroupSpec, net: NetSettings, deviation: float = 1.0
    ) -> None:
        sets = None if net.shared else group.size
        self.senses = Senses(group.observation, group.size, net)
        self.trunk = Trunk(rng, self.senses.width, net, sets, self.senses.pictures)
        output = dense(rng, self.trunk.width, group.action.count, 0.01, sets)
        self.head, (self.noise,) = Head.of(output, group.action, deviation), arrays(np.ones(()))

    def memory(self, copies: int) -> Memory:
        return Memory(self.senses.memory(copies), self.trunk.memory(copies, self.senses.agents))

    def think(self, memory: Memory, view: View) -> tuple[Memory, Distribution]:
        frames, x = self.senses(memory.frames, view.obs, view.acts)
        hidden, features = self.trunk(memory.hidden, x, view.acts)
        return Memory(frames, hidden), self.head(features, view.mask)

    def __call__(self, memory: Memory, view: View, key: PRNGKeyArray) -> tuple[Array, Memory, Tree]:
        memory, distribution = self.think(memory, view)
        action = distribution.sample(key, self.noise)
        return action, memory, {"log_probability": distribution.log_probability(action)}

    def unroll(self, memory: Memory, obs: Tree, clock: Clock) -> tuple[Memory, Input, Array]:
        """Along a sequence: the memory that each row finds, the trunk's input, and its features."""
        frames, x = unroll(self.senses, memory.frames, obs, clock)
        hidden, features = self.trunk.unroll(memory.hidden, x, clock)
        return Memory(frames, hidden), x, features

    def retrace(self, memory: Memory, view: View, action: Array) -> tuple[Memory, Tree]:
        """The memory and the extras that choosing `action` would have given."""
        memory, distribution = self.think(memory, view)
        return memory, {"log_probability": distribution.log_probability(action)}

    def greedy(self) -> Self:
        return replaced(self, noise=arrays(np.zeros(()))[0])
