"""The runs of a study as they stand on disk, and the folder that holds them."""

import contextlib
import dataclasses
import json
import shutil
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sparring.analysis.history import History
from sparring.analysis.report.runs import FAILURE, LABELS
from sparring.core.errors import SparringError, blaming
from sparring.runs import files, stages, tables
from sparring.runs.config import decisive
from sparring.runs.folder import Folder, as_toml
from sparring.runs.inputs import SCRIPT
from sparring.runs.tables import Table
from sparring.studies.plan import Cell, checksum

CHECKSUMS = "checksums.json"


@dataclass(frozen=True)
class Entry:
    """One run."""

    cell: Cell
    seed: int
    path: Path

    @property
    def label(self) -> str:
        return f"{self.cell.label} seed {self.seed}"

    def score(self) -> float | None:
        """Of its final test. Only a finished run has one."""
        scores = History.read(Folder(self.path)).series("test/score")[1]
        return float(scores[-1]) if len(scores) else None

    def failure(self) -> str | None:
        file = self.path / FAILURE
        return file.read_text(encoding="utf-8").strip() if file.exists() else None

    def fail(self, message: str) -> None:
        write(self.path / FAILURE, message + "\n")

    def lay_out(self) -> None:
        """Make it a run that `resume` can start or go on with."""
        cell, folder = self.cell, Folder(self.path)
        labels = {"game": cell.game, "algo": cell.algo, "variant": cell.variant, "seed": self.seed}
        write(self.path / LABELS, json.dumps({"format": 1, **labels}))
        (self.path / FAILURE).unlink(missing_ok=True)
        with folder.locked():
            if not _has_results(folder):
                # A run that failed before its first step may have had other settings.
                shutil.rmtree(folder.checkpoints.path, ignore_errors=True)
                shutil.rmtree(folder.stage(1).path.parent, ignore_errors=True)
                folder.last.unlink(missing_ok=True)
                write(self.path / CHECKSUMS, json.dumps(list(cell.checksums.values())))
            seeded = [
                dataclasses.replace(config, run=dataclasses.replace(config.run, seed=self.seed))
                for config in cell.configs
            ]
            stages.lay_out(folder, seeded)
        for file, planned in cell.checksums.items():
            if file.suffix == ".py" and checksum(file) != planned:
                raise SparringError(f"{file} was edited after this command began.")


def refuse_changes(cell: Cell, path: Path, allow_edits: bool) -> None:
    """Refuse a cell whose settings or files are not those of the results in this run's folder."""
    if not _has_results(folder := Folder(path)):
        return
    old = _comparable([home.read_config() for home in (*folder.stages(), folder)])
    new = _comparable([tables.nest(tomllib.loads(as_toml(c.table()))) for c in cell.configs])
    if changed := [key for key in new | old if new.get(key) != old.get(key)]:
        was, now = (json.dumps(one.get(changed[0]), default=str) for one in (old, new))
        raise SparringError(
            f"{path} was trained with {changed[0]} = {was}, and it is now {now}. Old and new "
            "results are not mixed: put the change in a new variant, or choose another --out."
        )
    with blaming(str(record := path / CHECKSUMS)):
        known = json.loads(record.read_bytes()) if record.exists() else []
    edited = [file for file, value in cell.checksums.items() if value not in known]
    if edited and not allow_edits:
        raise SparringError(
            f"{edited[0]} has changed since {path} was trained. Choose another --out, or give "
            "--allow-edits if the change cannot affect the results."
        )


class Home:
    """The folder of a study or a sweep, which is known by its copy of the user's file."""

    def __init__(self, path: Path, kind: str) -> None:
        self.path = path.expanduser()
        self.copy = self.path / f"{kind}.resolved.toml"
        if self.path.exists() and not self.copy.exists():
            seen = [self.path] if self.path.is_file() else self.path.glob("[!.]*")
            if any(seen):
                raise SparringError(
                    f"{self.path} holds something other than a {kind}. Choose another --out."
                )

    @contextlib.contextmanager
    def claimed(self, table: Table) -> Iterator[None]:
        text = as_toml(table)
        with Folder(self.path).locked():
            write(self.copy, text)
            yield


def write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with files.whole(file) as partial:
        partial.write_bytes(text.encode(errors="replace"))


def _has_results(folder: Folder) -> bool:
    saved = any(any(home.checkpoints.steps()) for home in (folder.stage(1), folder))
    return saved or "test/score" in History.read(folder).names


def _comparable(configs: list[Table]) -> Table:
    """The settings that decide results. A file may have moved: its checksum speaks for it."""
    settings = {}
    for number, config in enumerate(configs, 1):
        for key, value in decisive(config).items():
            if key != "run.start_from" or number == 1:
                moves = isinstance(value, str) and Path(value.removeprefix(SCRIPT)).is_absolute()
                stage = f" in stage {number}" if number < len(configs) else ""
                settings[key + stage] = Path(value).name if moves else value
    return settings
