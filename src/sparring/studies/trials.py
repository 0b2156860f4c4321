"""A sweep's trials. Optuna proposes and prunes them, and their folders are its only memory."""

import dataclasses
import json
import statistics
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import pydantic
from annotated_types import Interval

from sparring.core.errors import SparringError, blaming, extra
from sparring.runs import tables
from sparring.runs.tables import Table
from sparring.studies import entries
from sparring.studies.crew import Crew
from sparring.studies.entries import Entry
from sparring.studies.plan import MAX_RUNS
from sparring.studies.space import Space
from sparring.studies.worker import Line

KEYS = ("search", "trials", "prune")
RECORD = "trial.json"
FIRST_SEED = 1_000_000_000
"""Trial n trains and is scored with this seed plus n, so the winner's runs owe it nothing."""
MARKS = 10
"""Trials are compared at each tenth of the budget."""


@dataclass
class Trial:
    number: int
    values: Table
    search: Table
    """The `[search]` table that it was drawn from."""
    marks: list[float | None] = field(default_factory=list)
    """Its latest periodic score at each mark that it has passed."""
    pruned: bool = False
    score: float | None = None

    @property
    def merit(self) -> tuple[float, float]:
        """Of two trials with the same score, the one that got there sooner is the better."""
        passed = [mark for mark in self.marks if mark is not None]
        return self.score or 0.0, statistics.fmean(passed or [0.0])


class Trials:
    def __init__(self, space: Space, folder: Path, allow_edits: bool) -> None:
        self.space, self.folder, self.lock = space, folder, threading.Lock()
        given, count = space.plan.given, Annotated[int, Interval(ge=1, le=MAX_RUNS)]
        self.wanted: int = tables.checked(count, given.get("trials", 20), "trials")
        self.prunes: bool = tables.checked(bool, given.get("prune", True), "prune")
        self.optuna = extra("optuna", "A sweep", "optuna")
        self.all = [self._recall(file, allow_edits) for file in sorted(folder.glob(f"*/{RECORD}"))]

    def path(self, trial: Trial) -> Path:
        return self.folder / f"{trial.number:04d}"

    def run(self, crew: Crew) -> None:
        """Go on with the trials that have no result, and add new ones up to the number wanted."""
        optuna, known = self.optuna, {trial.number: trial for trial in self.all}
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        # A sampler with the same seed as before would propose the same first trials again.
        sampler = optuna.samplers.TPESampler(seed=len(known))
        pruner = optuna.pruners.MedianPruner(n_startup_trials=3, n_warmup_steps=MARKS // 3)
        self.study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
        ended = {trial.number for trial in self.all if trial.pruned or trial.score is not None}
        for number in sorted(ended):
            self._conclude(self._ask(number, known[number])[1], known[number])
        numbers = sorted({*known, *range(self.wanted)} - ended)
        crew.expect(len(ended) + len(numbers), len(ended))
        crew.each(lambda number: self._try(crew, *self._ask(number, known.get(number))), numbers)

    def winner(self) -> Trial:
        if not (finished := [trial for trial in self.all if trial.score is not None]):
            failure = self.path(self.all[0]) / entries.FAILURE
            reason = failure.read_text(encoding="utf-8").strip() if failure.exists() else "pruned"
            raise SparringError(f"No trial finished. In {failure.parent}: {reason}")
        return max(finished, key=lambda trial: (trial.merit, -trial.number))

    def _recall(self, file: Path, allow_edits: bool) -> Trial:
        with blaming(str(file)):
            trial = pydantic.TypeAdapter(Trial).validate_json(file.read_bytes())
        if trial.search != self.space.written:
            raise SparringError(
                f"{file.parent} was drawn from another [search] table. Choose another --out."
            )
        if (file.parent / "config.toml").exists():
            entry = self._entry(trial)
            entries.refuse_changes(entry.cell, entry.path, allow_edits)
            trial.score = None if trial.pruned else entry.score()
        return trial

    def _entry(self, trial: Trial) -> Entry:
        values = trial.values | {"eval.seed": FIRST_SEED}
        cell = self.space.cell(values, f"trial {trial.number}")
        return Entry(cell, FIRST_SEED + trial.number, self.path(trial))

    def _ask(self, number: int, trial: Trial | None) -> tuple[Trial, Any]:
        """A new trial, or a known one as it stood, with Optuna's counterpart of it."""
        with self.lock:
            if trial:
                self.study.enqueue_trial(self.space.as_parameters(trial.values))
            values = self.space.suggest(live := self.study.ask())
            if trial is None:
                self.all.append(trial := Trial(number, values, self.space.written))
                self._save(trial)
            for mark, score in enumerate(trial.marks, 1):
                if score is not None:
                    live.report(score, mark)
        return trial, live

    def _try(self, crew: Crew, trial: Trial, live: Any) -> None:
        latest = trial.marks[-1] if trial.marks else None

        def hopeless(line: Line) -> bool:
            nonlocal latest
            latest = line.get("eval/score", latest)
            while not trial.pruned and len(trial.marks) < min(
                int(line["share"] * MARKS), MARKS - 1
            ):
                trial.marks.append(latest)
                if latest is not None:
                    live.report(latest, len(trial.marks))
                    trial.pruned = self.prunes and bool(live.should_prune())
                self._save(trial)
            return trial.pruned

        try:
            with self.lock:
                entry = self._entry(trial)
        except SparringError as error:  # Values that are each allowed may not go together.
            entries.write(self.path(trial) / entries.FAILURE, f"{error}\n")
            crew.tell(f"trial {trial.number}", {"state": "failed", "message": str(error)})
        else:
            crew.train(entry, hopeless)
            trial.score = None if trial.pruned else entry.score()
            self._save(trial)
        self._conclude(live, trial)

    def _conclude(self, live: Any, trial: Trial) -> None:
        states = self.optuna.trial.TrialState
        unscored = states.PRUNED if trial.pruned else states.FAIL
        self.study.tell(live, trial.score, unscored if trial.score is None else states.COMPLETE)

    def _save(self, trial: Trial) -> None:
        entries.write(self.path(trial) / RECORD, json.dumps(dataclasses.asdict(trial), indent=2))
