"""Writes played episodes as a dataset."""

import dataclasses
import json
import zipfile
from pathlib import Path

import jax
import numpy as np

from sparring.core.actions import Discrete
from sparring.core.data import Chunk, Demonstration
from sparring.core.errors import SparringError
from sparring.core.specs import SideSpec
from sparring.maths.trees import take
from sparring.runs import files
from sparring.runs.datasets.layout import to_arrays
from sparring.runs.datasets.sources import LABEL, STAMP, Origin


class DatasetWriter:
    """Each wave of episodes becomes a whole file, so a recording that is stopped stays usable."""

    def __init__(self, path: Path, side: SideSpec, origin: Origin) -> None:
        self.path, self.side, self.origin, self.files = path, side, origin, 0

    def add(self, chunks: list[Chunk], lengths: np.ndarray) -> None:
        """A wave begins on a blank row, and holds one episode in each of its first copies."""
        whole = jax.tree.map(lambda *parts: np.concatenate(parts), *map(self._own, chunks))
        copy = np.repeat(np.arange(len(lengths)), lengths)
        time = np.concatenate([1 + np.arange(length) for length in lengths])
        arrays = to_arrays(self.side, take(whole, (time, copy))) | {"lengths": lengths}
        if not self.files:
            self.path.mkdir(parents=True)
            (self.path / LABEL).write_text(json.dumps(dataclasses.asdict(self.origin), indent=2))
        self.files += 1
        # This is `numpy.savez_compressed` at the lowest level, which is several times as fast.
        with (
            files.whole(self.path / f"{self.files:06d}.npz") as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            archive.comment = f"{STAMP}{self.origin.format}".encode()
            for name, values in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, values, allow_pickle=False)

    def _own(self, chunk: Chunk) -> Demonstration:
        for group in self.side.groups:
            if isinstance(group.action, Discrete) and chunk.actions[group.name].dtype.kind == "f":
                raise SparringError(
                    f"{self.origin.player} steers continuously, so its play cannot be recorded "
                    "as this game's discrete actions."
                )
        names = [group.name for group in self.side.groups]
        views, actions = jax.tree.map(np.asarray, (chunk.rows.views, chunk.actions))
        return Demonstration(
            {name: take(views[name], np.s_[:-1]) for name in names},
            {name: actions[name] for name in names},
        )
