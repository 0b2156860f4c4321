"""Runs independent compiled jobs on several threads, since each keeps only one core busy."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
Pulse = Callable[[], None]


def in_lanes(
    job: Callable[[int, Pulse], T | None], items: Iterable[int], lanes: int, pulse: Pulse
) -> list[T]:
    """The results in order, up to the first None. Jobs call their pulse often, to be stopped."""
    over = threading.Event()

    def heed() -> None:
        if over.is_set():
            raise CancelledError
        pulse()

    with ThreadPoolExecutor(lanes) as pool:
        results = (pool.map if lanes > 1 else map)(job, items, itertools.repeat(heed))
        try:
            return list(iter(results.__next__, None))
        finally:
            over.set()
            pool.shutdown(cancel_futures=True)
