"""From a raw observation to a network's input: flatten, stack frames, normalise, add the id.

Pictures are stacked as more channels. Unless normalised, bytes stay bytes until a trunk reads them.
"""

import dataclasses
from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Shaped

from sparring.core.data import Tree
from sparring.core.spaces import Field
from sparring.maths.moments import Moments
from sparring.maths.trees import replaced, select
from sparring.nets.convolution import Input, Scene, Shape, brightness
from sparring.nets.layout import Layout
from sparring.nets.settings import NetSettings

CLIP = 10.0
"""Normalised inputs are kept within this many deviations."""
FAINTEST = 0.01
"""The least deviation that a picture is divided by, so that a still scene is not blown up."""


class Frames(NamedTuple):
    """Earlier observations, oldest first. They are raw, so the normaliser may change under them."""

    past: Float[Array, "copy agent frame feature"]
    filled: Bool[Array, "copy agent"]
    pictures: tuple[Shaped[Array, "copy agent frame ..."], ...] = ()


class Senses(eqx.Module):
    moments: Moments | None
    backgrounds: tuple[Moments | None, ...]
    """Of each picture's pixels, if pictures are normalised."""
    fields: tuple[Field, ...] = eqx.field(static=True)
    agents: int = eqx.field(static=True)
    frames: int = eqx.field(static=True)
    agent_id: bool = eqx.field(static=True)

    def __init__(self, fields: tuple[Field, ...], agents: int, net: NetSettings) -> None:
        self.fields = tuple(map(_as_picture, fields)) if net.entities else fields
        self.agents, self.frames = agents, net.frames
        self.agent_id = net.agent_id and net.shared and agents > 1
        normalise = net.normalise and self._frame_width
        self.moments = Moments.blank(self._frame_width) if normalise else None
        self.backgrounds = tuple(
            Moments.blank(*field.shape) if net.normalise_pictures and not field.entities else None
            for field in self._images
        )

    @property
    def width(self) -> int:
        """The size of the input's flat part."""
        return self.frames * self._frame_width + self.agent_id * self.agents

    @property
    def pictures(self) -> tuple[Shape, ...]:
        """The shapes of the input's pictures."""
        return tuple(Layout.of(field).stacked(self.frames) for field in self._images)

    @property
    def _images(self) -> list[Field]:
        return [field for field in self.fields if field.image]

    @property
    def _flat(self) -> list[Field]:
        return [field for field in self.fields if not field.image]

    @property
    def _frame_width(self) -> int:
        return sum(field.width for field in self._flat)

    def memory(self, copies: int) -> Frames | None:
        if self.frames == 1:
            return None
        lead = (copies, self.agents, self.frames - 1)
        past = np.zeros((*lead, self._frame_width), np.float32)
        pictures = tuple(np.zeros(lead + field.shape, field.dtype) for field in self._images)
        return jax.device_put(Frames._make([past, np.zeros(lead[:2], bool), pictures]))

    def recall(self, earlier: Tree, batch: tuple[int, ...]) -> Frames | None:
        """The memory that holds these observations, `[*batch, frame, ...]` and oldest first."""
        if self.frames == 1:
            return None
        past = self._flatten(earlier, (*batch, self.frames - 1))
        pictures = tuple(earlier[field.name] for field in self._images)
        return Frames(past, jnp.ones(batch, bool), pictures)

    def __call__(
        self, memory: Frames | None, obs: Tree, acts: Bool[Array, "*batch agent"]
    ) -> tuple[Frames | None, Input]:
        stacks = [self._flatten(obs, acts.shape)[..., None, :]]
        stacks += [obs[field.name].reshape(*acts.shape, 1, *field.shape) for field in self._images]
        if memory is not None:
            # An agent's first observation stands in for the frames before it.
            for at, past in enumerate((memory.past, *memory.pictures)):
                past = select(memory.filled, past, jnp.broadcast_to(stacks[at], past.shape))
                stacks[at] = jnp.concatenate([past, stacks[at]], acts.ndim)
            kept = [jax.lax.slice_in_dim(stack, 1, None, axis=acts.ndim) for stack in stacks]
            memory = select(acts, Frames(kept[0], acts, tuple(kept[1:])), memory)
        x = self._normalise(stacks[0]).reshape(*acts.shape, self.frames * self._frame_width)
        if self.agent_id:
            ids = jnp.broadcast_to(
                np.eye(self.agents, dtype=np.float32), (*acts.shape, self.agents)
            )
            x = jnp.concatenate([x, ids], -1)
        pictures = tuple(
            Layout.of(field).arrange(self._develop(at, stacks[at + 1]), acts.shape)
            for at, field in enumerate(self._images)
        )
        return memory, Scene(x if self.width else None, pictures) if pictures else x

    def adapt(self, obs: Tree, counts: Bool[Array, "*batch agent"]) -> Self:
        """The same senses, with the normaliser told of the observations that count."""
        senses = self
        if self.moments is not None:
            moments = self.moments.add(self._flatten(obs, counts.shape), counts)
            senses = replaced(senses, moments=moments)
        if any(self.backgrounds):
            backgrounds = tuple(
                background and background.add(brightness(_scaled(field, obs[field.name])), counts)
                for field, background in zip(self._images, self.backgrounds, strict=True)
            )
            senses = replaced(senses, backgrounds=backgrounds)
        return senses

    def _develop(self, at: int, pixels: Array) -> Array:
        """All pixels share a deviation, or those that seldom change would drown the others."""
        pixels = _scaled(self._images[at], pixels)
        if (background := self.backgrounds[at]) is None:
            return pixels
        gain = jax.lax.rsqrt(background.variance.mean() + FAINTEST**2)
        return jnp.clip((brightness(pixels) - background.mean) * gain, -CLIP, CLIP)

    def _flatten(self, obs: Tree, batch: tuple[int, ...]) -> Float[Array, "*batch feature"]:
        parts = []
        for field in self._flat:
            values = obs[field.name].reshape(*batch, -1)
            if field.categories:
                element = np.repeat(np.arange(len(field.categories)), field.categories)
                spans = zip(field.start, field.categories, strict=True)
                labels = np.concatenate([start + np.arange(count) for start, count in spans])
                values = values[..., element] == labels
            parts.append(values.astype(jnp.float32))
        return jnp.concatenate(parts, -1) if parts else jnp.zeros((*batch, 0))

    def _normalise(self, x: Array) -> Array:
        if self.moments is None:
            return x
        # One-hot labels stay as they are: a rare label would be blown up to the clip.
        widths = [field.width for field in self._flat]
        label = np.repeat([bool(field.categories) for field in self._flat], widths)
        standard = jnp.clip(self.moments.standardise(x), -CLIP, CLIP)
        return jnp.where(label, x, standard) if label.any() else standard


def _as_picture(field: Field) -> Field:
    """One layer for every entity is a 1 by 1 convolution, down a picture that is one pixel wide."""
    if not field.entities:
        return field
    return dataclasses.replace(field, shape=(*field.shape[:-1], 1, field.shape[-1]), image=True)


def _scaled(field: Field, pixels: Array) -> Array:
    return pixels if field.scale == 1 else pixels * field.scale
