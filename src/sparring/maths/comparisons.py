"""Whether one method's scores differ from another's by more than the luck of the seeds."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, stdtr

from sparring.maths.intervals import Z, student

Scores = Sequence[np.ndarray]
"""One method's scores: an array of seeds for each game."""


class Contrast(NamedTuple):
    """An estimate, its 95% interval, and a two-sided p-value. What cannot be known is NaN."""

    value: float
    low: float = math.nan
    high: float = math.nan
    p: float = math.nan


def difference(first: np.ndarray, second: np.ndarray) -> Contrast:
    """The difference of the means, by Welch's method."""
    gap, counts = float(first.mean() - second.mean()), np.array([len(first), len(second)])
    if counts.min() < 2:
        return Contrast(gap)
    if np.ptp(first) == np.ptp(second) == 0:
        # Welch's test would be certain. This is the chance that a shuffle parts the seeds so.
        parted = 2 / math.comb(counts.sum(), counts[0])
        return Contrast(0.0, p=1.0) if first[0] == second[0] else Contrast(gap, p=parted)
    variances = np.array([first.var(ddof=1), second.var(ddof=1)]) / counts
    error = math.sqrt(variances.sum())
    freedom = 1 / ((variances / variances.sum()) ** 2 / (counts - 1)).sum()
    reach = student(freedom) * error
    return Contrast(gap, gap - reach, gap + reach, float(2 * stdtr(freedom, -abs(gap) / error)))


def superiority(first: Scores, second: Scores) -> Contrast:
    """The chance that a run of `first` beats a run of `second` on a game drawn at random.

    A tie counts half. The test is Mann and Whitney's, summed over games. The interval is
    Newcombe's, which unlike a bootstrap keeps a width when one method wins every time.
    """
    chance = float(np.mean([_share_won(*pair) for pair in zip(first, second, strict=True)]))
    ours, theirs = (np.array([len(seeds) for seeds in scores]) for scores in (first, second))
    pairs, games = ours * theirs, len(ours)

    def error(true: float) -> float:
        overlap = ((ours + theirs) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return math.sqrt(true * (1 - true) * ((1 + overlap) / pairs).sum()) / games

    def bound(outside: float) -> float:
        inside = chance
        for _ in range(40):
            middle = (inside + outside) / 2
            fits = abs(middle - chance) <= Z * error(middle)
            inside, outside = (middle, outside) if fits else (inside, middle)
        return outside

    lead = max(abs(chance - 0.5) - 0.5 / (games * pairs.min()), 0)  # Corrected for continuity.
    return Contrast(chance, bound(0.0), bound(1.0), float(2 * ndtr(-lead / error(0.5))))


def holm(p: Sequence[float], family: int) -> np.ndarray:
    """Holm's adjusted p-values, for some of the `family` tests that could have been made."""
    order = np.argsort(p)  # NaN goes last, and stays NaN.
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(np.array(p)[order] * (family - np.arange(len(p))))
    return np.minimum(adjusted, 1.0)


def _share_won(first: np.ndarray, second: np.ndarray) -> float:
    ranked = np.sort(second)
    beaten = ranked.searchsorted(first, "left") + ranked.searchsorted(first, "right")
    return float(beaten.mean() / (2 * len(second)))
