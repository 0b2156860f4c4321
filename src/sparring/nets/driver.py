"""The deterministic policy that DDPG trains, with the noise by which it explores."""

from typing import ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from sparring.core.actions import Discrete
from sparring.core.data import Tree, View
from sparring.core.specs import GroupSpec
from sparring.maths.distributions import masked
from sparring.maths.trees import replaced
from sparring.nets.actor import Memory
from sparring.nets.layers import Dense, arrays, dense
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Trunk


class DriverNet(eqx.Module):
    trunk: Trunk
    output: Dense
    """Gives logits, or continuous actions before their tanh."""


class Driver(eqx.Module):
    omniscient: ClassVar[bool] = False
    senses: Senses
    net: DriverNet
    noise: Float[Array, "3"]
    """Each agent's chance of a uniform action; the deviation of its other ones, and their clip."""
    discrete: bool = eqx.field(static=True)

    def __init__(self, rng: np.random.Generator, group: GroupSpec, net: NetSettings) -> None:
        sets = None if net.shared else group.size
        self.senses = Senses(group.observation, group.size, net)
        trunk = Trunk(rng, self.senses.width, net, sets, self.senses.pictures)
        self.net = DriverNet(trunk, dense(rng, trunk.width, group.action.count, 0.01, sets))
        (self.noise,), self.discrete = arrays(np.zeros(3)), isinstance(group.action, Discrete)

    def memory(self, copies: int) -> Memory:
        return Memory(self.senses.memory(copies), self.net.trunk.memory(copies, self.senses.agents))

    def __call__(self, memory: Memory, view: View, key: PRNGKeyArray) -> tuple[Array, Memory, Tree]:
        frames, x = self.senses(memory.frames, view.obs, view.acts)
        hidden, features = self.net.trunk(memory.hidden, x, view.acts)
        action = self.choose(self.net.output(features), view.mask, key)
        return action, Memory(frames, hidden), {"memory": memory._replace(frames=None)}

    def choose(self, output: Array, mask: Array | None, key: PRNGKeyArray) -> Array:
        """With any deviation above zero, a discrete action is drawn from the softmax."""
        chance, deviation, clip = self.noise
        # One draw serves for both: a coin for each agent, and a lot for each of its outputs.
        shape = (*output.shape[:-1], output.shape[-1] + 1)
        draws = jax.random.uniform(key, shape, minval=1e-7, maxval=1 - 1e-7)
        uniform, lots = draws[..., :1] < chance, draws[..., 1:]
        if self.discrete:
            scores = jnp.where(uniform, lots, output - (deviation > 0) * jnp.log(-jnp.log(lots)))
            return jnp.argmax(masked(scores, mask), -1)
        jitter = jnp.clip(deviation * jax.scipy.special.ndtri(lots), -clip, clip)
        return jnp.where(uniform, 2 * lots - 1, jnp.clip(jnp.tanh(output) + jitter, -1, 1))

    def exploring(self, noise: Tree) -> Self:
        return replaced(self, noise=noise)

    def greedy(self) -> Self:
        return self.exploring(arrays(np.zeros(3))[0])
