"""A replay as a figure for a paper: whole trajectories, or a strip of an environment's frames."""

import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from PIL import Image

from sparring.analysis import figures
from sparring.analysis.replay.reel import Reel, frame_of
from sparring.analysis.replay.video import camera
from sparring.core import shapes
from sparring.core.shapes import Box
from sparring.games.painting import Painter

MAX_EPISODES, STRIP = 24, 5
INCHES, DPI = 4, 250
"""The longer side of a panel."""


def write_png(path: Path, players: list[list[Reel]], view: str) -> None:
    reels = [reel for own in players for reel in own]
    if box := frame_of(reels):
        panels = [(f"{r.player}, seed {r.seed}\n{r.outcome}", _paths(r, box, view)) for r in reels]
        columns = min(len(players[0]) if len(players[0]) > 1 else len(players), 4)
    else:
        panels, columns = [panel for reel in reels for panel in _strip(reel)], STRIP
    rows, (width, height) = math.ceil(len(panels) / columns), np.divide(panels[0][1].size, DPI)
    legend = {k: v for reel in reels if reel.scenery for k, v in reel.scenery.legend.items()}
    across = min(len(legend), max(int(columns * width), 1))
    with figures.style():
        below = 0.2 * math.ceil(len(legend) / across) if legend else 0
        figure = Figure(
            (columns * (width + 0.1), rows * (height + 0.5) + below), layout="constrained"
        )
        for number, (title, image) in enumerate(panels, 1):
            axes = figure.add_subplot(rows, columns, number)
            axes.imshow(np.asarray(image))
            axes.set_title(title, fontsize=8)
            axes.set_axis_off()
        if legend:
            keys = [Patch(color=colour, label=name) for name, colour in legend.items()]
            figure.legend(handles=keys, loc="outside lower center", ncols=across, fontsize=7)
        figure.savefig(path, format="png", dpi=DPI, bbox_inches="tight", pad_inches=0.05)


def _paths(reel: Reel, box: Box, view: str) -> Image.Image:
    """The last moment, over everyone's whole trail and a ring where each began."""
    assert reel.scenery
    radius = max(box[2] - box[0], box[3] - box[1]) / 130
    starts = [
        shapes.circle(body.at, radius, fill=shapes.WHITE, stroke=body.fill, width=2)
        for body in reel.moments[0]
        if body.body and body.shown(view)
    ]
    trails = [line._replace(width=4) for line in reel.trails(reel.length, reel.length, view)]
    drawn = [*trails, *starts, *reel.moments[-1]]
    return Painter(box, reel.scenery.shapes, INCHES * DPI).paint(drawn, view)


def _strip(reel: Reel) -> list[tuple[str, Image.Image]]:
    shoot, times = camera(reel, None, INCHES * DPI // 2, ""), np.linspace(0, reel.length, STRIP)
    above = [f"{reel.player}, seed {reel.seed}", *[""] * (STRIP - 2), reel.end]
    return [
        (f"{text}\nstep {t}", shoot(t)) for text, t in zip(above, times.astype(int), strict=True)
    ]
