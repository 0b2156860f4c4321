"""The wargame in the shapes of the Miaosuan platform's SDK."""

from sparring.api.miaosuan.agent import Agent
from sparring.api.miaosuan.env import TrainEnv
from sparring.api.miaosuan.saved import demonstration

__all__ = ["Agent", "TrainEnv", "demonstration"]
