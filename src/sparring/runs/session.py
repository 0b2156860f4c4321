"""One sitting of a run, from its start or from its latest checkpoint."""

import contextlib
import logging
from collections.abc import Callable

from sparring.core.errors import SparringError
from sparring.engine.evaluation import Evaluation
from sparring.engine.hooks import Hook
from sparring.engine.judge import Judge
from sparring.engine.loop import Loop, whole_state
from sparring.engine.position import Position
from sparring.engine.stopwatch import Stopwatch
from sparring.runs import assembly, files
from sparring.runs.config import Config
from sparring.runs.folder import Folder, as_toml
from sparring.runs.inheritance import find_parent, inherit
from sparring.runs.players import find_player
from sparring.runs.recorder import Checkpoint, FolderRecorder, Watcher

log = logging.getLogger("sparring")


class Session(contextlib.ExitStack):
    """Making one checks everything that can be checked, before any file is touched."""

    def __init__(self, config: Config, start: Checkpoint | None) -> None:
        super().__init__()
        run = config.run
        against = find_player(run.opponent) if run.opponent else None
        parent = find_parent(run.start_from) if run.start_from and start is None else None
        self.config, self.start = config, start
        self.hook = Hook(run.callback) if run.callback else None
        self.text = as_toml(config.table())
        self.trainer = assembly.build_trainer(config, against)
        self.callback(self.trainer.collector.close)
        if parent is not None:
            inherit(self.trainer, config.roles, parent)
        self.judges: list[Judge] = []
        for role in config.roles:
            self.judges.append(assembly.build_judge(config, role, self.trainer, against))
            self.callback(self.judges[-1].evaluator.collector.close)
        budget = config.run.budget
        first = self.judges[0].first_review(budget)
        if run.start_from and not config.eval.every:
            first = 1  # The parent may be better than anything that follows.
        self.position = Position(budget, next_evaluation=first)
        if start is not None:
            self._restore(start)

    def run(
        self, folder: Folder, clock: Stopwatch, pulse: Callable[[], None], watcher: Watcher | None
    ) -> dict[str, Evaluation]:
        folder.write_config(self.text)
        headers = [assembly.policy_header(self.config, role) for role in self.config.roles]
        with contextlib.closing(FolderRecorder(folder, headers, self.start, watcher)) as recorder:
            for judge in self.judges:
                if (pick := self.position.picks.get(judge.side)) and not self.position.over:
                    recorder.best(judge.side, judge.best, pick.steps)
            period = self.config.run.checkpoint_seconds
            loop = Loop(
                self.trainer, self.judges, recorder, self.position, clock, period, self.hook
            )
            return loop.run(pulse)

    def _restore(self, start: Checkpoint) -> None:
        template = whole_state(self.trainer, self.judges)
        state = files.fill(template, start.arrays, "The checkpoint does not fit config.toml")
        start.arrays.clear()  # Or the session would hold a second replay for as long as it lasts.
        self.trainer.state = state
        for judge in self.judges:
            judge.best = state["best"][judge.side]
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
                "Everything is restored but the open episodes of an outside environment or a "
                "dataset, so each copy starts a new one."
            )
