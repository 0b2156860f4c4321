"""A reward function of your own: pay CartPole for keeping the cart near the middle.

sparring train gym:CartPole-v1 --set run.shaping=examples/extending/reward.py:centred
"""


def centred(steps):
    """Every array has an entry for each step. What this returns is added to `steps.reward`."""
    return -0.5 * abs(steps.next_obs[:, 0])
