"""Outside environments draw themselves. Their frames are kept while they play."""

import dataclasses
import functools
import io
import warnings

import jax
import numpy as np
from PIL import Image

from sparring.adapters.host.batch import HostGame
from sparring.core.data import Reads, Row
from sparring.core.errors import SparringError
from sparring.maths.trees import take
from sparring.runs.arena import Arena

MAX_PIXELS, MAX_BYTES = 800, 6_000_000
"""The longer side of a frame, and the most that an episode's frames may take."""


class Roll:
    """One episode's frames. When they take too much room, every other one is dropped."""

    def __init__(self) -> None:
        self.photos: dict[int, bytes] = {}
        self.stride, self.size = 1, 0

    def add(self, time: int, frame: np.ndarray) -> None:
        image, file = Image.fromarray(frame.astype(np.uint8)).convert("RGB"), io.BytesIO()
        image.thumbnail((MAX_PIXELS, MAX_PIXELS))
        flat = image.getcolors(256) is not None
        image.save(file, "webp", lossless=flat, quality=20 if flat else 85, method=1)
        self.photos[time] = file.getvalue()
        self.size += file.tell()
        if self.size > MAX_BYTES:
            self.stride *= 2
            kept = (step for step in self.photos if step % self.stride == 0 or step == time)
            self.photos = {step: self.photos[step] for step in kept}
            self.size = sum(map(len, self.photos.values()))


class Studio:
    """Makes `arena`, whose episodes leave their frames in `rolls`, by seed."""

    def __init__(self, arena: Arena) -> None:
        self.rolls: dict[int, Roll] = {}
        self.fault = ""
        """Why there are no frames, once that is known."""
        self.arena = arena
        if not isinstance(arena.game, HostGame):
            return
        try:
            game = arena.changed({"render_mode": "rgb_array"}).game
        except SparringError:
            game = arena.game  # It takes no such argument, and may draw all the same.
        assert isinstance(game, HostGame)
        filmed = dataclasses.replace(game, open=functools.partial(_Filmed, self, game))
        self.arena = dataclasses.replace(arena, game=filmed)


class _Filmed:
    """A `HostBatch` made of batches of one, since a batch shows only its first copy."""

    def __init__(self, studio: Studio, game: HostGame, copies: int, reads: Reads) -> None:
        self.studio, self.batches = studio, [game.open(1, reads) for _ in range(copies)]
        self.rolls: list[Roll | None] = [None] * copies

    def step(self, actions: dict[str, np.ndarray], seeds: np.ndarray) -> Row:
        rows = []
        for copy, batch in enumerate(self.batches):
            rows.append(row := batch.step(*take((actions, seeds), np.s_[copy : copy + 1])))
            time, ended = int(row.time[0]), bool(row.end[0])
            if time == 0 and not ended:
                self.rolls[copy] = self.studio.rolls[int(seeds[copy])] = Roll()
            roll = self.rolls[copy]
            due = roll and (ended or time % roll.stride == 0) and not self.studio.fault
            if roll and due and (frame := self._frame(copy)) is not None:
                roll.add(time, frame)
            if ended:
                self.rolls[copy] = None
        return jax.tree.map(lambda *leaves: np.concatenate(leaves), *rows)

    def interrupt(self) -> None:
        self.rolls = [None] * len(self.batches)
        for batch in self.batches:
            batch.interrupt()

    def picture(self) -> np.ndarray | None:
        return self.batches[0].picture()

    def close(self) -> None:
        for batch in self.batches:
            batch.close()

    def _frame(self, copy: int) -> np.ndarray | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                frame = self.batches[copy].picture()
        except Exception as error:
            reason = f"{type(error).__name__}: {error}".rstrip(":. ")
            self.studio.fault = f"its `render` raised {reason}"
            return None
        if (
            isinstance(frame, np.ndarray)
            and frame.size
            and frame.shape[2:] in ((), (3,), (4,))
            and frame.ndim > 1
        ):
            return frame
        self.studio.fault = 'its `render` gives no RGB array with render_mode="rgb_array"'
        return None
