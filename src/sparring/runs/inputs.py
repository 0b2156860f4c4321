"""The user's files that a run's settings name: finding them, and taking them to other machines."""

import contextlib
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from sparring.core.errors import SparringError
from sparring.runs.players import find_player
from sparring.runs.tables import Table

MAX_PARCEL_BYTES = 2**28
SCRIPT = "script:"
_PLAYERS = ("run.against", "run.start_from", "run.teacher", "eval.against")
_WORDS = ("random", "learner", "self")
_TAIL = re.compile(r"(?<=\.py):\w+$|@[\w.]+$", re.IGNORECASE)
"""After a path: a function in that file, or a step of that run."""
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w+)\S*[ \t]+import\b|import[ \t]+(.+))", re.MULTILINE)


class Named(NamedTuple):
    """A setting that names a file or a folder."""

    key: str
    before: str
    path: Path
    after: str

    @property
    def full(self) -> str:
        return f"{self.before}{self.path}{self.after}"

    @property
    def packed(self) -> str:
        """What does not travel keeps its name, and is found only on a shared disk."""
        return self.before + _inside(self.path) + self.after if self.files() else self.full

    def files(self) -> set[Path]:
        """With the neighbours that a Python file imports. Of a player, only its policies."""
        if self.path.suffix.lower() == ".py":
            return _with_neighbours(self.path)
        own = {self.path} if self.path.is_file() else set()
        if self.key not in _PLAYERS:
            return own
        return own | {policy.path.resolve() for policy in find_player(self.full).files}


def anchored(table: Table, home: Path) -> Table:
    """With full paths for the files that it names, looked for in `home` and then from here."""
    return _renamed(table, home, lambda named: named.full)


def travelling(table: Table) -> Table:
    """With its files named as they are inside an unpacked parcel."""
    return _renamed(table, Path(), lambda named: named.packed)


def files_of(table: Table) -> set[Path]:
    found: set[Path] = set()

    def note(named: Named) -> str:
        found.update(named.files())
        return named.full

    _renamed(table, Path(), note)
    return found


def parcel(files: Iterable[Path]) -> dict[str, bytes]:
    """The files' contents, by names that keep their places relative to each other."""
    sizes = {file: file.stat().st_size for file in files}
    if sum(sizes.values()) > MAX_PARCEL_BYTES:
        raise SparringError(
            f"The files that would travel to Ray's workers pass {MAX_PARCEL_BYTES // 2**20} MiB. "
            f"The largest is {max(sizes, key=sizes.__getitem__)}."
        )
    return {_inside(file): file.read_bytes() for file in sizes}


def _inside(path: Path) -> str:
    return path.relative_to(path.anchor).as_posix()


def _renamed(table: Table, home: Path, rename: Callable[[Named], str], prefix: str = "") -> Table:
    renamed = dict(table)
    for key, value in table.items():
        if isinstance(value, dict):
            renamed[key] = _renamed(value, home, rename, f"{prefix}{key}.")
        elif isinstance(value, str) and (named := _located(prefix + key, value, home)):
            renamed[key] = rename(named)
    return renamed


def _located(key: str, text: str, home: Path) -> Named | None:
    """A bare word is a path only where it must be one: a game's option may spell one by chance."""
    certain = key in (*_PLAYERS, "run.dataset") and text.lower() not in _WORDS
    for name in (text, _TAIL.sub("", text.removeprefix(SCRIPT))):
        path = Path(name)
        if name and (certain or path.suffix or len(path.parts) > 1):
            for folder in (home, Path()):
                with contextlib.suppress(OSError, ValueError, RuntimeError):
                    found = (folder / path.expanduser()).resolve(strict=True)
                    before, _, after = text.partition(name)
                    return Named(key, before, found, after)
    return None


def _with_neighbours(script: Path) -> set[Path]:
    found, waiting = set(), {script}
    while waiting:
        found.add(file := waiting.pop())
        for name in _imported(file) - {"sparring"}:
            near = {*script.parent.glob(f"{name}.py"), *script.parent.glob(f"{name}/**/*.py")}
            waiting |= near - found
    return found


def _imported(file: Path) -> set[str]:
    """Found without `ast.parse`, which on Python 3.11 fails when two threads are inside it."""
    statements = _IMPORT.findall(file.read_text("utf-8-sig", "replace"))
    return {name for pair in statements for name in re.findall(r"(?:^|,)\s*(\w+)", "".join(pair))}
