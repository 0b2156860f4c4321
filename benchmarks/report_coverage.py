"""How often a report's 95% intervals hold the truth, and how often it sees a false difference.

python benchmarks/report_coverage.py [TRIALS]
"""

import itertools
import sys

import numpy as np

from sparring.maths import aggregates, comparisons
from sparring.maths.intervals import mean_interval

chance = np.random.default_rng(0)
SHAPES = {
    "normal": lambda size: chance.normal(0.5, 0.15, size),
    "skewed": lambda size: 1 - chance.exponential(0.15, size),
    "1 in 5 fails": lambda size: chance.normal(0.9, 0.05, size) - 0.8 * (chance.random(size) < 0.2),
}
GAMES = np.array([-0.2, 0.0, 0.2])[:, None]
"""What each game adds to the scores."""
LEAD = 0.1


def trial(draw, seeds: int, truth: dict[str, float]) -> dict[str, bool]:
    ours, theirs = list(draw((3, seeds)) + GAMES), list(draw((3, seeds)) + GAMES - LEAD)
    intervals = {
        "mean": mean_interval(ours[1]),
        "difference": comparisons.difference(ours[1], theirs[1])[1:3],
        "IQM": aggregates.widened_interval(ours, 300),
        "IQM, percentile": aggregates.percentile_interval(ours, 300),
        "chance": comparisons.superiority(ours, theirs)[1:3],
    }
    held = {
        name: low <= truth[name.split(",")[0]] <= high for name, (low, high) in intervals.items()
    }
    p = [comparisons.difference(*pair).p for pair in itertools.combinations(draw((4, seeds)), 2)]
    return held | {"false difference": comparisons.holm(p, len(p)).min() < 0.05}


def main(trials: int = 2000) -> None:
    for (shape, draw), seeds in itertools.product(SHAPES.items(), (3, 5, 10)):
        many = draw((3, 200_000))
        truth = {
            "mean": many.mean(),
            "difference": LEAD,
            "IQM": aggregates.interquartile_mean(list(many + GAMES)),
            "chance": (many[0] > many[1] - LEAD).mean(),
        }
        results = [trial(draw, seeds, truth) for _ in range(trials)]
        shares = (f"{name} {np.mean([one[name] for one in results]):.1%}" for name in results[0])
        print(f"{shape}, {seeds} seeds:", "; ".join(shares))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
