"""A worker process, from outside."""

import contextlib
import json
import subprocess
import threading
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple

from sparring.core import child
from sparring.core.errors import Interrupted, SparringError
from sparring.runs.cluster import ONE_THREAD
from sparring.studies import serving

Line = dict[str, Any]
Lines = Generator[Line, None, None]
"""A job's metrics as they are written. Closing it stops the job, and a failure is raised."""


class Job(NamedTuple):
    function: str
    """As `module:name`. It is called with the folder and a watcher."""
    folder: Path
    resumes: bool = True
    """Whether it needs the folder's checkpoints."""


class Worker:
    """Its process starts with the first job, and starts again if it has died."""

    def __init__(self, core: int | None = None, directory: Path | None = None) -> None:
        self.core, self.directory = core, directory
        self.process: Any = None
        self.lock = threading.Lock()
        self.stopping = self.retired = False

    def perform(self, job: Job) -> Lines:
        with self.lock:
            if self.retired:
                raise Interrupted
            if self.process is None or self.process.poll() is not None:
                self._start()
            self.stopping = False
            self._send({"function": job.function, "folder": str(job.folder)})
        reply: Line = {}
        try:
            while "line" in (reply := self._receive()):
                yield reply["line"]
        except GeneratorExit:
            self.stop()
            while "line" in (reply := self._receive()):
                pass
            raise
        finally:
            # An order to stop that came too late for this job would hit the next one.
            if "end" not in reply or (self.stopping and reply["end"] != "stopped"):
                self._end()
        if self.stopping and reply.get("end") != "done":
            raise Interrupted
        if reply.get("end") == "failed":
            raise SparringError(reply["message"])
        if reply.get("end") != "done":
            raise SparringError(
                f"The run's process ended with code {self.process.returncode}. It may have run "
                f"out of memory, or its game may have crashed: see {serving.OUTPUT}."
            )

    def stop(self, retire: bool = False) -> None:
        """Tell the job to save itself and end. A retired worker takes no other."""
        with self.lock:
            self.retired |= retire
            if self.process is not None and not self.stopping:
                self.stopping = True
                self._send({})

    def close(self) -> None:
        self.stop(retire=True)
        if self.process is not None:
            self.process.kill()
            self._end()

    def _start(self) -> None:
        if self.process is not None:
            self._end()
        core = [] if self.core is None else [str(self.core)]
        self.process = child.spawn([serving.__name__, *core], ONE_THREAD, self.directory)

    def _end(self) -> None:
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def _send(self, order: dict[str, str]) -> None:
        with contextlib.suppress(OSError, ValueError):  # It has died, which the replies will show.
            self.process.stdin.write(json.dumps(order).encode() + b"\n")
            self.process.stdin.flush()

    def _receive(self) -> Line:
        """Empty once the process has died."""
        try:
            return json.loads(self.process.stdout.readline())
        except ValueError:
            return {}
