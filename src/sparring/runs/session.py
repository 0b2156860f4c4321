"""One sitting of a run, from its start or from its latest checkpoint."""

import contextlib
import dataclasses
import logging
from collections.abc import Callable

from sparring.core.errors import SparringError
from sparring.engine.clock import Clock
from sparring.engine.evaluation import Evaluation
from sparring.engine.loop import Loop, whole_state
from sparring.engine.position import Position
from sparring.runs import assembly, files
from sparring.runs.config import Config
from sparring.runs.folder import Folder, as_toml
from sparring.runs.players import find_player
from sparring.runs.recorder import Checkpoint, FolderRecorder, Watcher

log = logging.getLogger("sparring")


class Session(contextlib.ExitStack):
    """Making one checks everything that can be checked, before any file is touched."""

    def __init__(self, config: Config, start: Checkpoint | None) -> None:
        super().__init__()
        against = find_player(config.run.against) if config.run.against else None
        if against is not None:
            # By its full path, so that the run can go on from any working directory.
            run = dataclasses.replace(config.run, against=against.name)
            config = dataclasses.replace(config, run=run)
        self.config, self.start = config, start
        self.text = as_toml(config.table())
        self.trainer = assembly.build_trainer(config, against)
        self.callback(self.trainer.collector.close)
        self.judge = assembly.build_judge(config, self.trainer, against)
        self.callback(self.judge.evaluator.collector.close)
        budget = config.run.budget
        self.position = Position(budget, next_evaluation=config.eval.every or 1)
        if start is not None:
            self._restore(start)

    def run(
        self, folder: Folder, clock: Clock, pulse: Callable[[], None], watcher: Watcher | None
    ) -> Evaluation:
        folder.write_config(self.text)
        recorder = FolderRecorder(folder, assembly.policy_header(self.config), self.start, watcher)
        with contextlib.closing(recorder):
            if self.position.best is not None and not self.position.over:
                recorder.best(self.judge.best, self.position.best_steps)
            period = self.config.run.checkpoint_seconds
            return Loop(self.trainer, self.judge, recorder, self.position, clock, period).run(pulse)

    def _restore(self, start: Checkpoint) -> None:
        template = whole_state(self.trainer, self.judge)
        state = files.fill(template, start.arrays, "The checkpoint does not fit config.toml")
        start.arrays.clear()  # Or the session would hold a second replay for as long as it lasts.
        self.trainer.state, self.judge.best = state, state["best"]
        self.position, budget = start.position, self.config.run.budget
        if budget != self.position.budget:
            if not budget.timed and budget.amount <= self.position.steps:
                raise SparringError(
                    f"The run already has {self.position.steps:,} steps, and --steps is its total."
                )
            self.position.rebudget(budget)
        if self.position.over:
            log.warning("This run is finished. To train it further, give --steps or --minutes.")
        elif not self.trainer.collector.exact:
            log.warning(
                "Everything is restored but the open episodes: an outside environment cannot be "
                "saved, so each copy starts a new one."
            )
