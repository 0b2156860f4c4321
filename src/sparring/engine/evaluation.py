"""Plays a fixed set of episodes and scores them."""

import copy
import csv
import dataclasses
import math
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TextIO

import numpy as np

from sparring.adapters.sources import Playable
from sparring.core.child import cores
from sparring.core.data import Chunk, Reads, Row
from sparring.core.protocols import Policy
from sparring.core.rows import Weights
from sparring.core.seeds import Purpose, episode_seeds
from sparring.core.specs import GameSpec, SideSpec
from sparring.engine.collect import Collector, open_collector
from sparring.engine.compiled import CompiledCollector
from sparring.engine.episodes import Episodes, Ledger
from sparring.engine.lanes import in_lanes
from sparring.engine.plain_script import PlainScript
from sparring.maths.intervals import mean_interval, rate_interval
from sparring.maths.trees import take

DEFAULT_CAP = 10_000
"""The steps after which an episode is given up, where a game states no limit of its own."""
MAX_LANES = 4
"""The most waves at once. Each holds a chunk in memory."""
Keeper = Callable[[list[Chunk], np.ndarray], None]
"""Is given the chunks of each wave, and the lengths of its episodes."""


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    spec: GameSpec
    side: SideSpec
    seeds: np.ndarray
    played: Episodes
    details: dict[str, Any] = field(default_factory=dict)
    """What only some games add, such as a matrix game's `joint_values`."""

    @property
    def episodes(self) -> int:
        return len(self.seeds)

    @property
    def score(self) -> float:
        return float(self.played.score.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The score's 95% confidence interval."""
        if self.side.score is None or not self.side.rate:
            return mean_interval(self.played.score)
        return rate_interval(self.score, self.episodes)

    @property
    def mean_return(self) -> float:
        return float(self.played.returns.mean())

    @property
    def mean_length(self) -> float:
        return float(self.played.length.mean())

    @property
    def ends(self) -> dict[str, int]:
        return dict.fromkeys(self.spec.ends, 0) | Counter(self.played.end_names(self.spec))

    @property
    def facts(self) -> dict[str, float]:
        """The means of the game's own measures."""
        return self.played.fact_means(self.spec)

    def among(self, fact: str) -> "Evaluation":
        """The episodes in which a fact is not zero."""
        chosen = self.played.facts[:, self.spec.facts.index(fact)] != 0
        return Evaluation(self.spec, self.side, self.seeds[chosen], take(self.played, chosen))

    def to_dict(self) -> dict[str, Any]:
        names = ("episodes", "score", "interval", "mean_return", "mean_length", "ends", "facts")
        interval = [bound if math.isfinite(bound) else None for bound in self.interval]
        return {name: getattr(self, name) for name in names} | {"interval": interval} | self.details

    def write_csv(self, file: TextIO) -> None:
        """One line for each episode."""
        played = self.played
        columns = {"seed": self.seeds, "score": played.score, "return": played.returns}
        columns |= {"length": played.length, "end": np.array(played.end_names(self.spec))}
        columns |= {
            f"reward_{name}": played.terms[:, at] for at, name in enumerate(self.side.terms)
        }
        columns |= played.fact_columns(self.spec)
        lines = zip(*(column.tolist() for column in columns.values()), strict=True)
        csv.writer(file).writerows([list(columns), *lines])

    def __repr__(self) -> str:
        shown = ", ".join(f"{name}={value}" for name, value in self.to_dict().items())
        return f"Evaluation({shown})"


class Evaluator:
    """Plays in waves of one episode a copy. Every episode begun is counted, however long it is."""

    def __init__(
        self,
        game: Playable,
        side: SideSpec,
        weights: Weights,
        reads: Reads,
        shape: tuple[int, int],
        max_steps: int | None,
    ) -> None:
        self.spec, self.side, self.weights = game.spec, side, weights
        self.cap = max_steps or self.spec.limit or DEFAULT_CAP
        self.noted: tuple[str, ...] = ()
        self.collector = open_collector(game, weights, reads, *shape)

    def play(
        self,
        policies: Mapping[str, Policy],
        episodes: int,
        purpose: Purpose,
        seed: int,
        pulse: Callable[[], None] = lambda: None,
        late: Callable[[], bool] = lambda: False,
        keep: Keeper | None = None,
    ) -> Evaluation:
        """Once `late`, no new wave starts, so there may be fewer episodes than were asked for."""
        seeds, copies = episode_seeds(purpose, seed, np.arange(episodes)), self.collector.copies
        starts = range(0, episodes, copies)
        lanes = 1 if keep else min(self._lanes(policies), len(starts))

        def wave(start: int, pulse: Callable[[], None]) -> Episodes | None:
            if start and late():
                return None
            collector = copy.copy(self.collector) if lanes > 1 else self.collector
            return self._wave(collector, policies, seeds[start : start + copies], pulse, keep)

        played = Episodes.join(in_lanes(wave, starts, lanes, pulse))
        spec = dataclasses.replace(self.spec, facts=self.spec.facts + self.noted)
        return Evaluation(spec, self.side, seeds[: len(played.end)], played)

    def _lanes(self, policies: Mapping[str, Policy]) -> int:
        """The waves to play at once. A user's Python is only ever called by one of them."""
        scripted = any(isinstance(policy, PlainScript) for policy in policies.values())
        compiled = isinstance(self.collector, CompiledCollector) and not scripted
        return min(len(cores()), MAX_LANES) if compiled else 1

    def _wave(
        self,
        collector: Collector,
        policies: Mapping[str, Policy],
        seeds: np.ndarray,
        pulse: Callable[[], None],
        keep: Keeper | None,
    ) -> Episodes:
        padded = np.pad(seeds, (0, collector.copies - len(seeds)), constant_values=-1)
        collector.restart(policies, padded, once=True)
        ledger = Ledger(self.spec, self.side, self.weights, collector.copies)
        running = padded >= 0
        parts: list[Episodes] = []
        chunks: list[Chunk] = []
        while running.any():
            draw = np.array([seeds[0], len(parts)], np.int32)
            rows = self._rows(chunk := collector.collect(policies, draw, pulse))
            chunks += [chunk] if keep else []
            over = (np.asarray(rows.end)[1:] > 0) | (np.asarray(rows.time)[1:] >= self.cap)
            parts.append(ledger.record(rows, running & over & (over.cumsum(0) == 1)))
            running &= ~over.any(0)
        played = Episodes.join(parts)
        played = take(played, np.argsort(played.copy))
        if keep:
            keep(chunks, played.length)
        return played

    def _rows(self, chunk: Chunk) -> Row:
        """The chunk's rows, with any facts that the side's policy reports after the game's."""
        own = chunk.extras[self.side.groups[0].name].get("facts", {})
        self.noted = tuple(own)
        columns = [np.pad(np.asarray(values), [(1, 0), (0, 0)]) for values in own.values()]
        return chunk.rows._replace(facts=np.dstack([chunk.rows.facts, *columns]))
