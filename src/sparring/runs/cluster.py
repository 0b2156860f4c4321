"""The connection to Ray: to the user's cluster, or to a private instance on loopback."""

import contextlib
import logging
import os
import signal
import socket
import tempfile
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

from sparring.core.errors import SparringError, extra

LOCAL = "local"
STORE_BYTES = 2**29
"""A private instance's object store. What does not fit goes through the disk."""
ATTEMPTS = 3
"""How often in a row work is started on a node that is then lost, before it is given up."""
ONE_THREAD = {"PJRT_NPROC": "1", "OMP_NUM_THREADS": "1"}
"""For a process that has one core. XLA's sums also depend on its number of threads."""


@contextlib.contextmanager
def connected(address: str) -> Iterator[Any]:
    """Gives the module `ray`. A connection that the program already has is used and left open."""
    ray = extra("ray", "Running on Ray", "ray")
    if ray.is_initialized():
        yield ray
        return
    with contextlib.ExitStack() as stack:
        options: dict[str, Any] = {"address": address.strip().lower()}
        if options["address"] == LOCAL:
            home = tempfile.TemporaryDirectory(prefix="", ignore_cleanup_errors=True)
            options |= {"object_store_memory": STORE_BYTES, "_temp_dir": stack.enter_context(home)}
        if _is_here(options["address"]):
            stack.enter_context(on_loopback())
        stack.callback(ray.shutdown, wait_for_processes=True)
        handler = signal.getsignal(signal.SIGTERM)
        try:
            with warnings.catch_warnings():
                # JAX warns of every fork, but Ray's start other programs at once.
                warnings.filterwarnings("ignore", r"os\.fork\(\) was called")
                ray.init(**options, logging_level=logging.ERROR, log_to_driver=False)
        except (OSError, RuntimeError, ray.exceptions.RayError) as error:
            raise SparringError(f"Cannot use Ray at {address}: {error}") from error
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)  # Ray has put its own in place.
        yield ray


@contextlib.contextmanager
def on_loopback() -> Iterator[None]:
    """Ray nodes that start inside listen on loopback alone, and contact nothing else.

    Ray has no options for this. It swaps a loopback address for the machine's outward one unless
    clusters are switched off. Its API server starts even with no dashboard and no usage
    statistics, and asks the metadata services of three clouds where it is.
    """
    from ray._private import node, ray_constants

    switches = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        mock.patch.dict(os.environ, switches),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield


def scratch() -> Path:
    """On a node, a new folder among Ray's own temporary files."""
    import ray

    return Path(tempfile.mkdtemp(prefix="sparring-", dir=ray.get_runtime_context().get_temp_dir()))


def _is_here(address: str) -> bool:
    """Whether the address is on loopback. Ray would take minutes to give up on a wrong one."""
    if address in (LOCAL, "auto"):
        return address == LOCAL
    try:
        parts = urlsplit(f"//{address}")
        if parts.path or not parts.hostname or not parts.port:
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), timeout=5).close()
    except ValueError as error:
        raise SparringError(
            f"A Ray address is local, auto or HOST:PORT, not {address!r}."
        ) from error
    except OSError as error:
        raise SparringError(f"No Ray cluster answers at {address}: {error}.") from error
    return parts.hostname in ("localhost", "127.0.0.1", "::1")
