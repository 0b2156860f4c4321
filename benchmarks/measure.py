"""Runs a command in a process of its own, and measures it from outside."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Measured:
    result: dict[str, Any]
    """The JSON object on the last line of standard output."""
    seconds: float
    megabytes: float
    """Peak resident memory."""


def measure(command: list[str], folder: str | None = None, **environment: str) -> Measured:
    began = time.monotonic()
    with tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | environment,
        )
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
    unit = 1e6 if sys.platform == "darwin" else 1e3
    seconds = time.monotonic() - began
    return Measured(json.loads(output.splitlines()[-1]), seconds, usage.ru_maxrss / unit)


def train(arguments: str, cold: bool = False, **environment: str) -> Measured:
    """`sparring train`, in a folder that is thrown away. Its metrics are in `result["lines"]`."""
    with tempfile.TemporaryDirectory() as scratch:
        run = Path(scratch, "run")
        command = [sys.executable, "-m", "sparring", "train", *arguments.split()]
        cache = {"JAX_COMPILATION_CACHE_DIR": str(Path(scratch, "cache"))} if cold else {}
        measured = measure([*command, "--out", str(run), "--json"], **cache | environment)
        lines = (run / "metrics.jsonl").read_text().splitlines()
        measured.result["lines"] = [json.loads(line) for line in lines]
    return measured
