"""Writes a run's metrics, policies and checkpoints to its folder, and reads a checkpoint back."""

import contextlib
import dataclasses
import json
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pydantic
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog
from tensorboardX.proto.summary_pb2 import Summary

from sparring.core.data import Tree
from sparring.core.errors import SparringError
from sparring.engine.position import Position
from sparring.engine.trainer import Kept
from sparring.runs import files, policy_file
from sparring.runs.folder import Folder
from sparring.runs.policy_file import Header
from sparring.runs.versions import FORMAT

KEPT_CHECKPOINTS = 2
FLUSH_SECONDS = 5.0
"""The time between flushes of the TensorBoard file, each of which waits for the disk."""
Watcher = Callable[[dict[str, Any]], None]
"""Is shown each line of metrics as it is written."""


@dataclasses.dataclass(frozen=True)
class Checkpoint:
    arrays: files.Arrays
    position: Position
    logged_bytes: int
    """How much of the metrics file had been written."""

    @staticmethod
    def latest(folder: Folder) -> "Checkpoint | None":
        if not (saved := folder.checkpoints.steps()):
            if folder.last.exists():
                raise SparringError(
                    f"The checkpoints of {folder.path} are gone, so it cannot go on."
                )
            return None
        try:
            arrays, header = files.load(folder.checkpoints.at(saved[-1]), "checkpoint")
        except SparringError as error:
            hint = f" Remove it to go on from step {saved[-2]:,}." if len(saved) > 1 else ""
            raise SparringError(f"{error}{hint}") from error
        position = pydantic.TypeAdapter(Position).validate_python(header["position"])
        return Checkpoint(arrays, position, header["logged_bytes"])


class FolderRecorder:
    """Starts by taking back what was logged after the checkpoint, since that is played again."""

    def __init__(
        self,
        folder: Folder,
        headers: list[Header],
        start: Checkpoint | None,
        watcher: Watcher | None,
    ) -> None:
        self.folder, self.watcher = folder, watcher
        self.headers = {header.side: header for header in headers}
        self.homes = {header.side: folder.partner(header.side) for header in headers[1:]}
        self.homes[headers[0].side] = folder
        self.writer = ThreadPoolExecutor(1)
        self.writing: Future | None = None
        self.flushed = 0.0
        steps = start.position.steps if start else 0
        for series in (folder.checkpoints, *(home.snapshots for home in self.homes.values())):
            series.path.mkdir(parents=True, exist_ok=True)
            series.remove_unfinished()
            for later in series.steps():
                if later > steps:
                    series.at(later).unlink()
        self.metrics = folder.metrics.open("ab")
        self.metrics.truncate(min(start.logged_bytes if start else 0, self.metrics.tell()))
        self.events = EventsWriter(str(folder.path.resolve() / "events"), f".{steps}")
        self.events.write_event(
            Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
        )

    def log(self, position: Position, metrics: dict[str, float]) -> None:
        line = {"steps": position.steps, "seconds": round(position.seconds, 3)}
        line |= {"episodes": position.episodes, "progress": position.progress, **metrics}
        self.metrics.write(json.dumps(line | {"format": FORMAT}).encode() + b"\n")
        self.metrics.flush()
        values = [Summary.Value(tag=name, simple_value=value) for name, value in metrics.items()]
        event = Event(wall_time=time.time(), step=position.steps, summary=Summary(value=values))
        self.events.write_event(event)
        if position.seconds > self.flushed + FLUSH_SECONDS:
            self.flushed = position.seconds
            self.events.flush()
        if self.watcher:
            self.watcher(line | {"share": position.share})

    def snapshot(self, kept: dict[str, Kept], steps: int) -> None:
        for side, home in self.homes.items():
            self._save(home.snapshots.at(steps), side, kept[side], steps)

    def best(self, side: str, kept: Kept, steps: int, score: float | None = None) -> None:
        self._save(self.homes[side].best, side, kept, steps, score)

    def checkpoint(self, state: Tree, last: dict[str, Kept], position: Position) -> None:
        """Copies the state, and leaves the writing to a thread, since replay can be gigabytes."""
        self.wait()
        logged = self.folder.metrics.stat().st_size
        header = {"position": dataclasses.asdict(position), "logged_bytes": logged}
        copied = jax.tree.map(np.array, state)
        self.writing = self.writer.submit(self._write, copied, last, position.steps, header)

    def wait(self) -> None:
        """Returns once the latest checkpoint is on disk, or raises what stopped it."""
        writing, self.writing = self.writing, None
        if writing is not None:
            writing.result()

    def close(self) -> None:
        with self.metrics, contextlib.closing(self.events), self.writer:
            self.wait()

    def _write(
        self, state: Tree, last: dict[str, Kept], steps: int, header: dict[str, Any]
    ) -> None:
        series = self.folder.checkpoints
        files.save(series.at(steps), "checkpoint", state, header)
        for old in series.steps()[:-KEPT_CHECKPOINTS]:
            series.at(old).unlink()
        for side, home in self.homes.items():
            self._save(home.last, side, last[side], steps)

    def _save(
        self, path: Path, side: str, kept: Kept, steps: int, score: float | None = None
    ) -> None:
        policy_file.save(
            path, kept, dataclasses.replace(self.headers[side], steps=steps, score=score)
        )
