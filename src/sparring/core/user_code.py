"""Code in a user's file, named as `FILE.py:NAME`."""

import importlib.util
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import Any

from sparring.core.errors import SparringError, choose, failing_as


def names_code(name: str) -> bool:
    return any(part.lower().endswith(".py") for part in (name, name.rpartition(":")[0]))


def pinned(name: str) -> str:
    """With the file's full path, so that it is found from any working directory."""
    file, _, member = name.rpartition(":")
    if not file.lower().endswith(".py"):
        example = f"{name}:make" if name.lower().endswith(".py") else f"FILE.py:NAME, not {name!r}"
        raise SparringError(f"Name the function or class in the file, as in {example}")
    return f"{Path(file).expanduser().resolve()}:{member}"


def portable(name: str) -> str:
    """The name without this machine's folders, for files that are handed on."""
    file, _, member = name.rpartition(":")
    return f"{Path(file).name}:{member}" if file.lower().endswith(".py") else name


def find(name: str) -> Any:
    file, _, member = pinned(name).rpartition(":")
    with failing_as(f"{file} could not be imported"):
        members = vars(load(Path(file)))
    own = [key for key in members if not key.startswith("__")]
    return members[choose(f"name in {file}", member, own)]


def load(file: Path) -> ModuleType:
    if not file.is_file():
        raise SparringError(f"There is no file {file}.")
    # A file that has changed is a new module, as it should be in a long-lived notebook.
    stamp = zlib.crc32(bytes(file) + file.read_bytes())
    name = f"sparring_user_{stamp:08x}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, file)
        if spec is None or spec.loader is None:
            raise SparringError(f"{file} is not a Python file.")
        # As when it is run as a script, the file can import its neighbours.
        sys.path.insert(0, str(file.parent))
        sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
