"""The errors that users are meant to read."""

import contextlib
import difflib
import functools
import importlib
import json
import logging
import traceback
from collections.abc import Iterable, Iterator
from types import ModuleType


class SparringError(Exception):
    """Something the user can put right. The command line shows the message and exits 2."""


class DivergenceError(SparringError):
    """Learning produced a number that is not finite, so its state must not be saved."""


class Interrupted(KeyboardInterrupt):
    """Training was asked to stop, and did so at a point where it could be saved."""


def unknown(kind: str, name: str, known: Iterable[str]) -> SparringError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = {choice.lower(): choice for choice in known}
    nearest = difflib.get_close_matches(name.lower(), choices, n=1)
    if nearest:
        return SparringError(f"Unknown {kind} {name!r}. Did you mean {choices[nearest[0]]!r}?")
    listed = f"Choose from: {', '.join(choices.values())}." if choices else "There are none."
    return SparringError(f"Unknown {kind} {name!r}. {listed}")


def choose(kind: str, name: str, known: Iterable[str]) -> str:
    """The member of `known` that `name` spells, in any letter case."""
    known = list(known)
    if name in known:
        return name
    for choice in known:
        if choice.lower() == name.lower():
            return choice
    raise unknown(kind, name, known)


def failure(doing: str, error: BaseException) -> SparringError:
    """The error for an exception in the user's code, with the line that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    place = (
        "" if isinstance(error, SyntaxError) else f" ({frames[-1].filename}:{frames[-1].lineno})"
    )
    return SparringError(f"{doing}: {type(error).__name__}: {error}{place}")


@contextlib.contextmanager
def failing_as(doing: str) -> Iterator[None]:
    """Report an exception in the user's code inside as a `failure`."""
    try:
        yield
    except SparringError:
        raise
    except Exception as error:
        raise failure(doing, error) from error


@contextlib.contextmanager
def blaming(what: str) -> Iterator[None]:
    """Report whatever is found wrong inside as a fault of `what`."""
    try:
        yield
    except OSError as error:
        reason = error.strerror or str(error)
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text. Save it as UTF-8"
    except RecursionError:
        reason = "it is nested too deeply"
    except json.JSONDecodeError as error:
        reason = f"it is not valid JSON: {error}"
    except (SparringError, ValueError) as error:
        reason = str(error)
    else:
        return
    stop = "" if reason.endswith("?") else "."
    raise SparringError(f"Cannot use {what}: {reason.rstrip('.')}{stop}")


def extra(module: str, purpose: str, packages: str) -> ModuleType:
    """Import an optional library, or say how to install its `packages`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise SparringError(
            f"{purpose} needs a package: python -m pip install {packages}"
        ) from error


@functools.cache
def notice(message: str) -> None:
    """Tell the user once, though a game is opened several times."""
    logging.getLogger("sparring").warning(message)
