"""A Ray cluster as a pool. Ray places the jobs, and their folders are kept up to date here."""

import threading
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparring.core.errors import Interrupted, SparringError
from sparring.runs import cluster, files, inputs, tables
from sparring.runs.folder import Folder, as_toml
from sparring.runs.mirror import Changes, Mirror
from sparring.studies import node
from sparring.studies.worker import Job, Lines


class RayPool:
    def __init__(self, ray: Any, workers: int | None, memory: int, parcel: Changes) -> None:
        self.ray, self.stopping = ray, threading.Event()
        self.size = workers or max(1, int(ray.cluster_resources().get("CPU", 0)))
        offers = [one["Resources"] for one in ray.nodes() if one["Alive"]]
        # A task that asked for more than any node has would wait for ever.
        largest = max((one.get("memory", 0) for one in offers if one.get("CPU")), default=memory)
        # Ray's own retry would start from the first step again, and ours from the last checkpoint.
        options = {"num_cpus": 1, "memory": int(min(memory, largest)), "max_retries": 0}
        self.task = ray.remote(**options)(node.perform)
        self.study, self.parcel = uuid.uuid4().hex, ray.put(parcel)

    def perform(self, job: Job) -> Lines:
        with Folder(job.folder).locked():
            losses = 0
            while True:
                try:
                    for news in self._news(job):
                        _take_in(news.changes, job.folder)
                        losses = 0 if news.changes else losses
                        if news.failure:
                            raise SparringError(news.failure)
                        if news.line is None:
                            return
                        yield news.line
                    raise SparringError("Ray ended the run before it was finished.")
                except self.ray.exceptions.RayError as error:
                    if (losses := losses + 1) == cluster.ATTEMPTS:
                        raise SparringError(
                            f"Ray lost the run {losses} times in a row: {error}"
                        ) from error

    def stop(self) -> None:
        self.stopping.set()

    def _news(self, job: Job) -> Iterator[node.News]:
        stream = self.task.remote(self.study, self.parcel, job.function, _outgoing(job))
        try:
            while not self.stopping.is_set():
                if self.ray.wait([stream], timeout=0.2)[0]:
                    if (reference := next(stream, None)) is None:
                        return
                    news = self.ray.get(reference)
                    if news.line is None:
                        stream = None
                    yield news
            raise Interrupted
        finally:
            if stream is not None:
                self.ray.cancel(stream)


def _outgoing(job: Job) -> Changes:
    content = Mirror(job.folder, lambda name: job.resumes or "checkpoints/" not in name).changes()
    configs = {}
    for name in (name for name in content if name.endswith("config.toml")):
        table = tables.read(job.folder / name)
        if Path(table["run"].get("start_from", "")).is_relative_to(job.folder.resolve()):
            del table["run"]["start_from"]  # It is the stage before, which `resume` finds itself.
        configs[name] = as_toml(inputs.travelling(table)).encode()
    return {**content, **configs}


def _take_in(changes: Changes, folder: Path) -> None:
    """In an order that leaves a run which can go on, wherever this process dies."""

    def turn(name: str) -> tuple[bool, ...]:
        return changes[name] is None, "metrics" in name, name.endswith("last.safetensors")

    for name in sorted(changes, key=turn):
        path, content = folder / name, changes[name]
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with files.whole(path) as partial:
                partial.write_bytes(content)
