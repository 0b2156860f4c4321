"""Deterministic policy gradients: `ddpg` and `td3`; with central critics, `maddpg` and `matd3`."""

from sparring.learners.ddpg.learner import DDPG
from sparring.learners.ddpg.settings import DDPGSettings, TD3Settings

__all__ = ["DDPG", "DDPGSettings", "TD3Settings"]
