"""Lets the process keep the memory that a round has used, for the next one."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
"""Options of glibc's `mallopt`."""


def keep() -> None:
    """XLA frees its buffers after each call, and glibc hands the large ones back to the system.

    Faulting their pages in again takes a quarter of the time on games with large rounds. Only
    the main arena can keep blocks above 64 MB, so threads share that one.
    """
    if platform.libc_ver()[0] == "glibc" and not any(k.startswith("MALLOC_") for k in os.environ):
        for option, value in ((_ARENA_MAX, 1), (_MMAP_THRESHOLD, 2**28), (_TRIM_THRESHOLD, 2**28)):
            ctypes.CDLL(None).mallopt(option, value)
