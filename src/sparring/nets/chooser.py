"""The policy that Q learning trains: a value for each action, and a way to explore."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray

from sparring.core.data import Tree, View
from sparring.core.specs import GroupSpec
from sparring.maths.distributions import masked
from sparring.maths.trees import replaced
from sparring.nets.actor import Actor
from sparring.nets.convolution import Input, joined
from sparring.nets.layers import Dense, arrays, dense
from sparring.nets.senses import Frames, Senses
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Hidden, Trunk


@dataclass(frozen=True)
class QNetSettings(NetSettings):
    dueling: bool = False
    last_action: bool = False


class Recall(NamedTuple):
    frames: Frames | None
    action: Int[Array, "copy agent"] | None
    """One more than the last action, so that zero means none yet."""
    hidden: Hidden


class QNet(eqx.Module):
    trunk: Trunk
    output: Dense
    baseline: Dense | None
    """The state's value, in a dueling head."""

    def head(self, features: Array) -> Float[Array, "*batch agent action"]:
        q = self.output(features)
        if self.baseline is None:
            return q
        return self.baseline(features) + q - q.mean(-1, keepdims=True)


class Chooser(eqx.Module):
    omniscient: ClassVar[bool] = False
    senses: Senses
    net: QNet
    noise: Float[Array, "2"]
    """Each agent's chance of a random legal action, and the temperature of its other choices."""
    last_action: bool = eqx.field(static=True)

    def __init__(self, rng: np.random.Generator, group: GroupSpec, net: QNetSettings) -> None:
        sets, count = None if net.shared else group.size, group.action.count
        self.senses, self.last_action = Senses(group.observation, group.size, net), net.last_action
        inputs = self.senses.width + net.last_action * count
        trunk = Trunk(rng, inputs, net, sets, self.senses.pictures)
        baseline = dense(rng, trunk.width, 1, 0.1, sets) if net.dueling else None
        self.net = QNet(trunk, dense(rng, trunk.width, count, 0.1, sets), baseline)
        (self.noise,) = arrays(np.zeros(2))

    def memory(self, copies: int) -> Recall:
        agents = self.senses.agents
        action = jax.device_put(np.zeros((copies, agents), np.int32)) if self.last_action else None
        return Recall(self.senses.memory(copies), action, self.net.trunk.memory(copies, agents))

    def inputs(self, memory: Recall, view: View) -> tuple[Frames | None, Input]:
        frames, x = self.senses(memory.frames, view.obs, view.acts)
        if memory.action is not None:
            count = self.net.output.bias.shape[-1]
            x = joined(x, jax.nn.one_hot(memory.action - 1, count))
        return frames, x

    def think(self, memory: Recall, view: View) -> tuple[Recall, Array]:
        """The memory with everything but the action taken in, and the trunk's features."""
        frames, x = self.inputs(memory, view)
        hidden, features = self.net.trunk(memory.hidden, x, view.acts)
        return Recall(frames, memory.action, hidden), features

    def note(self, memory: Recall, action: Array, acts: Array) -> Recall:
        if memory.action is None:
            return memory
        return memory._replace(action=jnp.where(acts, action + 1, memory.action))

    def __call__(self, memory: Recall, view: View, key: PRNGKeyArray) -> tuple[Array, Recall, Tree]:
        memory, features = self.think(memory, view)
        q, (epsilon, temperature) = self.net.head(features), self.noise
        # One draw serves for both: a coin for each agent, and a lot for each action.
        draws = jax.random.uniform(key, (*view.acts.shape, q.shape[-1] + 1), minval=1e-30)
        coin, lots = draws[..., :1], draws[..., 1:]
        scores = jnp.where(coin < epsilon, lots, q - temperature * jnp.log(-jnp.log(lots)))
        action = jnp.argmax(masked(scores, view.mask), -1)
        memory = self.note(memory, action, view.acts)
        return action, memory, {"memory": memory._replace(frames=None)}

    def retrace(self, memory: Recall, view: View, action: Array) -> tuple[Recall, Tree]:
        """The memory and the extras that choosing `action` would have given."""
        memory = self.note(self.think(memory, view)[0], action, view.acts)
        return memory, {"memory": memory._replace(frames=None)}

    def taught_by(self, parent: "Chooser | Actor") -> Self:
        """With a parent's encoder, and its head too if that gives values and not logits."""
        net = parent.net if isinstance(parent, Chooser) else self.net
        if isinstance(parent, Actor):
            trunk = jax.tree.unflatten(jax.tree.structure(net.trunk), jax.tree.leaves(parent.trunk))
            net = replaced(net, trunk=trunk)
        return replaced(self, senses=parent.senses, net=net)

    def exploring(self, noise: Tree) -> Self:
        return replaced(self, noise=noise)

    def greedy(self) -> Self:
        return self.exploring(arrays(np.zeros(2))[0])
