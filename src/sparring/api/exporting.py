"""`export`."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from sparring.adapters.sources import Factory
from sparring.api.arguments import PlayerName, new_file, plain_file_errors
from sparring.core.errors import SparringError, extra
from sparring.runs import files
from sparring.runs.fixture import line_up
from sparring.runs.players import Scripted, find_player


@dataclass(frozen=True)
class Export:
    """An ONNX file. It can be given wherever a path is asked for."""

    path: Path
    format: int
    game: str
    side: str
    agents: dict[str, list[str]]
    """By group, in the order of their rows."""
    inputs: dict[str, dict[str, Any]]
    """By name, the `shape`, `dtype` and `meaning` of each."""
    outputs: dict[str, dict[str, Any]]
    checked_steps: int

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"path": str(self.path)}

    def __fspath__(self) -> str:
        return str(self.path)


@plain_file_errors()
def export(
    player: PlayerName,
    *,
    out: str | Path,
    game: str | Factory | None = None,
    side: str | None = None,
) -> Export:
    """Write a player's greedy policy to a new ONNX file, once it has played as the original does.

    The normaliser, frame stack, mask and memory are inside the graph. A trained player needs no
    `game`, unless it is to play with other agents than its own.
    """
    if (file := new_file(out)) is None or file.suffix.lower() != ".onnx":
        raise SparringError(f"--out must be a file that ends in .onnx, not {os.fspath(out)!r}.")
    if isinstance(found := find_player(player), Scripted):
        raise SparringError(
            f"{found.name} has no network to export. To give it one, `sparring record` it and "
            "`sparring clone` the dataset."
        )
    for module in ("onnx", "onnxruntime"):
        extra(module, "Exporting", "onnx onnxruntime")
    from sparring.runs.export.model import checked_model

    team = line_up(found, game, side)
    origin = {"game": team.game, "side": team.side}
    content, description = checked_model(team.policies, team.groups, origin)
    file.parent.mkdir(parents=True, exist_ok=True)
    with files.whole(file) as partial:
        partial.write_bytes(content)
        new_file(file)  # It may have been taken meanwhile.
    return Export(file, **description)
