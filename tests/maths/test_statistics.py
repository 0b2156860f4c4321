import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sparring.maths.distributions import Categorical, Gaussian, masked
from sparring.maths.intervals import mean_interval, rate_interval
from sparring.maths.keys import derive, shuffled
from sparring.maths.moments import Moments
from sparring.maths.schedules import fade


@given(st.integers(0, 10**6))
def test_moments_of_several_batches_are_those_of_what_counts(seed):
    rng = np.random.default_rng(seed)
    values, counts = rng.normal(1000, 2, (3, 20, 4)).astype("f"), rng.random((3, 20)) < 0.6
    values[~counts] = np.nan
    moments = Moments.blank(4)
    for batch in zip(values, counts, strict=True):
        moments = moments.add(*batch)
    np.testing.assert_allclose(moments.mean, values[counts].mean(0), rtol=1e-5)
    np.testing.assert_allclose(moments.variance, values[counts].var(0), rtol=1e-3)


def test_a_masked_categorical_is_that_of_its_legal_actions():
    distribution = Categorical(masked(np.log([1.0, 50.0, 3.0]), np.array([True, False, True])))
    assert distribution.log_probability(np.int32(2)) == pytest.approx(np.log(0.75))
    assert distribution.entropy() == pytest.approx(stats.entropy([1, 3]))
    draws = jax.vmap(distribution.sample)(jax.random.split(derive(0), 20_000))
    assert np.bincount(draws) / 20_000 == pytest.approx([0.25, 0, 0.75], abs=0.01)
    assert distribution.sample(derive(0), noise=0) == 2


def test_an_empty_mask_gives_finite_gradients():
    def loss(logits):
        distribution = Categorical(masked(logits, np.zeros(3, bool)))
        return distribution.entropy() + distribution.log_probability(np.int32(0))

    assert np.isfinite(jax.grad(loss)(np.ones(3, "f"))).all()


def test_the_gaussian_is_scipys():
    mean, deviation, action = np.float32([[1, -2], [0.5, 3], [0.2, 4]])
    distribution, theirs = Gaussian(mean, np.log(deviation)), stats.norm(mean, deviation)
    assert distribution.log_probability(action) == pytest.approx(theirs.logpdf(action).sum())
    assert distribution.entropy() == pytest.approx(theirs.entropy().sum())
    draws = jax.vmap(distribution.sample)(jax.random.split(derive(0), 20_000))
    np.testing.assert_allclose(draws.std(0), deviation, rtol=0.02)


@given(st.integers(1, 500), st.floats(0, 1))
def test_the_interval_of_a_rate_is_wilsons(count, share):
    wins = round(share * count)
    theirs = stats.binomtest(wins, count).proportion_ci(method="wilson")
    assert rate_interval(wins / count, count) == pytest.approx(tuple(theirs), abs=1e-9)


def test_the_interval_of_a_mean_is_students():
    values = np.array([1.0, 4, 2, 9])
    assert mean_interval(values) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


@pytest.mark.parametrize("count", [1, 2, 7, 64])
def test_a_shuffle_puts_each_index_in_each_place_equally_often(count):
    orders = np.array(jax.vmap(lambda key: shuffled(key, count))(jax.random.split(derive(0), 4000)))
    assert (np.sort(orders) == np.arange(count)).all()
    np.testing.assert_allclose(orders.mean(0), (count - 1) / 2, atol=count / 40)


def test_schedules():
    assert fade("linear", 0.25, 0.2) == pytest.approx(0.8)
    assert fade("cosine", 1 / 3, 0.0) == pytest.approx(0.75)
    assert fade("constant", 1.0, 0.2) == 1
