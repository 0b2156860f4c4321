"""Wall-clock time that stands still while the machine sleeps."""

import threading
import time

_BEAT = 0.5
_ASLEEP = 3.0


class Stopwatch:
    """A thread beats twice a second. Of a long gap between beats, only CPU time counts.

    The monotonic clock alone will not do: on some systems it runs on through sleep.
    """

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds, self._wall, self._cpu = seconds, time.monotonic(), time.process_time()
        self._lock, self._stopped = threading.Lock(), threading.Event()
        threading.Thread(target=self._beat, daemon=True).start()

    def seconds(self) -> float:
        with self._lock:
            wall, cpu = time.monotonic(), time.process_time()
            gap = wall - self._wall
            self._seconds += gap if gap < _ASLEEP else min(gap, cpu - self._cpu)
            self._wall, self._cpu = wall, cpu
            return self._seconds

    def add(self, seconds: float) -> None:
        with self._lock:
            self._seconds += seconds

    def close(self) -> None:
        self._stopped.set()

    def _beat(self) -> None:
        while not self._stopped.wait(_BEAT):
            self.seconds()
