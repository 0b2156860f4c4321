"""Q learning: `dqn` and `iql`, and with a mixer `vdn`, `qmix`, `qplex` and `qtran`."""

from sparring.learners.q.learner import QLearner
from sparring.learners.q.settings import QSettings

__all__ = ["QLearner", "QSettings"]
