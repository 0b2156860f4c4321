import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparring.maths.returns import lambda_returns


def returns(reward, value, stops=(), waits=(), gamma=0.5, lam=0.5):
    rows = np.arange(len(value))
    flags = np.isin(rows, stops), np.isin(rows, waits)
    found, known = lambda_returns(np.float32(reward), np.float32(value), *flags, gamma, lam)
    return np.array(found).tolist(), np.array(known).tolist()


def test_three_steps_by_hand():
    # 3 + 8/2 = 7;  2 + (4 + 7)/4 = 4.75;  1 + (2 + 4.75)/4 = 2.6875
    assert returns([1, 2, 3], [9, 2, 4, 8]) == ([2.6875, 4.75, 7], [True] * 3)


def test_a_stop_is_worth_its_own_value_and_nothing_after_it():
    assert returns([1, 0, 100], [9, 6, 50, 50], stops=[1])[0][0] == 4
    assert returns([1, 0, 100], [9, 0, 50, 50], stops=[1])[0][0] == 1


def test_waiting_takes_no_time_and_its_rewards_go_to_the_last_decision():
    found, _ = returns([1, 2, 4, 8], [9, 99, 99, 6, 0], waits=[1, 2], stops=[4])
    assert found[0] == 1 + 2 + 4 + 0.5 * (6 + 8) / 2


def test_a_decision_still_waiting_at_the_end_is_only_a_bootstrap():
    found, known = returns([1, 2, 4], [9, 6, 99, 99], waits=[2, 3])
    assert (found[0], known[:2]) == (4, [True, False])


@given(st.integers(0, 10**6), st.floats(0, 1, width=32), st.floats(0, 1, width=32))
def test_returns_less_values_are_the_sum_that_defines_gae(seed, gamma, lam):
    rng = np.random.default_rng(seed)
    reward, value = rng.normal(size=8), rng.normal(size=9)
    errors = reward + gamma * value[1:] - value[:-1]
    gae = [sum((gamma * lam) ** k * e for k, e in enumerate(errors[t:])) for t in range(8)]
    found, _ = returns(reward, value, gamma=gamma, lam=lam)
    assert found - value[:-1] == pytest.approx(gae, abs=1e-4)
