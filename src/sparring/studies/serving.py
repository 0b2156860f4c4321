"""A worker process, from inside: it does one job after another for its driver.

Orders come as JSON lines on standard input, and replies go back on standard output.
"""

import _thread
import gc
import json
import os
import pkgutil
import queue
import signal
import sys
import threading
import traceback
from pathlib import Path
from typing import Any

import psutil

from sparring.core import child
from sparring.core.errors import Interrupted, SparringError, failure

OUTPUT = "output.txt"
"""In a run's folder: whatever was printed while it ran."""
GRACE = 30.0
"""The seconds that a job has to save itself, once it is told to stop."""


class Server:
    def __init__(self) -> None:
        self.pipe, self.replies = child.take_pipes()
        self.orders: queue.SimpleQueue[dict[str, str]] = queue.SimpleQueue()
        self.deadline: threading.Timer | None = None

    def serve(self) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=self._listen, daemon=True).start()
        while True:
            order = self.orders.get()
            self._reply(self._perform(order["function"], Path(order["folder"])))
            gc.collect()  # Or the last run's replay might still be there beside the next one's.

    def _perform(self, function: str, folder: Path) -> dict[str, str]:
        _print_to(folder / OUTPUT)
        try:
            pkgutil.resolve_name(function)(folder, lambda line: self._reply({"line": line}))
        except Interrupted:
            return {"end": "stopped"}
        except SparringError as error:
            return {"end": "failed", "message": str(error)}
        except Exception as error:
            traceback.print_exc()
            return {"end": "failed", "message": str(failure("The run failed", error))}
        finally:
            if self.deadline:
                self.deadline.cancel()
            _print_to(Path(os.devnull))
            if not (folder / OUTPUT).stat().st_size:
                (folder / OUTPUT).unlink()
        return {"end": "done"}

    def _reply(self, reply: dict[str, Any]) -> None:
        self.replies.write(json.dumps(reply).encode() + b"\n")
        self.replies.flush()

    def _listen(self) -> None:
        """An empty order says to stop. The pipe ends when the driver does, however it dies."""
        for order in map(json.loads, self.pipe):
            if order:
                self.orders.put(order)
            else:
                self.deadline = threading.Timer(GRACE, os._exit, [1])
                self.deadline.start()
                _thread.interrupt_main()
        os._exit(0)


def _print_to(file: Path) -> None:
    with file.open("ab") as output:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(output.fileno(), stream.fileno())


if __name__ == "__main__":
    if cores := [int(core) for core in sys.argv[1:]]:
        psutil.Process().cpu_affinity(cores)
    try:
        Server().serve()
    except KeyboardInterrupt:
        os._exit(130)
