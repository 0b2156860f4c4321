"""Files of arrays: written whole or not at all, checked when read, and never pickled."""

import contextlib
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
import safetensors.numpy

from sparring.core.data import Tree
from sparring.core.errors import SparringError
from sparring.runs.versions import FORMAT, check_format

Arrays = dict[str, np.ndarray]
FOREIGN = {
    b"PK\x03\x04": "a zip archive, as PyTorch, Stable-Baselines3 and NumPy write",
    **{bytes([0x80, protocol]): "a pickle, and those are never opened" for protocol in range(2, 6)},
}
"""What other libraries' models are, by their first bytes."""


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Gives a file to write, which then takes the place of `path`.

    Whenever the process dies or the disk fills, `path` holds its old content or all of the new.
    """
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.touch()
        mode = partial.stat().st_mode
        yield partial
        partial.chmod(mode)  # safetensors makes its files private, whatever the user's umask.
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except safetensors.SafetensorError as error:
        raise SparringError(f"{path} could not be written: {error}") from error
    finally:
        partial.unlink(missing_ok=True)


def save(path: Path, kind: str, tree: Tree, header: dict[str, Any]) -> None:
    arrays = {name: np.asarray(leaf, order="C") for name, leaf in _named(tree).items()}
    text = json.dumps(header, default=str)
    metadata = {"sparring": kind, "version": str(FORMAT), "header": text}
    metadata["checksum"] = _checksum(text, arrays)
    with whole(path) as partial:
        safetensors.numpy.save_file(arrays, partial, metadata)


def load(path: Path, kind: str) -> tuple[Arrays, dict[str, Any]]:
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata, names = file.metadata() or {}, file.keys()
            if (own := metadata.get("sparring")) != kind:
                what = f"a {own}" if own else "another program's safetensors file"
                raise SparringError(f"{path} is not a {kind} file of sparring: it is {what}.")
            check_format(path, metadata.get("version"))
            arrays = {name: file.get_tensor(name) for name in names}
    except (safetensors.SafetensorError, TypeError) as error:
        raise SparringError(f"{path} {_fault(path, kind, error)}.") from error
    text = metadata.get("header", "")
    if metadata.get("checksum") != _checksum(text, arrays):
        raise SparringError(f"{path} is damaged: its content does not match its checksum.")
    return arrays, json.loads(text)


def fill(template: Tree, arrays: Arrays, misfit: str) -> Tree:
    """`template` with each leaf replaced by the array of its name. `misfit` starts any error."""
    leaves = []
    for name, leaf in _named(template).items():
        if name not in arrays:
            raise SparringError(f"{misfit}: it has no array {name}.")
        if (found := arrays[name]).shape != leaf.shape or found.dtype != leaf.dtype:
            raise SparringError(
                f"{misfit}: {name} is {found.dtype}{list(found.shape)}, "
                f"not {leaf.dtype}{list(leaf.shape)}."
            )
        leaves.append(found)
    return jax.tree.unflatten(jax.tree.structure(template), leaves)


def _fault(path: Path, kind: str, error: Exception) -> str:
    """What is wrong with a file that safetensors cannot read."""
    with path.open("rb") as file:
        start = file.read(9)
    # A safetensors file starts with the length of its table of contents, which is JSON.
    if not start or start[8:] == b"{":
        return f"is damaged: it is cut short or altered, at {path.stat().st_size:,} bytes ({error})"
    known = (what for mark, what in FOREIGN.items() if start.startswith(mark))
    what = "for ONNX runtimes" if path.suffix.lower() == ".onnx" else next(known, None)
    if what:
        return f"is not a {kind} file of sparring: it is {what}"
    return f"is damaged, or is not a {kind} file: it is not in the safetensors format"


def _named(tree: Tree) -> dict[str, Any]:
    return {
        jax.tree_util.keystr(path, simple=True, separator="."): leaf
        for path, leaf in jax.tree.leaves_with_path(tree)
    }


def _checksum(header: str, arrays: Arrays) -> str:
    checksum = zlib.crc32(header.encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, zlib.crc32(name.encode(), checksum))
    return f"{checksum:08x}"
