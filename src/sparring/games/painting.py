"""Renders shapes as pixels."""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from sparring.core.shapes import NOMINAL, WHITE, Box, Shape

_FINE = 2
"""Pillow does not smooth edges, so pictures are painted this much larger and then reduced."""


class Painter:
    """Paints moments over a backdrop, in pictures whose longer side has `pixels`."""

    def __init__(self, box: Box, backdrop: Sequence[Shape], pixels: int) -> None:
        west, south, east, north = box
        self.corner, self.pen = np.array([west, north]), _FINE * pixels / NOMINAL
        self.scale = _FINE * pixels / max(east - west, north - south)
        width, height = (
            _FINE * max(round(side * self.scale / _FINE), 1)
            for side in (east - west, north - south)
        )
        self.backdrop = self._over(Image.new("RGB", (width, height), WHITE), backdrop)

    def paint(self, shapes: Iterable[Shape], view: str = "") -> Image.Image:
        """From a side's point of view, or with "" from nobody's."""
        shown = (shape for shape in shapes if shape.shown(view) and not shape.detail)
        return self._over(self.backdrop.copy(), shown).reduce(_FINE)

    def _over(self, image: Image.Image, shapes: Iterable[Shape]) -> Image.Image:
        draw = ImageDraw.Draw(image, "RGBA")
        for shape in shapes:
            fill, stroke = shape.fill or None, shape.stroke or None
            width, size = max(round(shape.width * self.pen), 1), shape.size * self.scale
            if shape.kind == "circle":
                for centre in self._pixels(shape.at):
                    draw.ellipse(
                        _around(centre, size + bool(stroke) * width / 2), fill, stroke, width
                    )
            elif shape.kind == "label":
                for centre in self._pixels(shape.at):
                    draw.text(centre, shape.text, fill, _font(max(round(size), 1)), anchor="mm")
            elif shape.kind == "line":
                draw.line(self._pixels(shape.points), stroke, width)
            elif shape.kind == "fog":
                image.paste(shape.fill[:7], mask=self._darkness(image.size, shape))
            else:
                for corners in map(self._pixels, _outlines(shape)):
                    if fill:
                        draw.polygon(corners, fill)
                    if stroke:
                        draw.line([*corners, *corners[:2]], stroke, width, joint="curve")
        return image

    def _darkness(self, size: tuple[int, int], fog: Shape) -> Image.Image:
        mask = Image.new("L", size, int(fog.fill[7:], 16))
        for *centre, radius in np.reshape(fog.points, (-1, 3)):
            ImageDraw.Draw(mask).ellipse(_around(self._pixels(centre)[0], radius * self.scale), 0)
        return mask

    def _pixels(self, points: object) -> list[tuple[float, float]]:
        pixels = (np.asarray(points).reshape(-1, 2) - self.corner) * (self.scale, -self.scale)
        return [(x, y) for x, y in pixels.tolist()]


def _outlines(shape: Shape) -> np.ndarray:
    """The corners of each of a shape's boxes or polygons."""
    if shape.kind == "boxes":
        return np.reshape(shape.points, (-1, 4))[:, [0, 1, 2, 1, 2, 3, 0, 3]]
    return np.reshape(shape.at, (-1, 1, 2)) + np.reshape(shape.points, (-1, 2))


def _around(centre: tuple[float, float], radius: float) -> tuple[float, ...]:
    x, y = centre
    return x - radius, y - radius, x + radius, y + radius


@functools.lru_cache(32)
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
