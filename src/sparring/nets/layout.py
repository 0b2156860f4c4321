"""Where a picture's axes are."""

import math
from typing import NamedTuple

from sparring.core.data import Array
from sparring.core.spaces import Field


class Layout(NamedTuple):
    planes: int
    """The product of the axes before the height: channels that come first, or a team's members."""
    height: int
    width: int
    channels: int
    """Those that come last."""

    @staticmethod
    def of(field: Field) -> "Layout":
        flat = field.channels_first or len(field.shape) == 2
        *lead, height, width, channels = (*field.shape, 1) if flat else field.shape
        return Layout(math.prod(lead), height, width, channels)

    def stacked(self, frames: int) -> tuple[int, int, int]:
        """The height, width and channels of that many frames as one picture."""
        return self.height, self.width, frames * self.planes * self.channels

    def arrange(self, stack: Array, batch: tuple[int, ...]) -> Array:
        """Frames `[*batch, frame, ...]` as one picture, `[*batch, height, width, channel]`."""
        layers = stack.reshape(*batch, -1, self.height * self.width, self.channels)
        return layers.swapaxes(-3, -2).reshape(*batch, self.height, self.width, -1)


def in_words(field: Field) -> str:
    height, width, channels = Layout.of(field).stacked(1)
    place = "first" if field.channels_first else "last"
    depth = "grey" if channels == 1 else f"{channels} channels {place}"
    return f"{height} x {width}, {depth}, {'bytes' if field.dtype == 'uint8' else 'floats'}"
