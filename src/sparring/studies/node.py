"""A job as a Ray task, on a node that shares no disk with the driver."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sparring.core.errors import SparringError
from sparring.runs import cluster
from sparring.runs.mirror import Changes, Mirror, unpack
from sparring.studies.worker import Job, Line, Worker

_idle: dict[str, Worker] = {}
"""The worker process of this Ray worker's last job, by study, with its compiled programs."""


class News(NamedTuple):
    line: Line | None
    changes: Changes
    """To the run's folder. They are sent after each checkpoint, and at the end."""
    failure: str | None = None


def perform(study: str, parcel: Changes, function: str, files: Changes) -> Iterator[News]:
    """Call `function` on a folder of these `files`, from where the `parcel` is unpacked."""
    worker = _idle.pop(study, None) or Worker(directory=cluster.scratch())
    _idle.clear()
    home, failure = Path(str(worker.directory)), None
    if worker.process is None:
        unpack(parcel, home)
    with tempfile.TemporaryDirectory(dir=home, ignore_cleanup_errors=True) as name:
        unpack(files, folder := Path(name))
        # A config names this node's paths, so the driver keeps its own.
        mirror = Mirror(folder, lambda name: not name.endswith("config.toml"))
        mirror.changes()
        saved = _checkpoints(folder)
        try:
            with contextlib.closing(worker.perform(Job(function, folder))) as lines:
                for line in lines:
                    before, saved = saved, _checkpoints(folder)
                    yield News(line, mirror.changes() if saved != before else {})
        except SparringError as error:
            failure = str(error).replace(str(home), "")
        _idle[study] = worker
        yield News(None, mirror.changes(), failure)


def _checkpoints(folder: Path) -> set[Path]:
    return set(folder.glob("**/checkpoints/*.safetensors"))
