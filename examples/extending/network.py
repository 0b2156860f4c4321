"""A network of your own: PPO with gated layers, and a setting for them.

sparring train gym:CartPole-v1 --algo examples/extending/network.py:GATED --set net.gain=1.5
"""

from dataclasses import dataclass

import equinox as eqx
import jax

from sparring.learners import variant
from sparring.nets.layers import Dense, dense
from sparring.nets.settings import NetSettings


class Gated(eqx.Module):
    value: Dense
    gate: Dense

    def __call__(self, x):
        return self.value(x) * jax.nn.sigmoid(self.gate(x))


@dataclass(frozen=True)
class GatedNet(NetSettings):
    gain: float = 2.0

    def layer(self, rng, inputs, outputs, sets):
        return Gated(*(dense(rng, inputs, outputs, self.gain, sets) for _ in range(2)))


GATED = variant("ppo", net=GatedNet)
