"""Where an agent's models lie, by the platform's names."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from sparring.core.errors import SparringError, unknown
from sparring.runs.folder import Folder
from sparring.runs.players import Trained, find_player
from sparring.runs.policy_file import PolicyFile

PREFIX, SUFFIX = "model.ckpt-", ".safetensors"
POOL = ("latest", "random")
"""The ids with which the platform asks for a model without naming it."""


class Shelf:
    def __init__(self, algo: str, seed: int) -> None:
        self.algo, self.rng = algo, np.random.default_rng(seed)
        self.home: Path | None = None
        """For calls without a path. It is made when it is first needed."""
        self.own: set[Path] = set()
        """The files that this agent has saved or loaded, and so may replace."""

    def place(self, path: Any, name: Any) -> Path:
        if not re.fullmatch(r"[\w.-]+", str(name)):
            raise SparringError(f"A model's id is letters, digits, dots and dashes, not {name!r}.")
        if path is None:
            path = self.home = self.home or Folder.fresh("kaiwu", self.algo).path.resolve()
        file = Path(path).expanduser().resolve() / f"{PREFIX}{name}{SUFFIX}"
        if file.exists() and file not in self.own:
            raise SparringError(
                f"{file} holds a model that this agent neither saved nor loaded. Load it first, "
                "or give another path or id."
            )
        file.parent.mkdir(parents=True, exist_ok=True)
        self.own.add(file)
        return file

    def find(self, path: Any, name: Any) -> PolicyFile:
        if (path := self.home if path is None else path) is None:
            raise SparringError("This agent has saved no model yet, so give load_model a path.")
        folder = Path(path).expanduser()
        saved = sorted(folder.glob(f"{PREFIX}*{SUFFIX}"), key=lambda file: file.stat().st_mtime_ns)
        if not saved:
            return _other(folder)
        ids = {file.stem.removeprefix(PREFIX): file for file in saved}
        pool = dict(zip(POOL, (saved[-1], saved[self.rng.integers(len(saved))]), strict=True))
        if (file := (pool | ids).get(str(name))) is None:
            raise unknown(f"model in {folder}:", str(name), ids)
        return PolicyFile(file)


def _other(path: Path) -> PolicyFile:
    """A run, a snapshot or a policy file."""
    if path.suffix == ".pkl" or any(path.glob(f"{PREFIX}*.pkl")):
        raise SparringError(
            f"{path}: the platform's .pkl models are pickles of another network, and are never "
            "opened. Models here are .safetensors files."
        )
    if not isinstance(player := find_player(path), Trained):
        raise SparringError(f"{path} is not a trained model.")
    return player.file()
