"""The layout of a run folder, and who may write to it."""

import contextlib
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import filelock
import tomli_w

from sparring.core.errors import SparringError
from sparring.core.user_code import names_code
from sparring.runs import files, tables
from sparring.runs.tables import Table
from sparring.runs.versions import check_format


@dataclass(frozen=True)
class Series:
    """A folder of files named by their step."""

    path: Path

    def at(self, steps: int) -> Path:
        return self.path / f"{steps:012d}.safetensors"

    def steps(self) -> list[int]:
        stems = (file.stem for file in self.path.glob("*.safetensors"))
        return sorted(int(stem) for stem in stems if re.fullmatch(r"[0-9]{12,}", stem))

    def remove_unfinished(self) -> None:
        """Remove what a killed process was writing: our partial files, and safetensors' own."""
        for file in (*self.path.glob(".*.partial"), *self.path.glob(".tmp*")):
            file.unlink()


class Folder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config = self.path / "config.toml"
        self.metrics = self.path / "metrics.jsonl"
        self.curves = self.path / "curves.png"
        self.best = self.path / "policy.safetensors"
        self.last = self.path / "last.safetensors"
        self.checkpoints = Series(self.path / "checkpoints")
        self.snapshots = Series(self.path / "snapshots")

    @staticmethod
    def fresh(*words: str) -> "Folder":
        """A new numbered folder under `runs`."""
        stem = re.sub(r"\W+", "-", "-".join(words)).strip("-").lower()
        for number in itertools.count(1):
            with contextlib.suppress(FileExistsError):
                (path := Path("runs", f"{stem}-{number}")).mkdir(parents=True)
                break
            if not path.parent.is_dir():
                raise SparringError("`runs` is a file, so runs cannot go there. Give --out.")
        return Folder(path)

    def partner(self, side: str) -> "Folder":
        """Where the policies of another learning side go, laid out as the leading side's are."""
        return Folder(self.path / "sides" / side)

    def partners(self) -> "list[Folder]":
        return [Folder(path) for path in sorted(self.path.glob("sides/*/"))]

    def stage(self, number: int) -> "Folder":
        """The run of an earlier stage, counted from 1."""
        return Folder(self.path / "stages" / str(number))

    def stages(self) -> "list[Folder]":
        homes = map(self.stage, itertools.count(1))
        return list(itertools.takewhile(lambda home: home.config.exists(), homes))

    def read_config(self) -> Table:
        if not self.config.is_file():
            raise SparringError(f"{self.path} is not a run folder: it has no config.toml.")
        return read_settings(self.config)

    def code(self) -> list[Path]:
        """The user's files that hold this run's algorithms, as far as its config can be read."""
        config: Table = {}
        with contextlib.suppress(SparringError):
            config = self.read_config()
        sides = tables.section(config, "side")
        roles = [config, *(tables.section(sides, side) for side in sides)]
        names = (str(tables.section(role, "algo").get("name")) for role in roles)
        return [Path(name.rpartition(":")[0]) for name in names if names_code(name)]

    def write_config(self, text: str) -> None:
        with files.whole(self.config) as partial:
            partial.write_bytes(text.encode())

    def refuse_if_used(self) -> None:
        folders = (
            self.checkpoints.path,
            self.snapshots.path,
            self.stage(1).path,
            self.path / "sides",
        )
        own = self.config, self.metrics, self.curves, self.best, self.last
        if any(path.exists() for path in (*own, *folders)):
            raise SparringError(
                f"{self.path} already holds a run. Continue it with `sparring resume`, "
                "or choose another --out."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """The system lets go of the lock when its process dies, however that happens."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout as error:
            raise SparringError(f"{self.path} is in use by another process.") from error
        with held:
            yield


def read_settings(file: Path) -> Table:
    """A run's config, or a user's own, which need not state a format."""
    table = tables.read(file)
    check_format(file, tables.section(table, "versions").get("format", 1))
    return table


def as_toml(table: Table) -> str:
    try:
        return tomli_w.dumps(table)
    except TypeError as error:
        raise SparringError(f"A setting cannot be saved in config.toml: {error}.") from error
