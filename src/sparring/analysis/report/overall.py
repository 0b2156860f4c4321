"""What the games show together, once their scores are on a common scale."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparring.analysis.report.results import Comparison, Results, compare
from sparring.maths import aggregates
from sparring.maths.comparisons import Contrast, superiority

RATE = "a rate"


class Scale(NamedTuple):
    """The scores of a game that become 0 and 1."""

    zero: float
    one: float
    source: str

    def apply(self, scores: np.ndarray) -> np.ndarray:
        if self.one == self.zero:
            return np.full(len(scores), 0.5)
        return (scores - self.zero) / (self.one - self.zero)


@dataclass(frozen=True)
class Overall:
    scales: dict[str, Scale]
    scores: dict[str, list[np.ndarray]]
    """Of each method that has a finished run on every game, on the common scale."""
    means: dict[str, Contrast]
    """Their interquartile means, the best first."""
    comparisons: list[Comparison]
    left_out: list[str]


def combine(games: list[Results], given: dict[str, Scale]) -> Overall | None:
    """None unless at least two games have a finished run."""
    games = [results for results in games if results.finished]
    if len(games) < 2:
        return None
    scales = {results.game: given.get(results.game) or _scale(results) for results in games}
    found: dict[str, list[np.ndarray]] = {}
    for results in games:
        for group in results.ranked:
            found.setdefault(group.label, []).append(scales[results.game].apply(group.scores))
    scores = {label: own for label, own in found.items() if len(own) == len(games)}
    limits = (0, 1) if all(scale.source == RATE for scale in scales.values()) else (-np.inf, np.inf)
    means = {label: _mean(own, limits) for label, own in scores.items()}
    means = dict(sorted(means.items(), key=lambda item: -item[1].value))
    # The chance of winning needs no scale, and so does not depend on the choice of one.
    raw = [{group.label: group.scores for group in results.ranked} for results in games]
    ranked = {label: [own[label] for own in raw] for label in means}
    left_out = [label for label in found if label not in scores]
    return Overall(scales, scores, means, compare(ranked, superiority, even=0.5), left_out)


def _scale(results: Results) -> Scale:
    if results.is_rate:
        return Scale(0.0, 1.0, RATE)
    return Scale(results.start, max(run.score for run in results.finished), "these runs")


def _mean(scores: list[np.ndarray], limits: tuple[float, float]) -> Contrast:
    middle = aggregates.interquartile_mean(scores)
    low, high = np.clip(aggregates.widened_interval(scores), *limits).tolist()
    return Contrast(middle, low, high) if high - low > 1e-9 else Contrast(middle)
