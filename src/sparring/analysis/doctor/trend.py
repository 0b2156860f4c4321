"""One metric over a run, with the noise taken out."""

import math

import numpy as np

PARTS = 10
SURE = 3.0
"""The standard errors by which two means must differ before anything is made of it."""


class Trend:
    """A metric that was never logged is false, and its levels are NaN, which passes no test."""

    def __init__(self, steps: np.ndarray, values: np.ndarray) -> None:
        finite = np.isfinite(values)
        self.steps, self.values = steps[finite], values[finite]
        count = len(self.values)
        pieces = np.array_split(self.values, min(PARTS, count)) if count else [np.array([math.nan])]
        self.parts = np.array([piece.mean() for piece in pieces])
        """The mean of each tenth of the lines."""
        self.first, self.early = float(pieces[0][0]), float(self.parts[0])
        self.late, self.median = float(self.parts[-2:].mean()), float(np.median(self.parts))
        self.low, self.high = float(self.parts.min()), float(self.parts.max())
        # From one line to the next the level hardly moves, so what does move is noise.
        jumps = np.diff(self.values) if count > 1 else np.array([math.inf])
        self.margin = SURE * math.sqrt(np.mean(jumps**2) / len(pieces[-1]))
        """The least difference between two parts that is not noise."""

    def __bool__(self) -> bool:
        return bool(len(self.values))

    @property
    def rose(self) -> bool:
        """Whether it ends above its start. Quick learning is over within the first part."""
        return self.late - self.early > self.margin or (
            self.late - self.first > self.margin * math.sqrt(len(self.values) / len(self.parts))
        )

    @property
    def settled(self) -> bool:
        """Whether the last fifth is level with the one before, for the way that it has come."""
        if len(self.parts) < PARTS:
            return False
        change = abs(self.late - self.parts[-4:-2].mean())
        return change <= max(self.margin, (self.high - self.low) / 5)

    @property
    def peak(self) -> float:
        """The step in the middle of the highest part."""
        spans = np.array_split(self.steps, len(self.parts))
        return float(spans[self.parts.argmax()].mean()) if self else math.nan

    @property
    def constant(self) -> bool:
        return len(self.values) > 1 and bool(np.allclose(self.values, self.first, 1e-6, 0))
