"""How long runs take to reach a score, where some end without reaching it."""

import math

import numpy as np


def median_time(times: np.ndarray, reached: np.ndarray) -> float:
    """Kaplan and Meier's median, or infinity if it lies past the end of the runs.

    A run that has not `reached` the score gives the time at which it ended.
    """
    order = np.lexsort((~reached, times))
    times, reached = times[order], reached[order]
    waiting = np.cumprod(1 - reached / np.arange(len(times), 0, -1))
    half, past = times[waiting < 0.5 + 1e-9], times[waiting < 0.5 - 1e-9]
    if not len(half):
        return math.inf
    return float((half[0] + past[0]) / 2 if len(past) else half[0])
