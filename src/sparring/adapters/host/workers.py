"""Copies of a slow environment, spread over processes that run `worker.py`."""

import contextlib
import json
import os
import signal
import threading
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import psutil

from sparring.adapters.host import wire
from sparring.adapters.host.making import UNNAMED, Recipe
from sparring.core import child
from sparring.core.data import Reads, Row
from sparring.core.errors import SparringError
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec

PATIENCE = 300.0
START_SECONDS = 120.0
"""What a worker may take to start, on top of its patience."""
_TICK = 0.25


@dataclass(frozen=True)
class Hosting:
    """How the copies of an outside environment are run."""

    workers: Literal["auto"] | int = "auto"
    patience: float = PATIENCE
    """The seconds that a worker may take for a step of all its copies."""
    rotate: bool = False


class Worker:
    def __init__(self, number: int, copies: slice, game: str) -> None:
        self.copies, self.hung, self.waited = copies, False, 0.0
        self.label = f"Worker {number} of {game} (copies {copies.start} to {copies.stop - 1})"
        self.allowed: float | None = None
        """The seconds that an answer may take, while one is awaited."""
        threads = {"OMP_NUM_THREADS": os.environ.get("OMP_NUM_THREADS", "1")}
        self.process = child.spawn(["sparring.adapters.host.worker"], threads)

    def tell(self, kind: bytes, body: bytes = b"") -> None:
        with contextlib.suppress(OSError):  # A dead worker is found by the next `answer`.
            wire.send(self.process.stdin, kind, body)

    def answer(self, seconds: float) -> bytes:
        self.waited, self.allowed = 0.0, seconds
        try:
            kind, body = wire.receive(self.process.stdout)
        except EOFError:
            raise SparringError(f"{self.label} {self._fate(seconds)}") from None
        finally:
            self.allowed = None
        if kind == wire.FAILED:
            raise SparringError(f"{self.label}: {body.decode()}")
        return body

    def stop(self, grace: float) -> None:
        """End the worker and whatever it started. One that is stuck prints where."""
        family = []
        with contextlib.suppress(psutil.Error):
            if self.process.poll() is None:
                family = [own := psutil.Process(self.process.pid), *own.children(recursive=True)]
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        for end, seconds in ((psutil.Process.terminate, grace), (psutil.Process.kill, 1)):
            for process in psutil.wait_procs(family, seconds)[1]:
                with contextlib.suppress(psutil.Error):
                    end(process)
        self.process.wait()

    def _fate(self, seconds: float) -> str:
        if self.hung:
            return (
                f"gave no answer in {seconds:g} s, and was stopped. If a step can really take "
                "that long, raise run.worker_seconds."
            )
        code = self.process.wait()
        if code == -getattr(signal, "SIGKILL", 9):
            return "was killed, as happens when memory runs out."
        return f"died of {signal.Signals(-code).name}." if code < 0 else f"exited with code {code}."


class WorkerBatch:
    """Gives the same rows as a `SerialBatch`."""

    def __init__(
        self,
        recipe: Recipe,
        hosting: Hosting,
        spec: GameSpec,
        copies: int,
        reads: Reads,
        count: int,
    ) -> None:
        if recipe.name.startswith(UNNAMED):
            raise SparringError(
                f"Workers cannot find {spec.name}. Put the function at the top of a file other "
                "than your main script, or set run.workers=0."
            )
        self.patience, self.row = hosting.patience, blank_row(spec, reads, copies)
        self.arrays, (self.actions, _) = wire.row_arrays(self.row), wire.blank_orders(spec, copies)
        edges = pairwise(np.linspace(0, copies, count + 1).astype(int).tolist())
        self.workers = [Worker(at, slice(*own), spec.name) for at, own in enumerate(edges)]
        self.closed = threading.Event()
        threading.Thread(target=_watch, args=[self.workers, self.closed], daemon=True).start()
        setup: dict[str, Any] = {
            "name": recipe.name,
            "options": recipe.options,
            "rotate": hosting.rotate,
        }
        setup |= {"groups": sorted(reads.groups), "state": reads.state, "parent": os.getpid()}
        with contextlib.ExitStack() as failing:
            failing.callback(self.close)
            for worker in self.workers:
                worker.tell(wire.OPEN, _json(setup, worker.copies.stop - worker.copies.start))
            for worker in self.workers:
                if worker.answer(START_SECONDS + self.patience) != recipe.likeness(spec):
                    raise SparringError(
                        f"{worker.label} would play another game than this process, where its "
                        "spaces, code or global values have changed since it was imported."
                    )
            failing.pop_all()

    def step(self, actions: dict[str, np.ndarray], seeds: np.ndarray) -> Row:
        for group, own in self.actions.items():
            own[...] = actions[group]
        orders = [*self.actions.values(), seeds.astype(np.int32)]
        for worker in self.workers:
            worker.tell(wire.STEP, wire.pack(array[worker.copies] for array in orders))
        for worker in self.workers:
            body = worker.answer(self.patience)
            wire.unpack(body, (array[worker.copies] for array in self.arrays))
        return self.row

    def interrupt(self) -> None:
        for worker in self.workers:
            worker.tell(wire.INTERRUPT)

    def picture(self) -> None:
        return None

    def close(self) -> None:
        self.closed.set()
        for worker in self.workers:
            worker.stop(grace=3)
            worker.process.stdout.close()


def _json(setup: dict[str, Any], copies: int) -> bytes:
    text = json.dumps(setup | {"copies": copies}, default=repr)
    if json.loads(text)["options"] != setup["options"]:
        raise SparringError("Workers take only game.* settings that are numbers, text or lists.")
    return text.encode()


def _watch(workers: list[Worker], closed: threading.Event) -> None:
    """Counts ticks and not the clock, so that a laptop's sleep is no hang."""
    while not closed.wait(_TICK):
        for worker in workers:
            if (allowed := worker.allowed) is not None:
                worker.waited += _TICK
                if worker.waited > allowed and not worker.hung:
                    worker.hung = True
                    worker.stop(grace=0)
