"""Convolutions as matrix products, and the encoder that they make for pictures.

On a CPU, the gradient of `lax.conv` is many times slower inside a loop, where all of ours run.
"""

import math
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Shaped

from sparring.core.errors import SparringError
from sparring.nets.layers import dense
from sparring.nets.settings import NetSettings

Shape = tuple[int, int, int]
"""A picture's height, width and channels."""

MAX_FEATURES = 10**6
BLOCK = 2**18
"""Pixel values encoded at a time. Their patches stay in the cache, however large the batch."""


class Scene(NamedTuple):
    """A network's input where there are pictures. Those may still be bytes."""

    flat: Float[Array, "*batch agent input"] | None
    pictures: tuple[Shaped[Array, "*batch agent height width channel"], ...]


Input = Float[Array, "*batch agent input"] | Scene


def joined(x: Input, more: Float[Array, "*batch agent more"]) -> Any:
    """The input with more numbers after its flat part."""
    if isinstance(x, Scene):
        return x._replace(flat=more if x.flat is None else joined(x.flat, more))
    return jnp.concatenate([x, more], -1)


class Convolution(eqx.Module):
    """Zeros are added below and to the right, just enough for every pixel to be seen."""

    kernel: Float[Array, "*agent size size channel filter"]
    bias: Float[Array, "*agent filter"]
    stride: int = eqx.field(static=True)

    def __call__(self, x: Shaped[Array, "count height width channel"]) -> Array:
        """For one set of weights. Bytes are read as 0 to 1."""
        size, filters = self.kernel.shape[0], len(self.bias)
        places = [_places(side, size, self.stride) for side in x.shape[1:3]]
        reach = [(count - 1) * self.stride + size for count in places]
        x = jnp.pad(x, [(0, 0), (0, reach[0] - x.shape[1]), (0, reach[1] - x.shape[2]), (0, 0)])
        # With squares of pixels folded into the channels, a patch is a few long slices.
        square = math.gcd(size, self.stride)
        x, span, step = _fold(x, square), size // square, self.stride // square
        down, across = ((count - 1) * step + 1 for count in places)
        patches = jnp.concatenate(
            [x[:, i : i + down : step, j : j + across : step] for i, j in np.ndindex(span, span)],
            -1,
        )
        weight = _fold(jnp.moveaxis(self.kernel, -1, 0), square).reshape(filters, -1).T
        flat = brightness(patches).reshape(-1, len(weight)) @ weight + self.bias
        return flat.reshape(len(x), *places, filters)


class Sight(eqx.Module):
    """Makes a scene flat: each picture goes through ReLU convolutions of its own."""

    stacks: list[list[Convolution]]
    width: int = eqx.field(static=True)
    """The number of features that the pictures add."""

    def __init__(
        self,
        rng: np.random.Generator,
        pictures: tuple[Shape, ...],
        net: NetSettings,
        sets: int | None,
    ) -> None:
        self.stacks, self.width = [], 0
        for height, width, channels in pictures:
            stack = []
            for filters, size, stride in net.convolutions_for(height, width):
                layer = dense(rng, size * size * channels, filters, math.sqrt(2), sets)
                shape = (*layer.bias.shape[:-1], size, size, channels, filters)
                kernel = jax.device_put(np.reshape(np.asarray(layer.weight), shape))
                stack.append(Convolution(kernel, layer.bias, stride))
                height, width = _places(height, size, stride), _places(width, size, stride)
                channels = filters
            self.stacks.append(stack)
            self.width += height * width * channels
        if self.width > MAX_FEATURES:
            raise SparringError(
                f"The pictures would give {self.width:,} features, and the limit is "
                f"{MAX_FEATURES:,}. Give net.convolutions longer strides or fewer filters."
            )

    def __call__(self, scene: Scene) -> Float[Array, "*batch agent feature"]:
        features = []
        for stack, picture in zip(self.stacks, scene.pictures, strict=True):
            if stack and stack[0].bias.ndim == 2:
                each = jax.vmap(_encode, (0, 1), 1)(stack, picture.reshape(-1, *picture.shape[-4:]))
            else:
                each = _encode(stack, picture.reshape(-1, *picture.shape[-3:]))
            features.append(each.reshape(*picture.shape[:-3], -1))
        return jnp.concatenate(features if scene.flat is None else [*features, scene.flat], -1)


def flattened(sight: Sight | None, x: Input | None) -> Any:
    """Any input as one vector. There is a `sight` exactly where the input is a scene."""
    if not isinstance(x, Scene):
        return x
    assert sight is not None, "A network that is shown pictures must be built with their shapes."
    return sight(x)


def _encode(stack: list[Convolution], pictures: Array) -> Float[Array, "count feature"]:
    def block(x: Array) -> Array:
        for layer in stack:
            x = jax.nn.relu(layer(x))
        return brightness(x).reshape(len(x), -1)

    count = len(pictures)
    blocks = min(math.ceil(pictures.size / BLOCK), count)
    if blocks == 1:
        return block(pictures)
    size = math.ceil(count / blocks)
    padded = jnp.pad(pictures, [(0, blocks * size - count), (0, 0), (0, 0), (0, 0)])
    # Patches are many times the size of the products, so the gradient cuts them again.
    frugal = jax.checkpoint(block, policy=jax.checkpoint_policies.dots_saveable, prevent_cse=False)
    features = jax.lax.map(frugal, padded.reshape(blocks, size, *pictures.shape[1:]))
    return features.reshape(blocks * size, -1)[:count]


def _places(side: int, size: int, stride: int) -> int:
    return max(math.ceil((side - size) / stride), 0) + 1


def _fold(x: Array, square: int) -> Array:
    count, height, width, _ = x.shape
    squares = x.reshape(count, height // square, square, width // square, -1).swapaxes(2, 3)
    return squares.reshape(count, height // square, width // square, -1)


def brightness(x: Array) -> Array:
    return x.astype(jnp.float32) * (1 / 255) if x.dtype == jnp.uint8 else x.astype(jnp.float32)
