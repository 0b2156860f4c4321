"""95% confidence intervals for the mean over episodes."""

import math

import numpy as np

_Z = 1.959963984540054


def rate_interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at rates of 0 and 1."""
    middle = rate + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(rate * (1 - rate) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    low, high = (middle - reach) / scale, (middle + reach) / scale
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """Student's interval. A single value gives an unbounded one."""
    from scipy.special import stdtrit  # Slow to import, and not needed until a run ends.

    count = len(values)
    if count < 2:
        return -math.inf, math.inf
    reach = stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count)
    return float(values.mean() - reach), float(values.mean() + reach)
