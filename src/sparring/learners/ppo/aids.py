"""What PPO can lean on besides rewards: the policy that it started from, and guessing secrets."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.core.data import Row, Tree
from sparring.core.errors import SparringError
from sparring.core.specs import GameSpec, SideSpec
from sparring.maths.distributions import Gaussian
from sparring.maths.moments import Moments
from sparring.maths.trees import take
from sparring.nets.actor import Actor, Memory
from sparring.nets.memory import Clock


class Anchor(NamedTuple):
    """A frozen actor that watches the learner's episodes, with a memory of its own."""

    actor: Actor
    memory: Memory

    def watch(self, rows: Row, group: str) -> "tuple[Anchor, Tree]":
        """The anchor on reaching a chunk's last row, and its distribution on each row before."""
        view = rows.views[group]
        found, _, features = self.actor.unroll(self.memory, view.obs, Clock(rows.first, view.acts))
        advice = self.actor.head(features, view.mask)
        if isinstance(advice, Gaussian):
            advice = Gaussian(*jnp.broadcast_arrays(*advice))
        return Anchor(self.actor, take(found, -1)), take(advice, np.s_[:-1])


def secret_places(spec: GameSpec, side: SideSpec) -> np.ndarray:
    """The elements of the state that a side guesses: what the others hide, or else all of it."""
    if spec.state is None:
        raise SparringError(f"algo.modelling guesses the game's state, and {spec.name} has none.")
    hidden = [place for other in spec.sides if other != side for place in other.secrets]
    return np.array(hidden or range(np.prod(spec.state.shape)))


def secrets(rows: Row, places: np.ndarray) -> Float[Array, "time copy 1 secret"]:
    """Standardised over the chunk, so that a loss of 1 is that of guessing their mean."""
    values = jnp.asarray(rows.state, jnp.float32).reshape(*rows.end.shape, 1, -1)[..., places]
    moments = Moments.blank(len(places)).add(values, rows.end[..., None] == 0)
    return jnp.clip(moments.standardise(values), -10, 10)[:-1]
