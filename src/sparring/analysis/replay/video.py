"""A replay as a GIF or an MP4. Players stand side by side, and episodes follow one another."""

import bisect
import functools
import io
import math
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont, ImageOps

from sparring.analysis.figures import chinese_fonts
from sparring.analysis.replay.reel import Reel, frame_of
from sparring.core.errors import SparringError, extra
from sparring.core.shapes import INK, WALL, WHITE, Box
from sparring.games.painting import Painter

GIF_PIXELS, MP4_PIXELS = 720, 960
"""The longer side of each player's picture."""
GIF_FRAMES, MP4_FRAMES, MAX_RATE = 600, 18_000, 25
"""Beyond these, steps are skipped evenly."""
PAUSE_SECONDS = 1.2
Camera = Callable[[int], Image.Image]


def write_gif(path: Path, players: list[list[Reel]], view: str) -> None:
    shots = list(_shots(players, view, GIF_PIXELS, GIF_FRAMES))
    # One palette for all frames lets each store only what has changed.
    samples = [shoot() for shoot in shots[:: max(len(shots) // 8, 1)]]
    palette = _tiled(samples, 1).quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=2)
    frames = (shoot().quantize(palette=palette, dither=Image.Dither.NONE) for shoot in shots)
    delay = 1000 / _rate(players)
    next(frames).save(path, "gif", save_all=True, append_images=frames, duration=delay, loop=0)


def write_mp4(path: Path, players: list[list[Reel]], view: str) -> None:
    shots = list(_shots(players, view, MP4_PIXELS, MP4_FRAMES))
    width, height = shots[0]().size
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {_rate(players)} -i -"
    target = "-c:v libx264 -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"
    command = [ffmpeg(), *f"-y -loglevel error {source} {target}".split(), f"file:{path}"]
    # The package's own writer forks, which is unsafe beside JAX, and it ignores a failure.
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        encoder.stdin.writelines(shoot().tobytes() for shoot in shots)
    if encoder.returncode:
        raise SparringError("FFmpeg could not write the video, for the reason that it gave above.")


def ffmpeg() -> str:
    return extra("imageio_ffmpeg", "An .mp4 file", "imageio-ffmpeg").get_ffmpeg_exe()


def camera(reel: Reel, box: Box | None, pixels: int, view: str) -> Camera:
    """Gives the picture of any step."""
    if reel.scenery is None or box is None:
        times = list(reel.photos)

        def develop(time: int) -> Image.Image:
            photo = reel.photos[times[bisect.bisect(times, time) - 1]]
            return ImageOps.contain(Image.open(io.BytesIO(photo)).convert("RGB"), (pixels, pixels))

        return develop
    painter, steps = Painter(box, reel.scenery.shapes, pixels), reel.scenery.trail
    return lambda time: painter.paint([*reel.trails(time, steps, view), *reel.moments[time]], view)


def _rate(players: list[list[Reel]]) -> float:
    """Frames a second."""
    steps = players[0][0].rate
    return steps / math.ceil(steps / MAX_RATE)


def _shots(
    players: list[list[Reel]], view: str, pixels: int, most: int
) -> Iterator[Callable[[], Image.Image]]:
    """A function for each frame, so that none is painted until it is needed."""
    box, first = frame_of([reel for reels in players for reel in reels]), players[0][0]
    camera_of = functools.lru_cache(len(players))(lambda reel: camera(reel, box, pixels, view))
    size = camera_of(first)(0).size

    @functools.lru_cache(1)  # A pause is one frame many times.
    def shoot(reels: tuple[Reel, ...], time: int) -> Image.Image:
        panels = [_panel(reel, camera_of(reel), min(time, reel.length), size) for reel in reels]
        return _tiled(panels, min(len(panels), max(math.ceil(len(panels) ** 0.5), 2)))

    lengths = {reels: max(reel.length for reel in reels) for reels in zip(*players, strict=True)}
    stride = math.ceil(max(sum(lengths.values()) / most, first.rate / MAX_RATE))
    for reels, length in lengths.items():
        pause = [length] * math.ceil(PAUSE_SECONDS * _rate(players))
        for time in (*range(0, length, stride), *pause):
            yield functools.partial(shoot, reels, time)


def _panel(reel: Reel, camera: Camera, time: int, size: tuple[int, int]) -> Image.Image:
    """The picture under a line of text. Both sides are even, as video encoders require."""
    width, bar = max(size[0], size[1] * 3 // 4), max(size) // 18
    panel = Image.new("RGB", (2 * (width // 2 + 4), 2 * ((size[1] + bar) // 2 + 2)), WHITE)
    panel.paste(ImageOps.pad(camera(time), (width, size[1]), color=WHITE), (4, bar))
    captions = (
        [one.text for one in reel.moments[time] if one.kind == "caption"] if reel.moments else []
    )
    status = reel.outcome if time == reel.length else " · ".join([*captions, f"step {time}"])
    draw, font = ImageDraw.Draw(panel), _font(bar * 0.42, reel.player + status)
    name, room = reel.player, width - draw.textlength(status, font) - bar
    while len(name) > 2 and draw.textlength(name, font) > room:
        name = f"…{name[2:]}"
    draw.text((6, bar / 2), name, INK, font, anchor="lm")
    draw.text((width + 2, bar / 2), status, WALL, font, anchor="rm")
    return panel


def _tiled(panels: list[Image.Image], columns: int) -> Image.Image:
    width, height = panels[0].size
    sheet = Image.new("RGB", (width * columns, height * math.ceil(len(panels) / columns)), WHITE)
    for number, panel in enumerate(panels):
        sheet.paste(panel, (number % columns * width, number // columns * height))
    return sheet


def _font(size: float, text: str) -> ImageFont.FreeTypeFont:
    chinese = chinese_fonts() if max(text) >= "\u2e80" else []
    return _loaded((*chinese, "DejaVu Sans")[0], size)


@functools.cache
def _loaded(family: str, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(font_manager.findfont(family)), size)
