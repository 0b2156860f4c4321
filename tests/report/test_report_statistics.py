import itertools
import math

import numpy as np
import pytest
from scipy import stats

from sparring.maths.aggregates import interquartile_mean, percentile_interval, widened_interval
from sparring.maths.comparisons import difference, holm, superiority
from sparring.maths.intervals import mean_margin
from sparring.maths.survival import median_time

SIZES = [(2, 2), (3, 5), (5, 5), (12, 7)]


def samples(sizes):
    chance = np.random.default_rng(sum(sizes))
    return chance.normal(1, 1, sizes[0]), chance.normal(0, 3, sizes[1])


@pytest.mark.parametrize("sizes", SIZES)
def test_bands_and_differences_match_scipy(sizes):
    first, second = samples(sizes)
    welch = stats.ttest_ind(first, second, equal_var=False)
    expected = (first.mean() - second.mean(), *welch.confidence_interval(), welch.pvalue)
    assert difference(first, second) == pytest.approx(expected)
    curves = np.stack([first, first**2], 1)
    _, high = stats.ttest_1samp(curves, 0).confidence_interval()
    assert curves.mean(0) + mean_margin(curves) == pytest.approx(high)


@pytest.mark.parametrize("sizes", SIZES)
def test_the_chance_of_winning_matches_mann_and_whitney(sizes):
    first, second = samples(sizes)
    theirs = stats.mannwhitneyu(first, second, method="asymptotic")
    ours = superiority([first], [second])
    assert (ours.value, ours.p) == pytest.approx(
        (theirs.statistic / math.prod(sizes), theirs.pvalue)
    )


def test_the_chance_of_winning_by_hand():
    # On the first game, 2 wins and 1 tie in 4 pairs. On the second, 3 wins in 3.
    first, second = [np.array([1, 3]), np.array([9, 8, 7])], [np.array([1, 2]), np.array([0])]
    assert superiority(first, second).value == (2.5 / 4 + 1) / 2
    # With one pair, the interval is Wilson's for one win in one game.
    assert superiority([np.ones(1)], [np.zeros(1)])[:3] == pytest.approx((1, 1 / 4.841459, 1))


def test_seeds_that_never_vary_are_not_taken_for_certainty():
    three, five = (difference(np.full(n, 0.7), np.full(n, 0.1)) for n in (3, 5))
    assert (three.p, five.p) == pytest.approx((2 / 20, 2 / 252))
    assert math.isnan(five.low)
    assert difference(np.full(3, 0.1), np.full(7, 0.1)).p == 1
    assert math.isnan(difference(np.ones(1), np.arange(5.0)).p)


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.005], 4) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    assert holm([math.nan, 0.3, 0.01], 10) == pytest.approx([math.nan, 1, 0.1], nan_ok=True)


@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (3, 5), (4, 4), (7, 3)])
def test_the_interquartile_mean_matches_scipy(shape):
    scores = np.random.default_rng(0).exponential(size=shape)
    assert interquartile_mean(list(scores)) == pytest.approx(stats.trim_mean(scores.ravel(), 0.25))


def test_a_game_with_more_seeds_weighs_no_more():
    assert interquartile_mean([np.zeros(10), np.ones(2)]) == pytest.approx(0.5)


def test_the_stratified_bootstrap_matches_scipy():
    scores = list(np.random.default_rng(0).normal([[0], [1], [2]], 1, (3, 8)))

    def statistic(*games, axis):
        return stats.trim_mean(np.concatenate(games, axis), 0.25, axis)

    theirs = stats.bootstrap(scores, statistic, method="percentile", n_resamples=20_000, rng=1)
    assert percentile_interval(scores, 20_000) == pytest.approx(
        theirs.confidence_interval, abs=0.02
    )


def test_the_median_time_by_hand():
    def median(*times):
        return median_time(np.abs(times), np.array(times) > 0)  # A negative time is censored.

    assert median(30, 10, 20) == 20
    assert median(10, 20, 30, 40) == 25
    assert median(10, 20, 30, -50, -50) == 30
    assert median(10, 20, -50, -50, -50) == math.inf
    assert median(-5, -5, 10, 20, 30) == 20
    assert median(10, -10, -10) == math.inf


def test_the_median_time_matches_scipy():
    chance = np.random.default_rng(0)
    for _ in range(20):
        times, reached = chance.integers(1, 30, 23).astype(float), chance.random(23) < 0.7
        curve = stats.ecdf(stats.CensoredData.right_censored(times, ~reached)).sf
        if not np.isclose(curve.probabilities, 0.5).any():
            expected = curve.quantiles[curve.probabilities < 0.5].min(initial=math.inf)
            assert median_time(times, reached) == expected


@pytest.mark.parametrize("seeds", [3, 5])
def test_intervals_cover_the_truth(seeds):
    chance, games, held = np.random.default_rng(0), np.array([[-1.0], [0], [1]]), []
    for _ in range(600):
        ours, theirs = chance.normal(games, 1, (3, seeds)), chance.normal(games - 1, 2, (3, seeds))
        cases = [
            (0, ours[1].mean() + np.array([-1, 1]) * mean_margin(ours[1])),
            (1, difference(ours[0], theirs[0])[1:3]),
            (0.6726, superiority(ours, theirs)[1:3]),  # The normal distribution at 1 / sqrt(5).
            (0, widened_interval(list(ours), 200)),
            (0, percentile_interval(list(ours), 200)),
        ]
        held.append([low <= truth <= high for truth, (low, high) in cases])
    *reported, percentile = np.mean(held, 0)
    assert all(0.92 < coverage < 0.99 for coverage in reported), reported
    assert percentile < 0.92


def test_equal_methods_are_rarely_told_apart():
    chance, raw, corrected = np.random.default_rng(0), 0, 0
    for _ in range(400):
        p = [difference(*two).p for two in itertools.combinations(chance.normal(size=(5, 5)), 2)]
        raw, corrected = raw + (min(p) < 0.05), corrected + (holm(p, 10).min() < 0.05)
    assert corrected <= 0.06 * 400 < 0.2 * 400 <= raw
