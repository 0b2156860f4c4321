"""Finds a function in a user's file."""

import importlib.util
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from sparring.core.errors import SparringError, choose


def find_function(file: Path, name: str) -> Callable[..., Any]:
    functions = {key: value for key, value in vars(_import(file)).items() if callable(value)}
    return functions[choose(f"function in {file}", name, functions)]


def _import(file: Path) -> ModuleType:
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
