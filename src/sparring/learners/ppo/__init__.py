"""Proximal policy optimisation: `ppo`, `ippo` and `mappo`."""

from sparring.learners.ppo.learner import PPO
from sparring.learners.ppo.settings import PPOSettings

__all__ = ["PPO", "PPOSettings"]
