"""A folder whose changes can be carried to another machine. No JAX, so Ray's workers stay light."""

from collections.abc import Callable, Mapping
from pathlib import Path

Changes = Mapping[str, bytes | None]
"""The new contents of files, by their names inside the folder. None is a file that has gone."""


def unpack(files: Changes, folder: Path) -> None:
    for name, content in files.items():
        if content is not None:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


class Mirror:
    """Hidden files, which are locks and unfinished writes, are no part of it."""

    def __init__(self, folder: Path, wanted: Callable[[str], bool] = bool) -> None:
        self.folder, self.wanted = folder, wanted
        self.stamps: dict[str, tuple[int, int]] = {}

    def changes(self) -> Changes:
        """Since the last call. A run may be writing meanwhile, so the order matters.

        Metrics read after a checkpoint reach at least as far as it, and a policy read after the
        metrics is the one that they speak of.
        """
        paths = {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*")}
        names = [name for name in paths if self.wanted(name) and "/." not in f"/{name}"]
        names.sort(key=lambda name: ("checkpoints/" not in name, "metrics" not in name))
        changes: dict[str, bytes | None] = {}
        stamps = {}
        for name in names:
            try:
                if paths[name].is_file():
                    status = paths[name].stat()
                    stamp = status.st_mtime_ns, status.st_size
                    if stamp != self.stamps.get(name):
                        changes[name] = paths[name].read_bytes()
                    stamps[name] = stamp
            except FileNotFoundError:
                continue
        gone, self.stamps = self.stamps.keys() - stamps.keys(), stamps
        return changes | dict.fromkeys(gone)
