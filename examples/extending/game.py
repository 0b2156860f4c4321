"""A compiled game of your own: walk along a corridor to a coin.

sparring train examples/extending/game.py:Corridor --steps 3e4
"""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec

LIMIT = 12


class World(NamedTuple):
    place: jax.Array
    coin: jax.Array
    time: jax.Array


class Corridor(eqx.Module):
    cells: int = eqx.field(static=True, default=9)

    @property
    def spec(self):
        walker = GroupSpec("walker", ("walker_0",), (Field((1,)),), Discrete(2))
        return GameSpec(
            name="corridor",
            version=1,
            sides=(SideSpec("walker", (walker,), terms=("coin", "step"), score="found"),),
            weights=(("coin", 1.0), ("step", -0.05)),
            ends=("found", "timeout"),
            cuts=("timeout",),
            facts=("found",),
            limit=LIMIT,
        )

    def reset(self, key):
        place, coin = jax.random.choice(key, self.cells, (2,), replace=False)
        return World(place, coin, jnp.int32(0))

    def step(self, world, actions, key):
        place = jnp.clip(world.place + 2 * actions["walker"][0] - 1, 0, self.cells - 1)
        found, time = place == world.coin, world.time + 1
        end = jnp.select([found, time >= LIMIT], [1, 2])  # Places in `ends`, counted from 1.
        outcome = Outcome({"walker": {"coin": found, "step": 1.0}}, end, {"found": found})
        return World(place, world.coin, time), outcome

    def observe(self, world):
        offset = jnp.float32(world.coin - world.place).reshape(1, 1)  # [agent, feature]
        here = jnp.ones(1, bool)
        return {"walker": View({"observation": offset}, mask=None, alive=here, acts=here)}, None

    def scripts(self, group):
        return {}
