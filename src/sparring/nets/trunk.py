"""The body of a network: convolutions if it sees pictures, an MLP, then a GRU if it has memory."""

from collections.abc import Callable
from itertools import pairwise

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.maths.trees import select
from sparring.nets.convolution import Input, Shape, Sight, flattened
from sparring.nets.layers import GRU, dense, layer_norm
from sparring.nets.memory import Clock, unroll
from sparring.nets.settings import NetSettings

Hidden = Float[Array, "copy agent width"] | None


class Trunk(eqx.Module):
    sight: Sight | None
    layers: list[Callable[[Array], Array]]
    gru: GRU | None
    net: NetSettings = eqx.field(static=True)

    def __init__(
        self,
        rng: np.random.Generator,
        inputs: int,
        net: NetSettings,
        sets: int | None,
        pictures: tuple[Shape, ...] = (),
    ) -> None:
        self.net = net
        self.sight = Sight(rng, pictures, net, sets) if pictures else None
        sizes = pairwise((inputs + (self.sight.width if self.sight else 0), *net.hidden))
        self.layers = [net.layer(rng, fan_in, fan_out, sets) for fan_in, fan_out in sizes]
        self.gru = None
        if width := net.memory_width:
            self.gru = GRU(
                *(dense(rng, size, 3 * width, 1, sets) for size in (net.hidden[-1], width))
            )

    @property
    def width(self) -> int:
        return self.net.width

    def memory(self, copies: int, agents: int) -> Hidden:
        if self.gru is None:
            return None
        return jax.device_put(np.zeros((copies, agents, self.width), np.float32))

    def __call__(
        self, hidden: Hidden, x: Input, acts: Bool[Array, "copy agent"]
    ) -> tuple[Hidden, Float[Array, "copy agent width"]]:
        return self._recur(hidden, self.embed(x), acts)

    def unroll(
        self, hidden: Hidden, x: Input, clock: Clock
    ) -> tuple[Hidden, Float[Array, "time copy agent width"]]:
        """The hidden state that each row finds, and its features."""
        return unroll(self._recur, hidden, self.embed(x), clock)

    def embed(self, inputs: Input, shift: Array | None = None) -> Array:
        """Everything before the memory. `shift` is added to the first layer."""
        x = flattened(self.sight, inputs)
        for depth, layer in enumerate(self.layers):
            x = layer(x) if depth or shift is None else layer(x) + shift
            x = layer_norm(x) if self.net.layer_norm else x
            x = jnp.tanh(x) if self.net.activation == "tanh" else jax.nn.relu(x)
        return x if self.gru is None else self.gru.project(x)

    def _recur(self, hidden: Hidden, x: Array, acts: Array) -> tuple[Hidden, Array]:
        if self.gru is None or hidden is None:
            return None, x
        features = self.gru(hidden, x)
        return select(acts, features, hidden), features
