"""From a raw observation to a network's input: flatten, stack frames, normalise, add the id."""

from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.core.data import Tree
from sparring.core.spaces import Field
from sparring.maths.moments import Moments
from sparring.maths.trees import replaced, select
from sparring.nets.settings import NetSettings

CLIP = 10.0
"""Normalised inputs are kept within this many deviations."""


class Frames(NamedTuple):
    """Earlier observations, oldest first. They are raw, so the normaliser may change under them."""

    past: Float[Array, "copy agent frame feature"]
    filled: Bool[Array, "copy agent"]


class Senses(eqx.Module):
    moments: Moments | None
    fields: tuple[Field, ...] = eqx.field(static=True)
    agents: int = eqx.field(static=True)
    frames: int = eqx.field(static=True)
    agent_id: bool = eqx.field(static=True)

    def __init__(self, fields: tuple[Field, ...], agents: int, net: NetSettings) -> None:
        self.fields, self.agents, self.frames = fields, agents, net.frames
        self.agent_id = net.agent_id and net.shared and agents > 1
        self.moments = Moments.blank(self._frame_width) if net.normalise else None

    @property
    def width(self) -> int:
        return self.frames * self._frame_width + self.agent_id * self.agents

    @property
    def _frame_width(self) -> int:
        return sum(field.width for field in self.fields)

    def memory(self, copies: int) -> Frames | None:
        if self.frames == 1:
            return None
        shape = (copies, self.agents, self.frames - 1, self._frame_width)
        return jax.device_put(
            Frames._make([np.zeros(shape, np.float32), np.zeros(shape[:2], bool)])
        )

    def __call__(
        self, memory: Frames | None, obs: Tree, acts: Bool[Array, "*batch agent"]
    ) -> tuple[Frames | None, Float[Array, "*batch agent input"]]:
        stack = self._flatten(obs, acts.shape)[..., None, :]
        if memory is not None:
            # An agent's first observation stands in for the frames before it.
            past = select(memory.filled, memory.past, jnp.broadcast_to(stack, memory.past.shape))
            stack = jnp.concatenate([past, stack], -2)
            memory = select(acts, Frames(stack[..., 1:, :], acts), memory)
        x = self._normalise(stack).reshape(*acts.shape, -1)
        if self.agent_id:
            ids = jnp.broadcast_to(
                np.eye(self.agents, dtype=np.float32), (*acts.shape, self.agents)
            )
            x = jnp.concatenate([x, ids], -1)
        return memory, x

    def adapt(self, obs: Tree, counts: Bool[Array, "*batch agent"]) -> Self:
        """The same senses, with the normaliser told of the observations that count."""
        if self.moments is None:
            return self
        moments = self.moments.add(self._flatten(obs, counts.shape), counts)
        return replaced(self, moments=moments)

    def _flatten(self, obs: Tree, batch: tuple[int, ...]) -> Float[Array, "*batch feature"]:
        parts = []
        for field in self.fields:
            values = obs[field.name].reshape(*batch, -1)
            if field.categories:
                element = np.repeat(np.arange(len(field.categories)), field.categories)
                spans = zip(field.start, field.categories, strict=True)
                labels = np.concatenate([start + np.arange(count) for start, count in spans])
                values = values[..., element] == labels
            parts.append(values.astype(jnp.float32))
        return jnp.concatenate(parts, -1)

    def _normalise(self, x: Array) -> Array:
        if self.moments is None:
            return x
        # One-hot labels stay as they are: a rare label would be blown up to the clip.
        widths = [field.width for field in self.fields]
        label = np.repeat([bool(field.categories) for field in self.fields], widths)
        standard = jnp.clip(self.moments.standardise(x), -CLIP, CLIP)
        return jnp.where(label, x, standard) if label.any() else standard
