"""The round loop. It knows no algorithm and no file."""

from collections.abc import Callable
from typing import Protocol

from sparring.core.data import Tree
from sparring.core.errors import DivergenceError, Interrupted, SparringError
from sparring.engine.clock import Clock
from sparring.engine.evaluation import Evaluation
from sparring.engine.judge import Judge
from sparring.engine.position import Position
from sparring.engine.tally import Tally
from sparring.engine.trainer import Kept, Trainer

SNAPSHOTS = 20
LOG_LINES = 100
LOG_SECONDS = 10.0


class Recorder(Protocol):
    """Where a run's results go."""

    def log(self, position: Position, metrics: dict[str, float]) -> None: ...

    def snapshot(self, kept: Kept, steps: int) -> None: ...

    def best(self, kept: Kept, steps: int, score: float | None = None) -> None: ...

    def checkpoint(self, state: Tree, last: Kept, position: Position) -> None: ...


def whole_state(trainer: Trainer, judge: Judge) -> Tree:
    """The arrays of a checkpoint."""
    return {**trainer.state, "best": judge.best}


class Loop:
    """Logging, evaluating and saving happen between rounds, and cannot change the training."""

    def __init__(
        self,
        trainer: Trainer,
        judge: Judge,
        recorder: Recorder,
        position: Position,
        clock: Clock,
        checkpoint_seconds: float,
    ) -> None:
        self.trainer, self.judge, self.recorder = trainer, judge, recorder
        self.position, self.clock, self.checkpoint_seconds = position, clock, checkpoint_seconds
        self.tally = Tally(trainer.spec, trainer.side)
        self.logged = self.saved = clock.seconds()
        self.reserve = 0.0
        """The seconds of a timed budget that the closing evaluations are expected to need."""

    def run(self, pulse: Callable[[], None]) -> Evaluation:
        """Train to the end of the budget and test the best policy.

        `pulse` raises `Interrupted` to stop. It is only called where the state is whole.
        """
        position, self.judge.pulse = self.position, pulse
        try:
            while True:
                done = position.over or self._done()
                due = done or position.steps >= position.next_evaluation
                if due and position.evaluated != position.steps:
                    self._review()
                if done or position.over:
                    break
                if self.clock.seconds() - self.saved >= self.checkpoint_seconds:
                    self._save()
                self._round(pulse)
            position.over = True
            self.recorder.snapshot(self.trainer.kept(), position.steps)
            self._save()
            result = self.judge.conclude(self.trainer.kept(), position, self._deadline)
        except DivergenceError:
            raise
        except (Interrupted, SparringError):
            self._save()
            raise
        self.recorder.best(self.judge.best, position.best_steps, result.score)
        self._log({f"test/{name}": value for name, value in _summary(result).items()})
        self._save()
        return result

    def _done(self) -> bool:
        position = self.position
        if not position.budget.timed:
            return position.steps >= position.budget.amount
        return position.steps > 0 and self.clock.seconds() + self.reserve >= position.budget.amount

    def _round(self, pulse: Callable[[], None]) -> None:
        position, before = self.position, self.position.share
        round_ = self.trainer.round(position.rounds, position.progress, pulse)
        position.advance(round_.steps, len(round_.episodes.end), self.clock.seconds())
        self.tally.add(round_)

        def passed(marks: int) -> bool:
            return int(marks * position.share) > int(marks * before)

        if (
            position.rounds == 1
            or passed(LOG_LINES)
            or position.seconds - self.logged > LOG_SECONDS
        ):
            self._log()
        if passed(SNAPSHOTS):
            self.recorder.snapshot(self.trainer.kept(), position.steps)

    def _review(self) -> None:
        position, settings, began = self.position, self.judge.settings, self.clock.seconds()
        result = self.judge.review(self.trainer.kept(), position)
        closing = (self.clock.seconds() - began) * (1 + 3 * settings.episodes / result.episodes)
        self.reserve = min(closing, (position.budget.amount - position.origin[1]) / 10)
        self._log({f"eval/{name}": value for name, value in _summary(result).items()})
        if position.best_steps == position.steps:
            self.recorder.best(self.judge.best, position.steps)

    def _deadline(self, share: float) -> Callable[[], bool]:
        budget, now = self.position.budget, self.clock.seconds()
        return lambda: budget.timed and self.clock.seconds() > now + share * (budget.amount - now)

    def _log(self, extra: dict[str, float] | None = None) -> None:
        self.logged = self.position.seconds = self.clock.seconds()
        if line := self.tally.drain() | (extra or {}):
            self.recorder.log(self.position, line)

    def _save(self) -> None:
        self._log()
        state = whole_state(self.trainer, self.judge)
        self.recorder.checkpoint(state, self.trainer.kept(), self.position)
        self.saved = self.clock.seconds()


def _summary(result: Evaluation) -> dict[str, float]:
    return result.played.summary(result.spec, result.side) | {"episodes": result.episodes}
