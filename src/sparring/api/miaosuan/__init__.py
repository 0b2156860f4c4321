"""The wargame in the shapes of the Miaosuan platform's SDK."""

from sparring.api.miaosuan.agent import Agent
from sparring.api.miaosuan.env import TrainEnv

__all__ = ["Agent", "TrainEnv"]
