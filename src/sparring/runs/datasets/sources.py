"""From the name of a dataset to its origin and its episodes, a file at a time."""

import functools
import json
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sparring.adapters import minari
from sparring.adapters.sources import Playable
from sparring.core.data import Demonstration
from sparring.core.errors import SparringError, blaming
from sparring.core.specs import SideSpec
from sparring.engine.lessons import Shard
from sparring.runs import tables
from sparring.runs.datasets.layout import Arrays, demonstrations
from sparring.runs.versions import FORMAT, check_format

LABEL = "dataset.json"
STAMP = "sparring format "
"""Starts the zip comment of a recorded file, which may be handed on without its label."""
MINARI = "minari:"
MAX_FILE_BYTES = 2e9


@dataclass(frozen=True)
class Origin:
    """What a dataset says of itself."""

    format: int = FORMAT
    game: str | None = None
    game_version: int | None = None
    options: dict[str, Any] = field(default_factory=dict)
    side: str | None = None
    player: str | None = None


class Dataset:
    def __init__(self, name: str) -> None:
        by_id = name.lower().startswith(MINARI)
        self.path = minari.locate(name[len(MINARI) :]) if by_id else Path(name).expanduser()
        self.name, self.origin = str(self.path.resolve()), Origin()
        self.minari = minari.holds_dataset(self.path)
        files = sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]
        self.files = [
            file
            for file in files
            if file.is_file() and file.suffix.lower() in (".npz", ".zip") and file.name[0] != "."
        ]
        if self.minari:
            self.origin = Origin(game=minari.game(self.path))
        elif not self.files:
            raise SparringError(
                f"There is no dataset at {name}. Give .npz files, saved wargames (.zip), a folder "
                "of either, a Minari dataset's folder, or minari:ID."
            )
        elif (label := self.path / LABEL).is_file():
            self.origin = _origin(label)

    def shards(self, game: Playable, side: SideSpec) -> list[Shard]:
        """A function for each file, which reads and checks its episodes."""
        origin, spec = self.origin, game.spec
        if origin.game == spec.name and origin.game_version not in (None, spec.version):
            raise SparringError(
                f"{self.path} is of game version {origin.game_version}, not {spec.version}."
            )
        if self.minari:
            batches = minari.batches(self.path, side)
            return [functools.partial(_batch, side, self.path, *batch) for batch in batches]
        return [functools.partial(_read, file, game, side) for file in self.files]


def _origin(label: Path) -> Origin:
    with blaming(str(label)):
        written = json.loads(label.read_bytes())
    table = tables.checked(dict, written, str(label))
    check_format(label, table.get("format", 1))
    return tables.build(Origin, table, LABEL)


def _batch(
    side: SideSpec, path: Path, first: int, read: Callable[[], Arrays]
) -> list[Demonstration]:
    return demonstrations(side, read(), str(path), first)


def _read(file: Path, game: Playable, side: SideSpec) -> list[Demonstration]:
    if file.suffix.lower() == ".zip":
        # Imported here, or every command would load the wargame.
        from sparring.adapters.miaosuan.saved import demonstration

        return demonstrations(side, demonstration(file, game, side), str(file))
    return demonstrations(side, _npz(file), str(file))


def _npz(file: Path) -> Arrays:
    try:
        with zipfile.ZipFile(file) as archive:
            if (comment := archive.comment.decode("latin-1")).startswith(STAMP):
                check_format(file, comment.removeprefix(STAMP))
            if (size := sum(part.file_size for part in archive.infolist())) > MAX_FILE_BYTES:
                raise SparringError(
                    f"{file} holds {size / 1e9:.1f} GB, and the limit for one file is "
                    f"{MAX_FILE_BYTES / 1e9:.0f}. Split it into a folder of files."
                )
        with np.load(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError) as error:
        raise SparringError(
            f"{file} is damaged, or is not an .npz of plain arrays ({error})."
        ) from error
