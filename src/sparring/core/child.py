"""A module run in a new interpreter, which talks to its parent through two pipes.

It is not forked and does not import the user's main script, as `multiprocessing` would, so neither
JAX's threads nor a missing main guard can harm it.
"""

import faulthandler
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import psutil


def spawn(words: list[str], variables: Mapping[str, str], directory: Path | None = None) -> Any:
    """`words` are the module and its arguments. It imports from where this process does."""
    path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
    return subprocess.Popen(
        [sys.executable, "-P", "-u", "-m", *words],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=directory,
        env={**os.environ, **variables, "PYTHONPATH": path, "PYTHONIOENCODING": "utf-8"},
        # Out of reach of Ctrl-C, which is for the parent to handle.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """In the child: move the pipes aside, so that what a game reads or prints cannot touch them."""
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    faulthandler.enable()
    return orders, answers


def cores() -> list[int | None]:
    """Those that this process may use. They have no numbers on macOS, which pins no process."""
    process = psutil.Process()
    return (
        [*process.cpu_affinity()]
        if hasattr(process, "cpu_affinity")
        else [None] * (os.cpu_count() or 1)
    )
