"""Messages between a batch and its workers: a kind, a length, and bytes that are no pickle."""

import struct
from collections.abc import Iterable
from typing import IO

import numpy as np

from sparring.core.data import Row
from sparring.core.specs import GameSpec

OPEN, STEP, INTERRUPT, DONE, FAILED = b"O", b"S", b"I", b"D", b"F"
_HEAD = struct.Struct("<cQ")


def send(pipe: IO[bytes], kind: bytes, body: bytes = b"") -> None:
    pipe.write(_HEAD.pack(kind, len(body)) + body)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[bytes, bytes]:
    """Raises `EOFError` once the other end has gone."""
    if len(head := pipe.read(_HEAD.size)) == _HEAD.size:
        kind, size = _HEAD.unpack(head)
        if len(body := pipe.read(size)) == size:
            return kind, body
    raise EOFError


def pack(arrays: Iterable[np.ndarray]) -> bytes:
    return b"".join(array.tobytes() for array in arrays)


def unpack(body: bytes, arrays: Iterable[np.ndarray]) -> None:
    """Fill the arrays, which are like those that were packed."""
    offset = 0
    for array in arrays:
        array[...] = np.frombuffer(body, array.dtype, array.size, offset).reshape(array.shape)
        offset += array.nbytes


def row_arrays(row: Row) -> list[np.ndarray]:
    views = [x for view in row.views.values() for x in (*view.obs.values(), *view[1:])]
    rest = row.state, *row.terms.values(), *row.cut.values(), row.facts, row.time, row.end
    return [array for array in (*views, *rest) if array is not None]


def blank_orders(spec: GameSpec, copies: int) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Room for a step's actions and seeds."""
    actions = {
        g.name: np.zeros(
            (copies, g.size, *g.action.axes), np.float32 if g.action.axes else np.int32
        )
        for g in spec.groups
    }
    return actions, np.zeros(copies, np.int32)
