"""Where jobs are done: what every pool promises, and the pool of this machine."""

import contextlib
import queue
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

import psutil

from sparring.core import child
from sparring.runs import cluster, inputs
from sparring.studies.remote import RayPool
from sparring.studies.worker import Job, Lines, Worker


class Pool(Protocol):
    size: int
    """How many jobs may be under way at once, each from a thread of its own."""

    def perform(self, job: Job) -> Lines: ...

    def stop(self) -> None:
        """From now on every job, begun or not, soon raises `Interrupted`."""


class LocalPool:
    def __init__(self, workers: int | None, memory: int) -> None:
        cores = _idlest_cores()
        fitting = max(1, psutil.virtual_memory().available // memory)
        self.size = workers or min(len(cores), fitting)
        own = cores if self.size <= len(cores) else [None] * self.size
        self.workers = [Worker(core) for core in own[: self.size]]
        # Last in, first out: a worker that has already compiled is taken before a new one.
        self.idle: queue.LifoQueue[Worker] = queue.LifoQueue()
        for worker in reversed(self.workers):
            self.idle.put(worker)

    def perform(self, job: Job) -> Lines:
        worker = self.idle.get()
        try:
            yield from worker.perform(job)
        finally:
            self.idle.put(worker)

    def stop(self) -> None:
        for worker in self.workers:
            worker.stop(retire=True)

    def close(self) -> None:
        for worker in self.workers:
            worker.close()


@contextlib.contextmanager
def open_pool(
    ray: str | None, workers: int | None, memory: int, files: Iterable[Path]
) -> Iterator[Pool]:
    """For jobs that each need `memory` bytes, and the user's `files`."""
    if ray is None:
        with contextlib.closing(LocalPool(workers, memory)) as pool:
            yield pool
    else:
        parcel = inputs.parcel(files)
        with cluster.connected(ray) as connection:
            yield RayPool(connection, workers, memory, parcel)


def _idlest_cores() -> list[int | None]:
    loads: dict[int | None, float] = dict(enumerate(psutil.cpu_percent(0.1, percpu=True)))
    return sorted(child.cores(), key=lambda core: loads.get(core, 0))
