"""The program that a worker runs. It makes its copies from a recipe, and never imports JAX."""

import contextlib
import faulthandler
import json
import logging
import os
import signal
import sys
import threading
import time
from typing import IO, Any

import psutil

from sparring.adapters.host import wire
from sparring.adapters.host.making import Recipe
from sparring.adapters.host.opening import open_host
from sparring.adapters.host.workers import Hosting
from sparring.core import child
from sparring.core.data import Reads
from sparring.core.errors import SparringError


def serve(orders: IO[bytes], answers: IO[bytes]) -> None:
    setup: dict[str, Any] = json.loads(wire.receive(orders)[1])
    threading.Thread(target=_leave_with, args=[setup["parent"]], daemon=True).start()
    recipe = Recipe(setup["name"], setup["options"])
    game = open_host(recipe, recipe.make(), Hosting(workers=0, rotate=setup["rotate"]))
    reads = Reads(frozenset(setup["groups"]), setup["state"])
    with contextlib.closing(game.open(setup["copies"], reads)) as batch:
        actions, seeds = wire.blank_orders(game.spec, setup["copies"])
        wire.send(answers, wire.DONE, recipe.likeness(game.spec))
        while True:
            kind, body = wire.receive(orders)
            if kind == wire.INTERRUPT:
                batch.interrupt()
                continue
            wire.unpack(body, [*actions.values(), seeds])
            wire.send(answers, wire.DONE, wire.pack(wire.row_arrays(batch.step(actions, seeds))))


def _leave_with(pid: int) -> None:
    """A hung environment would never notice that its pipe has closed."""
    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.5)
    time.sleep(1)  # For the environments to close, if they can.
    os._exit(1)


def main() -> None:
    orders, answers = child.take_pipes()
    logging.getLogger("sparring").disabled = True  # The parent has given every notice.
    if sys.platform != "win32":
        faulthandler.register(signal.SIGTERM, all_threads=False, chain=True)
    with contextlib.suppress(EOFError, BrokenPipeError):
        try:
            serve(orders, answers)
        except SparringError as error:
            wire.send(answers, wire.FAILED, str(error).encode(errors="replace"))


if __name__ == "__main__":
    main()
