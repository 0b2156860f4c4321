"""The folder of a report. It lists its own files, and a later report touches no others."""

import contextlib
import json
from pathlib import Path

from sparring.core.errors import SparringError
from sparring.runs.files import whole

LIST = ".report.json"


def check(folder: Path) -> set[str]:
    """The files of the report that is in `folder`, which must hold a report or nothing."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return set()
    with contextlib.suppress(OSError, ValueError):
        match json.loads((folder / LIST).read_bytes()):
            case {"files": list(names)}:
                present = {path.relative_to(folder).as_posix() for path in folder.rglob("*")}
                return present.intersection(map(str, names))
    raise SparringError(
        f"{folder} exists, and is not the folder of a report. Move it, or choose another --out."
    )


def publish(folder: Path, files: dict[str, bytes]) -> None:
    earlier = check(folder)
    for name in files.keys() - earlier:
        if (folder / name).exists():
            raise SparringError(f"{folder / name} was not written by a report. Move it away.")
    folder.mkdir(parents=True, exist_ok=True)
    _list(folder, earlier | files.keys())  # So that a report that is cut short can be replaced.
    for name in earlier - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    _list(folder, set(files))


def _list(folder: Path, names: set[str]) -> None:
    with whole(folder / LIST) as partial:
        partial.write_text(json.dumps({"files": sorted(names)}))
