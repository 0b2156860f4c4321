"""A mixer of your own: a sum in which the state gives each agent a positive weight.

sparring train matrix/two-step --algo examples/extending/mixer.py:WEIGHTED
"""

from dataclasses import dataclass
from typing import ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp

from sparring.learners import variant
from sparring.learners.q.settings import QSettings
from sparring.learners.traced import trace_floats
from sparring.nets.mixers import MLP


class WeightedSum(eqx.Module):
    weigh: MLP

    def __call__(self, team, state):
        values = jnp.concatenate([group.taken for group in team], -1)
        weights = jax.nn.softplus(self.weigh(state))[..., 0, :]
        return (weights * values).sum(-1, keepdims=True)


@trace_floats
@dataclass(frozen=True)
class WeightedSettings(QSettings):
    reads_state: ClassVar[bool] = True
    hyper_width: int = 32

    def mixer(self, rng, sizes):
        return WeightedSum(MLP(rng, sizes.state, self.hyper_width, sizes.agents))


WEIGHTED = variant("vdn", settings=WeightedSettings)
