"""Run a game loop that was written for the Miaosuan wargame platform on our `wargame`."""

from sparring.api.miaosuan import Agent, TrainEnv
from sparring.api.miaosuan.frames import BLUE, RED, REFEREE

__all__ = ["BLUE", "RED", "REFEREE", "Agent", "TrainEnv"]
