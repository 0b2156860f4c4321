"""Atari games, through ale-py's vector environment."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

from sparring.adapters.host.batch import HostGame
from sparring.adapters.host.console import Console, Options
from sparring.core.actions import Discrete
from sparring.core.data import Reads, Row
from sparring.core.errors import choose, extra
from sparring.core.rows import blank_row
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec

PREFIX = "gym:ale_py:"
AGENT = "agent"


def is_atari(name: str) -> bool:
    return re.fullmatch(r"gym:(ale_py:)?ALE/[^:]*", name, re.IGNORECASE) is not None


def canonical(name: str) -> str:
    extra("ale_py", name, "ale-py")  # Importing it registers the games.
    games = [PREFIX + known for known in gymnasium.registry if known.startswith("ALE/")]
    return choose("game", PREFIX + name.rpartition(":")[2], games)


def open_game(name: str, options: dict[str, Any]) -> HostGame:
    """Learners are paid clipped rewards, and the score is the game's own."""
    name, settings = canonical(name), Options.of(options)
    make = functools.partial(Console, name.removeprefix(PREFIX), settings)
    actions = Discrete(int(make().action_space.n))
    picture = Field(settings.shape, "uint8", image=True, channels_first=settings.grayscale)
    group = GroupSpec(AGENT, (AGENT,), (picture,), actions)
    spec = GameSpec(
        name=name,
        version=0,
        sides=(SideSpec("agents", (group,), ("clipped", "env"), score="score", rate=False),),
        weights=(("clipped", 1.0), ("env", 0.0)),
        ends=("terminated", "timeout"),
        cuts=("timeout",),
        facts=("score",),
        limit=math.ceil(settings.max_num_frames_per_episode / settings.frameskip),
    )
    return HostGame(spec, make, functools.partial(AtariBatch, spec, make))


class AtariBatch:
    """Each copy plays on a thread of its own, so that it can also start or stand idle alone."""

    def __init__(
        self, spec: GameSpec, make: Callable[[], Console], copies: int, reads: Reads
    ) -> None:
        self.row = blank_row(spec, reads, copies)
        self.consoles = [make() for _ in range(copies)]
        self.terminated, self.timeout = map(spec.end_code, spec.ends)

    def step(self, actions: dict[str, np.ndarray], seeds: np.ndarray) -> Row:
        row, view = self.row, self.row.views[AGENT]
        playing, starting = np.flatnonzero(row.end == 0), np.flatnonzero(row.end * (seeds >= 0))
        for copy in playing:
            self.consoles[copy].send(actions[AGENT][copy, 0])
        frames = {copy: self.consoles[copy].reset(seed=int(seeds[copy]))[0] for copy in starting}
        row.time[starting] = row.end[starting] = row.facts[starting] = 0
        points = np.zeros(len(seeds), np.float32)
        for copy in playing:
            frames[copy], points[copy], terminated, truncated, _ = self.consoles[copy].receive()
            row.end[copy] = self.terminated if terminated else self.timeout * truncated
        for pictures in view.obs.values():
            for copy, frame in frames.items():
                pictures[copy, 0] = frame
        row.time[playing] += 1
        row.facts[:, 0] += points
        row.terms[AGENT][:, 0] = np.stack([points.clip(-1, 1), points], -1)
        view.acts[:, 0], row.cut[AGENT][:, 0] = row.end == 0, row.end == self.timeout
        view.alive[:] = view.acts | row.cut[AGENT]
        return row

    def interrupt(self) -> None:
        self.row.end.fill(self.terminated)

    def picture(self) -> np.ndarray | None:
        return self.consoles[0].render()

    def close(self) -> None:
        for console in self.consoles:
            console.close()
