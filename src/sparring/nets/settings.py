"""The `net.*` settings."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval, Len
from jaxtyping import Array

from sparring.core.spaces import Field
from sparring.nets.layers import dense
from sparring.nets.layout import Layout, in_words

Width = Annotated[int, Interval(ge=1, le=8192)]
Span = Annotated[int, Interval(ge=1, le=16)]
Layer = tuple[Annotated[int, Interval(ge=1, le=512)], Span, Span]
"""A convolution's filters, size and stride."""

NATURE = ((32, 8, 4), (64, 4, 2), (64, 3, 1))
NATURE_SIDE = 36
"""The pixels across that one of its features sees."""
SMALL = ((16, 4, 2), (32, 4, 2))


@dataclass(frozen=True)
class NetSettings:
    hidden: Annotated[tuple[Width, ...], Len(1, 32)] = (64, 64)
    convolutions: Annotated[tuple[Layer, ...], Len(0, 32)] | None = None
    entities: Annotated[int, Interval(ge=0, le=512)] = 0
    activation: Literal["tanh", "relu"] = "tanh"
    layer_norm: bool = False
    memory: Literal["none", "gru"] | Width | bool = "none"
    frames: Annotated[int, Interval(ge=1, le=256)] = 1
    normalise: bool = True
    normalise_pictures: bool = False
    shared: bool = True
    agent_id: bool = True

    def layer(
        self, rng: np.random.Generator, inputs: int, outputs: int, sets: int | None
    ) -> Callable[[Array], Array]:
        """One hidden layer, before its activation. A user's own network is made here."""
        return dense(rng, inputs, outputs, math.sqrt(2), sets)

    def convolutions_for(self, height: int, width: int) -> tuple[Layer, ...]:
        if width == 1 and self.entities:
            return ((self.entities, 1, 1),)
        if self.convolutions is not None:
            return self.convolutions
        return NATURE if min(height, width) >= NATURE_SIDE else SMALL

    @property
    def width(self) -> int:
        """The number of features that a trunk gives."""
        return self.memory_width or self.hidden[-1]

    @property
    def recipe(self) -> str:
        layers = "MLP " + "-".join(map(str, self.hidden))
        return f"{layers} and GRU {self.memory_width}" if self.memory_width else layers

    def recipe_for(self, fields: Iterable[Field]) -> str:
        """The recipe, after how each picture among these fields is read."""
        sights = []
        for field in (field for field in fields if field.image):
            layers = self.convolutions_for(*Layout.of(field).stacked(1)[:2])
            stack = "-".join(
                f"{filters}@{size}x{size}/{stride}" for filters, size, stride in layers
            )
            seen = f"{self.frames} frames" if self.frames > 1 else "a picture"
            sights.append(f"{f'CNN {stack}' if layers else 'no CNN'} on {seen} ({in_words(field)})")
        return ", ".join([*dict.fromkeys(sights), self.recipe])

    @property
    def memory_width(self) -> int:
        """The width of the GRU, or zero for none."""
        if self.memory == "gru" or self.memory is True:
            return self.hidden[-1]
        return 0 if self.memory == "none" else int(self.memory)
