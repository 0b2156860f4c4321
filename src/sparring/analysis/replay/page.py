"""A replay as one web page that needs no network.

The page's data is JSON and a run of float32, each compressed and then written as base64, so no
name in it can be taken for markup.
"""

import base64
import gzip
import json
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from sparring.analysis.replay.reel import Reel, frame_of
from sparring.core.shapes import NOMINAL, Shape

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("web")), autoescape=True
)


def page(game: str, players: list[list[Reel]], notes: list[str], view: str) -> str:
    """`players` holds each player's episodes."""
    packer, everything = _Packer(), [reel for reels in players for reel in reels]
    episodes = [
        {"box": frame_of(list(reels)), "reels": [packer.reel(reel) for reel in reels]}
        for reels in zip(*players, strict=True)
    ]
    data = {"episodes": episodes, "shapes": list(packer.shapes), "fields": Shape._fields}
    return _TEMPLATES.get_template("page.html").render(
        game=game,
        players=[reels[0] for reels in players],
        notes=notes,
        views=sorted({view for reel in everything for view in reel.views}),
        view=view,
        data=_packed(
            json.dumps(data | {"nominal": NOMINAL}, separators=(",", ":"), default=float).encode()
        ),
        numbers=_packed(packer.numbers),
    )


class _Packer:
    """Stores each distinct shape once, and all arrays end to end."""

    def __init__(self) -> None:
        self.shapes: dict[Shape, int] = {}
        self.numbers = bytearray()

    def reel(self, reel: Reel) -> dict[str, Any]:
        plain = ("player", "side", "seed", "length", "end", "outcome", "rate")
        scenery = reel.scenery
        return {name: getattr(reel, name) for name in plain} | {
            "facts": {name: f"{round(value, 3):g}" for name, value in reel.facts.items()},
            "backdrop": self._numbered(scenery.shapes) if scenery else [],
            "bounds": scenery.box if scenery else None,
            "legend": scenery.legend if scenery else {},
            "trail": scenery.trail if scenery else 0,
            "moments": [self._numbered(moment) for moment in reel.moments],
            "photos": {time: base64.b64encode(one).decode() for time, one in reel.photos.items()},
            "squads": [
                squad._asdict()
                | {
                    "conduct": {
                        name: self._array(one) for name, one in squad.conduct._asdict().items()
                    }
                }
                for squad in reel.squads
            ],
        }

    def _numbered(self, shapes: Any) -> list[int]:
        return [self.shapes.setdefault(shape, len(self.shapes)) for shape in shapes]

    def _array(self, values: np.ndarray) -> dict[str, int]:
        """Where it starts, and how many numbers an agent has at each moment."""
        start = len(self.numbers) // 4
        self.numbers += values.astype("<f4").tobytes()
        return {"start": start, "width": values[0, 0].size}


def _packed(content: bytes | bytearray) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()
