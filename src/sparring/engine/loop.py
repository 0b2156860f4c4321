"""The round loop. It knows no algorithm and no file."""

from collections.abc import Callable
from typing import Protocol

from sparring.core.data import Tree
from sparring.core.errors import DivergenceError, Interrupted, SparringError
from sparring.engine.evaluation import Evaluation
from sparring.engine.hooks import Hook, Report
from sparring.engine.judge import Judge
from sparring.engine.position import Position
from sparring.engine.stopwatch import Stopwatch
from sparring.engine.tally import Tally
from sparring.engine.trainer import Kept, Trainer

SNAPSHOTS = 20
LOG_LINES = 100
LOG_SECONDS = 10.0


class Recorder(Protocol):
    """Where a run's results go."""

    def log(self, position: Position, metrics: dict[str, float]) -> None: ...

    def snapshot(self, kept: dict[str, Kept], steps: int) -> None: ...

    def best(self, side: str, kept: Kept, steps: int, score: float | None = None) -> None: ...

    def checkpoint(self, state: Tree, last: dict[str, Kept], position: Position) -> None: ...


def whole_state(trainer: Trainer, judges: list[Judge]) -> Tree:
    """The arrays of a checkpoint."""
    return {**trainer.state, "best": {judge.side: judge.best for judge in judges}}


class Loop:
    """Logging, evaluating and saving happen between rounds, and cannot change the training."""

    def __init__(
        self,
        trainer: Trainer,
        judges: list[Judge],
        recorder: Recorder,
        position: Position,
        clock: Stopwatch,
        checkpoint_seconds: float,
        callback: Hook | None = None,
    ) -> None:
        self.callback = callback
        self.trainer, self.judges, self.recorder = trainer, judges, recorder
        self.position, self.clock, self.checkpoint_seconds = position, clock, checkpoint_seconds
        self.tallies = {
            side: Tally(trainer.spec, trainer.spec.side(side)) for side in trainer.ledgers
        }
        self.logged = self.saved = clock.seconds()
        self.reserve = 0.0
        """The seconds of a timed budget that the closing evaluations are expected to need."""

    def run(self, pulse: Callable[[], None]) -> dict[str, Evaluation]:
        """Train to the end of the budget, and test the best policy of each side that learns.

        `pulse` raises `Interrupted` to stop. It is only called where the state is whole.
        """
        position = self.position
        for judge in self.judges:
            judge.pulse = pulse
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
            last = self.trainer.kept()
            self.recorder.snapshot(last, position.steps)
            self._save()
            results = {
                judge.side: judge.conclude(last[judge.side], position, self._deadline)
                for judge in self.judges
            }
        except DivergenceError:
            raise
        except (Interrupted, SparringError):
            self._save()
            raise
        for judge in self.judges:
            side = judge.side
            self.recorder.best(side, judge.best, position.picks[side].steps, results[side].score)
        self._log("test", results)
        self._save()
        return results

    def _done(self) -> bool:
        position = self.position
        if not position.budget.timed:
            return position.steps >= position.budget.amount
        return position.steps > 0 and self.clock.seconds() + self.reserve >= position.budget.amount

    def _round(self, pulse: Callable[[], None]) -> None:
        position, before = self.position, self.position.share
        round_ = self.trainer.round(position.rounds, position.progress, pulse)
        episodes = round_.episodes[self.trainer.side.name]
        position.advance(round_.steps, len(episodes.end), self.clock.seconds())
        for tally in self.tallies.values():
            tally.add(round_)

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
        if self.callback:
            metrics = dict(round_.metrics[self.trainer.side.name])
            report = Report(position.rounds, position.steps, position.seconds, metrics, episodes)
            position.over = bool(self.callback(report))

    def _review(self) -> None:
        position, lead, began = self.position, self.judges[0], self.clock.seconds()
        kept = self.trainer.kept()
        results = {judge.side: judge.review(kept[judge.side], position) for judge in self.judges}
        position.evaluated, result = position.steps, results[lead.side]
        position.next_evaluation = lead.next_review(position.steps, result)
        closing = (self.clock.seconds() - began) * (
            1 + 3 * lead.settings.episodes / result.episodes
        )
        self.reserve = min(closing, (position.budget.amount - position.origin[1]) / 10)
        self._log("eval", results)
        for judge in self.judges:
            if position.picks[judge.side].steps == position.steps:
                self.recorder.best(judge.side, judge.best, position.steps)

    def _deadline(self, share: float) -> Callable[[], bool]:
        budget, now = self.position.budget, self.clock.seconds()
        return lambda: budget.timed and self.clock.seconds() > now + share * (budget.amount - now)

    def _log(self, stage: str = "", results: dict[str, Evaluation] | None = None) -> None:
        """The metrics of every side but the leading one go under its name."""
        self.logged = self.position.seconds = self.clock.seconds()
        line: dict[str, float] = {}
        for side, tally in self.tallies.items():
            own, prefix = tally.drain(), "" if side == self.trainer.side.name else f"{side}/"
            if results:
                own |= {f"{stage}/{name}": value for name, value in _summary(results[side]).items()}
            line |= {prefix + name: value for name, value in own.items()}
        if line:
            self.recorder.log(self.position, line)

    def _save(self) -> None:
        self._log()
        last = self.trainer.kept()
        for side in last.keys() - self.position.picks.keys():
            self.recorder.best(side, last[side], self.position.steps)  # None is better yet.
        self.recorder.checkpoint(whole_state(self.trainer, self.judges), last, self.position)
        self.saved = self.clock.seconds()


def _summary(result: Evaluation) -> dict[str, float]:
    return result.played.summary(result.spec, result.side) | {"episodes": result.episodes}
