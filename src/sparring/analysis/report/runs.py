"""Finds the runs under a folder, and reads what a report needs of each."""

import dataclasses
import json
import math
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from sparring.analysis.history import History
from sparring.core.errors import SparringError, blaming
from sparring.core.user_code import portable
from sparring.runs.config import decisive
from sparring.runs.folder import Folder
from sparring.runs.tables import Table, section

LABELS, FAILURE = "study.json", "failure.txt"
"""What a study adds to the folder of a run."""
SCORES = ("eval/score", "train/score")
_OWN_FOLDERS = ("stages", "sides", "checkpoints", "snapshots")


@dataclass(frozen=True, eq=False)
class Run:
    path: Path
    name: str
    """Its path from the folder that is reported on."""
    status: Literal["finished", "unfinished", "failed", "damaged", "repeat"] = "unfinished"
    reason: str = ""
    game: str = ""
    algo: str = ""
    variant: str = ""
    seed: int | None = None
    settings: Table = field(default_factory=dict)
    """By dotted key."""
    versions: Table = field(default_factory=dict)
    series: dict[str, np.ndarray] = field(default_factory=dict)
    """For the scores and each loss, three rows: steps, seconds and values."""
    last: dict[str, float] = field(default_factory=dict)
    """The last line of metrics, which in a finished run is the test."""

    @property
    def score(self) -> float:
        return self.last["test/score"]

    @property
    def replay(self) -> Path | None:
        return file if (file := self.path / "replay.html").is_file() else None


def find(root: Path) -> list[Run]:
    return [_read(Folder(path), root) for path in _folders(root)]


def _folders(root: Path) -> Iterator[Path]:
    seen: set[Path] = set()
    for folder, inside, files in os.walk(root, onerror=_refuse, followlinks=True):
        path = Path(folder)
        if path.resolve() in seen:
            inside.clear()
            continue
        seen.add(path.resolve())
        is_run = bool({"metrics.jsonl", LABELS} & set(files)) or (
            "config.toml" in files and b"[versions]" in (path / "config.toml").read_bytes()
        )
        skipped = _OWN_FOLDERS if is_run else ()
        inside[:] = sorted(name for name in inside if name not in skipped and name[0] != ".")
        if is_run:
            yield path


def _refuse(error: OSError) -> None:
    raise error


def _read(folder: Folder, root: Path) -> Run:
    path = folder.path
    run = Run(path, path.relative_to(root).as_posix() if path != root else path.resolve().name)
    try:
        if (path / LABELS).exists():
            run = _labelled(run)
        if folder.config.exists() or folder.metrics.exists():
            run = _configured(run, folder)  # With damaged metrics, it still belongs to its method.
            run = _measured(run, folder)
        else:
            run = dataclasses.replace(run, reason="It has not started.")
    except SparringError as error:
        run = dataclasses.replace(run, status="damaged", reason=str(error))
    if run.status != "finished" and (path / FAILURE).is_file():
        message = (path / FAILURE).read_text("utf-8-sig", "replace").strip()
        return dataclasses.replace(run, status="failed", reason=message)
    return run


def _labelled(run: Run) -> Run:
    with blaming(LABELS):
        match json.loads((run.path / LABELS).read_bytes()):
            case {
                "format": 1,
                "game": str(game),
                "algo": str(algo),
                "variant": str(variant),
                "seed": int(seed),
            }:
                return dataclasses.replace(run, game=game, algo=algo, variant=variant, seed=seed)
        raise SparringError("it does not give a game, algo, variant and seed in format 1")


def _configured(run: Run, folder: Folder) -> Run:
    with blaming("config.toml"):
        config = folder.read_config()
        settings, versions = _settings(config), section(config, "versions")
        for number, stage in enumerate(folder.stages(), 1):
            earlier = _settings(stage.read_config())
            earlier = earlier if number == 1 else _without_parent(earlier)
            settings = _without_parent(settings)
            settings |= {f"stage.{number}.{key}": value for key, value in earlier.items()}
        match config:
            case {
                "game": {"name": str(game)},
                "algo": {"name": str(algo)},
                "run": {"seed": int(seed)},
            }:
                run = dataclasses.replace(
                    run, game=run.game or portable(game), algo=algo, seed=seed
                )
                return dataclasses.replace(run, settings=settings, versions=versions)
        raise SparringError("it lacks game.name, algo.name or run.seed")


def _without_parent(settings: Table) -> Table:
    """A later stage starts from a folder of its own run, which is another path for each seed."""
    return {key: value for key, value in settings.items() if key != "run.start_from"}


def _settings(config: Table) -> Table:
    return {
        key: portable(value) if isinstance(value, str) else value
        for key, value in decisive(config).items()
        if key != "eval.seed"
    }


def _measured(run: Run, folder: Folder) -> Run:
    with blaming("metrics.jsonl"):
        history = History.read(folder)
    if not history.lines and not history.damaged:
        return dataclasses.replace(run, reason="It has logged nothing yet.")
    # Until a learner has begun to update, it logs losses of zero.
    learning = History([line for line in history.lines if line.get("algo/updates") != 0], 0)
    losses = [name for name in history.names if name.startswith("algo/") and name.endswith("loss")]
    series = {name: _series(history, name) for name in SCORES}
    series |= {name: _series(learning, name) for name in losses}
    last = history.lines[-1] if history.lines else {}
    run = dataclasses.replace(run, series={k: v for k, v in series.items() if v.size}, last=last)
    budget = None if "run.stop_at" in run.settings else run.settings.get("run.steps")
    extended = isinstance(budget, int) and last.get("steps", 0) < budget
    if last and ("test/score" not in last or extended):
        return dataclasses.replace(run, reason=f"It has got to step {last['steps']:,.0f}.")
    if history.damaged:
        raise SparringError(f"Lines of metrics.jsonl that cannot be read: {history.damaged}.")
    if not math.isfinite(run.score):
        raise SparringError(f"Its test score is {run.score}.")
    return dataclasses.replace(run, status="finished")


def _series(history: History, name: str) -> np.ndarray:
    (steps, values), (seconds, _) = history.series(name), history.series(name, "seconds")
    return np.array([steps, seconds, values])[:, np.isfinite(values)]
