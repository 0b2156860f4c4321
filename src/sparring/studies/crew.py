"""Keeps a pool busy with runs, and tells one watcher how they all stand."""

import contextlib
import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import jax

from sparring.core.errors import SparringError, blaming
from sparring.runs.recorder import Watcher
from sparring.runs.session import Session
from sparring.studies.entries import Entry
from sparring.studies.plan import Cell
from sparring.studies.pools import Pool
from sparring.studies.worker import Job, Line

T = TypeVar("T")
PROCESS_BYTES = 700_000_000
"""What a worker takes before any replay."""


def rehearse(cells: Iterable[Cell]) -> int:
    """Check all that can be checked without training. Gives the bytes that a run may need."""
    largest = 0
    for cell in cells:
        with blaming(cell.label), Session(cell.configs[0], None) as session:
            size = sum(leaf.nbytes for leaf in jax.tree.leaves(session.trainer.learning))
        largest = max(largest, size)
        del session
    return PROCESS_BYTES + 2 * largest


class Crew:
    """`training` is the function that a worker calls to start a run or go on with it."""

    def __init__(
        self, pool: Pool, training: str, pulse: Callable[[], None], watcher: Watcher | None
    ) -> None:
        self.pool, self.training, self.pulse, self.watcher = pool, training, pulse, watcher
        self.lock = threading.Lock()
        self.ended = self.total = 0

    def expect(self, total: int, ended: int) -> None:
        self.total, self.ended = total, ended

    def each(self, function: Callable[[T], Any], items: list[T]) -> None:
        """Call `function` on the items, on as many at a time as the pool has room for."""
        # `futures.wait` would go through every waiting run at each pulse.
        done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        with ThreadPoolExecutor(self.pool.size) as threads:
            try:
                for item in items:
                    threads.submit(function, item).add_done_callback(done.put)
                left = len(items)
                while left:
                    with contextlib.suppress(queue.Empty):
                        done.get(timeout=0.2).result()
                        left -= 1
                    self.pulse()
            except BaseException:
                threads.shutdown(wait=False, cancel_futures=True)
                self.pool.stop()
                raise

    def train(self, entry: Entry, hopeless: Callable[[Line], bool] = lambda _: False) -> None:
        """To its end, or until a line of its metrics is `hopeless`. A failure is only noted."""
        end: Line = {"state": "pruned"}
        self.tell(entry.label, {"state": "running", "share": 0.0})
        try:
            entry.lay_out()
            job = Job(self.training, entry.path.absolute())
            with contextlib.closing(self.pool.perform(job)) as lines:
                for line in lines:
                    self.tell(entry.label, {"state": "running", **line})
                    if hopeless(line):
                        break
                else:
                    end = {"state": "finished", "score": entry.score()}
        except SparringError as error:
            entry.fail(str(error))
            end = {"state": "failed", "message": str(error)}
        self.tell(entry.label, end)

    def tell(self, run: str, news: Line) -> None:
        with self.lock:
            self.ended += news["state"] != "running"
            if self.watcher:
                self.watcher({"run": run, "ended": self.ended, "total": self.total, **news})
