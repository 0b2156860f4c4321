"""A run's metrics, read back."""

import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sparring.runs.folder import Folder
from sparring.runs.versions import check_format


@dataclass(frozen=True)
class History:
    lines: list[dict[str, float]]
    damaged: int
    """How many lines could not be read, such as the last of a run that was killed."""

    @staticmethod
    def read(folder: Folder) -> "History":
        texts = folder.metrics.read_bytes().splitlines() if folder.metrics.is_file() else []
        lines = [_parsed(folder.metrics, text) for text in texts if text.strip()]
        return History([line for line in lines if line], lines.count(None))

    @functools.cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for line in self.lines for name in line))

    def series(self, name: str, by: str = "steps") -> tuple[np.ndarray, np.ndarray]:
        """The values of `by`, and of the metric, on the lines that have it."""
        pairs = [(line[by], line[name]) for line in self.lines if name in line]
        at, values = np.array(pairs, float).reshape(-1, 2).T
        return at, values


def _parsed(file: Path, text: bytes) -> dict[str, float] | None:
    try:
        written = json.loads(text)
        check_format(file, written.pop("format", 1))
        line = {name: float(value) for name, value in written.items()}
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
    placed = all(math.isfinite(line.get(name, math.nan)) for name in ("steps", "seconds"))
    return line if placed else None
