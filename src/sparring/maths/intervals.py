"""95% confidence intervals for a mean over episodes or over seeds."""

import math

import numpy as np

Z = 1.959963984540054


def rate_interval(rate: float, count: int) -> tuple[float, float]:
    """Wilson's interval, which stays honest at rates of 0 and 1."""
    middle = rate + Z**2 / (2 * count)
    reach = Z * math.sqrt(rate * (1 - rate) / count + Z**2 / (4 * count**2))
    scale = 1 + Z**2 / count
    low, high = (middle - reach) / scale, (middle + reach) / scale
    return min(max(low, 0.0), rate), max(min(high, 1.0), rate)


def mean_interval(values: np.ndarray) -> tuple[float, float]:
    """Student's interval. A single value gives an unbounded one."""
    if len(values) < 2:
        return -math.inf, math.inf
    reach = mean_margin(values)
    return float(values.mean() - reach), float(values.mean() + reach)


def mean_margin(values: np.ndarray) -> np.ndarray:
    """Half the width of Student's interval, along the first axis."""
    count = len(values)
    return student(count - 1) * values.std(0, ddof=1) / math.sqrt(count)


def student(freedom: float) -> float:
    """How many standard errors an interval reaches to each side."""
    from scipy.special import stdtrit  # Slow to import, and not needed until a run ends.

    return float(stdtrit(freedom, 0.975))
