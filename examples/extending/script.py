"""A script of your own: push the cart the way that the pole is falling.

sparring eval script:examples/extending/script.py:lean --game gym:CartPole-v1
"""


def lean(obs, mask):
    """One agent's observation and legal actions (or None), to an action of the game's own space."""
    _, _, angle, turning = obs
    return 1 if angle + 0.5 * turning > 0 else 0
