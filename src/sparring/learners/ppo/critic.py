"""PPO's value function. What it is shown is the whole difference between IPPO and MAPPO."""

import dataclasses
from typing import Self

import equinox as eqx
import numpy as np
from jaxtyping import Array, Float

from sparring.core.data import Tree
from sparring.maths.moments import Moments
from sparring.nets.layers import Dense, dense
from sparring.nets.memory import Clock
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings
from sparring.nets.trunk import Hidden, Trunk


class Critic(eqx.Module):
    """A local critic runs once for each agent. A central one runs once, with an output for each."""

    trunk: Trunk | None
    """None where the critic reads the actor's features."""
    output: Dense

    def unroll(
        self, hidden: Hidden, x: Tree, clock: Clock
    ) -> tuple[Hidden, Float[Array, "time copy agent"]]:
        if self.trunk is not None:
            hidden, x = self.trunk.unroll(hidden, x, clock)
        return hidden, self.output(x).reshape(*x.shape[:2], -1)

    def rescale(self, old: Moments, new: Moments) -> Self:
        """The critic that predicts the same values when returns are normalised anew (PopArt)."""
        weight = self.output.weight * (old.deviation / new.deviation)
        output = Dense(weight, new.standardise(old.restore(self.output.bias)))
        return dataclasses.replace(self, output=output)


def new_critic(
    rng: np.random.Generator, senses: Senses, outputs: int, net: NetSettings, sets: int | None
) -> Critic:
    trunk = Trunk(rng, senses.width, net, sets, senses.pictures)
    return Critic(trunk, dense(rng, trunk.width, outputs, 1.0, sets))
