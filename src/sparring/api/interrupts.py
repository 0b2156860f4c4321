"""Turns Ctrl-C into a request to stop at the next point where the run can be saved."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from sparring.core.errors import Interrupted


@contextlib.contextmanager
def deferred(message: str) -> Iterator[Callable[[], None]]:
    """Gives a function that raises once a signal has come. A second Ctrl-C acts at once."""
    received: list[int] = []

    def note(number: int, _: Any) -> None:
        if received:
            raise KeyboardInterrupt
        received.append(number)

    def pulse() -> None:
        if received:
            raise Interrupted(message)

    main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if main else ()
    previous = {number: signal.signal(number, note) for number in signals}
    try:
        yield pulse
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler or signal.SIG_DFL)
