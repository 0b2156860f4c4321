"""Evaluates a run as it trains, and picks its best policy."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from annotated_types import Interval

from sparring.core.protocols import Policy
from sparring.core.ranges import Count, Seed
from sparring.core.seeds import Purpose
from sparring.engine.evaluation import Evaluation, Evaluator
from sparring.engine.position import Pick, Position
from sparring.engine.trainer import Kept
from sparring.nets.acting import greedy

Policies = Mapping[str, Policy]
EpisodeCount = Annotated[int, Interval(ge=1, le=10_000_000)]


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

    def next_review(self, steps: int, result: Evaluation) -> int:
        """Counted in steps and not in seconds, so that a run repeats exactly."""
        if every := self.settings.every:
            return (steps // every + 1) * every
        cost = min(result.episodes, self.settings.periodic_episodes) * result.mean_length
        cheap = self.evaluator.collector.exact or self.stop_at is not None
        return steps + max(steps // 10, round(cost) * (3 if cheap else 8))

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
