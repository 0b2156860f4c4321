"""What a study and a sweep give back."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sparring.maths.intervals import mean_interval
from sparring.studies.entries import Entry
from sparring.studies.trials import Trial


@dataclass(frozen=True)
class Outcome:
    """One run. It can be given wherever a player or a path is asked for."""

    path: Path
    game: str
    algo: str
    variant: str
    seed: int
    score: float | None
    failure: str | None

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Study:
    path: Path
    runs: list[Outcome]
    skipped: int
    """How many runs were finished already."""
    report: Path | None
    """The report's page. There is none if no run finished."""

    @staticmethod
    def of(path: Path, runs: list[Entry], trained: int, report: Path | None) -> "Study":
        outcomes = [
            Outcome(run.path, *run.cell.labels, run.seed, run.score(), run.failure())
            for run in runs
        ]
        return Study(path, outcomes, len(runs) - trained, report)

    @property
    def failed(self) -> list[Outcome]:
        return [run for run in self.runs if run.score is None]

    def scores(self) -> list[dict[str, Any]]:
        """Of each game, algorithm and variant: the mean over seeds, and its 95% interval."""
        cells: dict[tuple[str, str, str], list[float]] = {}
        for run in self.runs:
            if run.score is not None:
                cells.setdefault((run.game, run.algo, run.variant), []).append(run.score)
        return [
            {"game": game, "algo": algo, "variant": variant, "seeds": len(scores)}
            | {"score": float(np.mean(scores)), "interval": _interval(scores)}
            for (game, algo, variant), scores in cells.items()
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "study": str(self.path),
            "runs": len(self.runs),
            "skipped": self.skipped,
            "failed": [{"run": str(run.path), "message": run.failure} for run in self.failed],
            "scores": self.scores(),
            "report": self.report and str(self.report),
        }

    def __fspath__(self) -> str:
        return str(self.path)


@dataclass(frozen=True)
class Sweep:
    path: Path
    config: Path
    """The winner's settings, for `sparring train --config`."""
    trials: list[Trial]
    winner: Trial
    rerun: Study
    """The winner on new seeds. Its own trial's score is flattered by having been picked."""

    def to_dict(self) -> dict[str, Any]:
        finished = sum(trial.score is not None for trial in self.trials)
        pruned = sum(trial.pruned for trial in self.trials)
        failed = len(self.trials) - finished - pruned
        return {
            "sweep": str(self.path),
            "config": str(self.config),
            "trials": {"finished": finished, "pruned": pruned, "failed": failed},
            "winner": self.winner.number,
            "settings": self.winner.values,
            "trial_score": self.winner.score,
            "rerun": self.rerun.to_dict(),
        }


def _interval(scores: list[float]) -> list[float | None]:
    return [end if math.isfinite(end) else None for end in mean_interval(np.array(scores))]
