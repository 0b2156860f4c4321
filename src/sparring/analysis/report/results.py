"""What the runs of one game show."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from sparring.analysis.report.groups import Group
from sparring.analysis.report.runs import Run
from sparring.maths.comparisons import Contrast, difference, holm
from sparring.maths.intervals import mean_interval, mean_margin

LEVEL = 0.05
ALL_PAIRS = 12
"""With more methods than this, only the best is compared with the others."""
TARGET_SHARE = 0.8
"""By default, the score to reach is this far from the first evaluations to the best mean."""
AXES = ("steps", "seconds")
POINTS = 120
T = TypeVar("T")


class Comparison(NamedTuple):
    first: str
    second: str
    contrast: Contrast
    adjusted: float
    """The p-value after Holm's correction."""
    ahead: str
    """The one that the contrast favours."""

    @property
    def clear(self) -> bool:
        return self.adjusted < LEVEL

    @property
    def verdict(self) -> str:
        if math.isnan(self.adjusted):
            return "too few seeds"
        return f"{self.ahead} is better" if self.clear else "within noise"


class Curve(NamedTuple):
    """The mean over seeds and its 95% band, which is NaN for one seed."""

    at: np.ndarray
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Results:
    game: str
    groups: list[Group]
    given_target: float | None = None

    @functools.cached_property
    def ranked(self) -> list[Group]:
        """The groups that have a finished run, the best first."""
        scored = [group for group in self.groups if group.finished]
        return sorted(scored, key=lambda group: -group.scores.mean())

    @functools.cached_property
    def finished(self) -> list[Run]:
        return [run for group in self.ranked for run in group.finished]

    @functools.cached_property
    def is_rate(self) -> bool:
        """A rate, such as that of wins, is also logged as one of the game's facts."""
        return bool(self.finished) and all(
            0 <= run.score <= 1
            and any(key.startswith("test/fact/") and run.last[key] == run.score for key in run.last)
            for run in self.finished
        )

    @property
    def limits(self) -> tuple[float, float]:
        return (0.0, 1.0) if self.is_rate else (-math.inf, math.inf)

    @functools.cached_property
    def decimals(self) -> int:
        largest = max((abs(run.score) for run in self.finished), default=0)
        return 3 if self.is_rate or not largest else max(3 - math.floor(math.log10(largest)), 0)

    @functools.cached_property
    def start(self) -> float:
        """The mean score at the first evaluation, or the lowest final score if that is lower."""
        firsts = [run.series["eval/score"][2, 0] for run in self.finished if _evaluated(run)]
        lowest = min(run.score for run in self.finished)
        return min(float(np.mean(firsts)), lowest) if firsts else lowest

    @functools.cached_property
    def target(self) -> float | None:
        """The score to reach. There is none where runs were evaluated only at their end."""
        if not self.finished:
            return None
        if self.given_target is not None:
            return self.given_target
        stop = self.finished[0].settings.get("run.stop_at")
        shared = all(run.settings.get("run.stop_at") == stop for run in self.finished)
        if shared and isinstance(stop, int | float):
            return stop
        gain = float(self.ranked[0].scores.mean()) - self.start
        if gain <= 0 or not any(_evaluated(run) > 1 for run in self.finished):
            return None
        return round(self.start + TARGET_SHARE * gain, 1 - math.floor(math.log10(gain)))

    @functools.cached_property
    def comparisons(self) -> list[Comparison]:
        return compare({group.label: group.scores for group in self.ranked}, difference, even=0)

    def final(self, group: Group) -> Contrast:
        """Seeds that all agree say nothing about the spread, so they get no interval."""
        mean = float(group.scores.mean())
        if np.ptp(group.scores) == 0:
            return Contrast(mean)
        low, high = np.clip(mean_interval(group.scores), *self.limits).tolist()
        return Contrast(mean, low, high)

    def curve(self, group: Group, metric: str, by: str) -> Curve | None:
        """From when half of the seeds have a value. Outside its own span, a run keeps its nearest.

        Waiting for all would hide most of a curve by seconds behind the one run that compiled.
        """
        rows = [run.series[metric] for run in group.finished if metric in run.series]
        if not rows:
            return None
        axis = AXES.index(by)
        logged = np.unique(np.concatenate([row[axis] for row in rows]))
        at = logged[logged >= np.median([row[axis].min() for row in rows])]
        at = at if len(at) <= POINTS else np.linspace(at[0], at[-1], POINTS)
        values = np.array([np.interp(at, row[axis], row[2]) for row in rows])
        mean, margin = values.mean(0), mean_margin(values) if len(rows) > 1 else math.nan
        limits = self.limits if metric.endswith("/score") else (-math.inf, math.inf)
        return Curve(at, mean, (mean - margin).clip(*limits), (mean + margin).clip(*limits))


def compare(
    ranked: dict[str, T], contrast: Callable[[T, T], Contrast], even: float
) -> list[Comparison]:
    """`even` is the contrast of equals. The correction is for every pair, shown or not."""
    names = list(ranked)
    pairs: Sequence[tuple[str, str]] = [(names[0], other) for other in names[1:]]
    if len(names) <= ALL_PAIRS:
        pairs = list(itertools.combinations(names, 2))
    contrasts = [contrast(ranked[first], ranked[second]) for first, second in pairs]
    adjusted = holm([one.p for one in contrasts], math.comb(len(names), 2)).tolist()
    return [
        Comparison(first, second, one, p, first if one.value >= even else second)
        for (first, second), one, p in zip(pairs, contrasts, adjusted, strict=True)
    ]


def arrival(run: Run, target: float) -> tuple[float, float, bool]:
    """The steps and seconds at the first evaluation that reaches a score, or else at the end."""
    steps, seconds, scores = run.series.get("eval/score", np.empty((3, 0)))
    if (hits := np.flatnonzero(scores >= target)).size:
        return float(steps[hits[0]]), float(seconds[hits[0]]), True
    return run.last["steps"], run.last["seconds"], False


def _evaluated(run: Run) -> int:
    return run.series["eval/score"].shape[1] if "eval/score" in run.series else 0
