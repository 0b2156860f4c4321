"""Elo ratings from a table of wins."""

import math

import numpy as np

ELO = 400 / math.log(10)
"""Points for each unit of log-odds."""
PRIOR = 10.0
"""The deviation of a wide prior, in log-odds, which keeps an unbeaten player's rating finite."""


def ratings(wins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bradley-Terry ratings with a mean of zero, and their standard errors.

    `wins[i, j]` is how often i beat j.
    """
    count, games = len(wins), wins + wins.T
    strength, centre = np.zeros(count), np.eye(count) - 1 / count
    for _ in range(200):
        chance = 1 / (1 + np.exp(strength - strength[:, None]))
        slope = (wins - games * chance).sum(1) - strength / PRIOR**2
        weights = games * chance * (1 - chance)
        curvature = np.diag(weights.sum(1) + PRIOR**-2) - weights
        step = np.linalg.solve(curvature, slope)
        strength += step / max(np.abs(step).max(), 1)
    spread = np.diag(centre @ np.linalg.inv(curvature) @ centre)
    return ELO * (centre @ strength), ELO * np.sqrt(spread)
