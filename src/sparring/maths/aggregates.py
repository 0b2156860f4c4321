"""One figure for a method's scores on several games, which must be on a common scale."""

import math

import numpy as np

from sparring.maths.comparisons import Scores
from sparring.maths.intervals import student

RESAMPLES = 2000


def interquartile_mean(scores: Scores) -> float:
    """The mean of the middle half of all runs. Each game weighs the same, whatever its seeds."""
    return float(_trimmed_mean(scores, _tail(scores)))


def percentile_interval(scores: Scores, resamples: int = RESAMPLES) -> tuple[float, float]:
    """The usual 95% stratified bootstrap of the interquartile mean: too narrow with few seeds."""
    if min(map(len, scores)) < 2:
        return math.nan, math.nan
    low, high = np.quantile(_bootstrap(scores, resamples, fewer=0), [0.025, 0.975])
    return float(low), float(high)


def widened_interval(scores: Scores, resamples: int = RESAMPLES) -> tuple[float, float]:
    """A 95% interval from the stratified bootstrap's standard error, which suits few seeds.

    Drawing one seed fewer than a game has undoes the bootstrap's shrinking of the variance.
    Only the middle half of the runs moves the estimate, so half of the degrees of freedom count.
    """
    freedoms = [len(seeds) - 1 for seeds in scores]
    if min(freedoms) < 1:
        return math.nan, math.nan
    error = float(_bootstrap(scores, resamples, fewer=1).std(ddof=1))
    reach = student(max(min(freedoms), sum(freedoms) / 2)) * error
    middle = interquartile_mean(scores)
    return middle - reach, middle + reach


def _bootstrap(scores: Scores, resamples: int, fewer: int) -> np.ndarray:
    chance = np.random.default_rng(0)  # The same runs always give the same report.
    drawn = [chance.choice(np.sort(seeds), (resamples, len(seeds) - fewer)) for seeds in scores]
    return _trimmed_mean(drawn, _tail(scores))


def _tail(scores: Scores) -> float:
    """The share that is cut from each end: a quarter, rounded down to whole runs as in SciPy."""
    count = sum(map(len, scores))
    return count // 4 / count


def _trimmed_mean(scores: Scores, tail: float) -> np.ndarray:
    counts = np.array([seeds.shape[-1] for seeds in scores])
    pooled = np.concatenate(scores, -1)
    order = pooled.argsort(-1)
    weights = np.repeat(1 / (counts * len(counts)), counts)[order]
    kept = np.diff(weights.cumsum(-1).clip(tail, 1 - tail), prepend=tail)
    return (np.take_along_axis(pooled, order, -1) * kept).sum(-1) / (1 - 2 * tail)
