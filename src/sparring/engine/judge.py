"""Evaluates a run as it trains, and picks its best policy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Interval

from sparring.core.protocols import Policy
from sparring.core.ranges import Count, Seed
from sparring.core.seeds import Purpose
from sparring.engine.evaluation import Evaluation, Evaluator
from sparring.engine.position import Budget, Pick, Position
from sparring.engine.trainer import Kept
from sparring.nets.acting import greedy

Policies = Mapping[str, Policy]
EpisodeCount = Annotated[int, Interval(ge=1, le=10_000_000)]
GAP, EAGER_GAP = 8, 3
"""The steps trained for each step of a periodic evaluation, without and with a score to stop at."""


@dataclass(frozen=True)
class EvalSettings:
    """The `eval.*` settings."""

    episodes: EpisodeCount = 100
    periodic_episodes: EpisodeCount = 8
    every: Count | None = None
    max_steps: Count | None = None
    seed: Seed = 0
    sample: bool = False
    against: str | None = None
    game: dict[str, Any] = field(default_factory=dict)


class Judge:
    """Judges one side. Training, picking and testing each have seeds of their own."""

    def __init__(
        self,
        evaluator: Evaluator,
        opponents: Policies,
        settings: EvalSettings,
        stop_at: float | None,
        first: Kept,
    ) -> None:
        self.evaluator, self.opponents = evaluator, opponents
        self.settings, self.stop_at = settings, stop_at
        self.side, self.best = evaluator.side.name, first
        self.pulse: Callable[[], None] = lambda: None

    def review(self, kept: Kept, position: Position) -> Evaluation:
        """A periodic evaluation, which may crown a new best policy."""
        result = self._play(kept, self.settings.periodic_episodes, Purpose.SELECTING)
        if self.stop_at is not None and result.score >= self.stop_at:
            # A few episodes can be lucky, so the full number has to agree.
            result = self._play(kept, self.settings.episodes, Purpose.SELECTING)
            position.over = result.score >= self.stop_at
        pick, reached = position.picks.get(self.side), self.stop_at is not None and position.over
        if reached or pick is None or _merit(result) >= pick.merit:
            self._crown(kept, result, position)
        return result

    def conclude(
        self, last: Kept, position: Position, deadline: Callable[[float], Callable[[], bool]]
    ) -> Evaluation:
        """Settle the best policy and test it. `deadline(share)` tells when that share is up."""
        episodes = self.settings.episodes
        if position.picks[self.side].steps != position.steps:
            # The highest of many small evaluations is often just the luckiest.
            theirs = self._play(self.best, episodes, Purpose.SELECTING, deadline(1 / 3))
            ours = self._play(last, theirs.episodes, Purpose.SELECTING)
            if _merit(ours) >= _merit(theirs):
                self._crown(last, ours, position)
        return self._play(self.best, episodes, Purpose.TESTING, deadline(1))

    def first_review(self, budget: Budget) -> int:
        """Straight away, unless an untrained policy's episodes would take much of the run."""
        if every := self.settings.every:
            return every
        if self.stop_at is not None or budget.timed or not self.evaluator.collector.exact:
            return 1
        fifth = math.ceil(budget.amount / 5)
        return fifth if self._gap(self.evaluator.cap) > fifth else 1

    def next_review(self, steps: int, result: Evaluation) -> int:
        """Counted in steps and not in seconds, so that a run repeats exactly."""
        if every := self.settings.every:
            return (steps // every + 1) * every
        played = min(result.episodes, self.settings.periodic_episodes) * result.mean_length
        if self.stop_at is not None:
            gap = round(played) * EAGER_GAP
        elif self.evaluator.collector.exact:
            gap = self._gap(int(result.played.length.max()))
        else:
            gap = round(played) * GAP
        return steps + max(steps // 10, gap)

    def _gap(self, longest: int) -> int:
        """In a compiled game, every copy plays on until the longest episode is over."""
        return GAP * max(self.evaluator.collector.copies, self.settings.periodic_episodes) * longest

    def _play(
        self, ours: Kept, episodes: int, purpose: Purpose, late: Callable[[], bool] = bool
    ) -> Evaluation:
        policies = {**ours.policies, **self.opponents}
        if not self.settings.sample:
            policies = greedy(policies)
        return self.evaluator.play(
            policies, episodes, purpose, self.settings.seed, self.pulse, late
        )

    def _crown(self, kept: Kept, result: Evaluation, position: Position) -> None:
        self.best = kept
        position.picks[self.side] = Pick(position.steps, _merit(result))


def _merit(result: Evaluation) -> tuple[float, float]:
    """Rates reach 1 early. After that, the return tells policies apart."""
    return result.score, result.mean_return
