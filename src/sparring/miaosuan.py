"""Run a game loop that was written for the Miaosuan wargame platform on our `wargame`."""

from sparring.adapters.miaosuan.frames import BLUE, RED, REFEREE
from sparring.api.miaosuan import Agent, TrainEnv

__all__ = ["BLUE", "RED", "REFEREE", "Agent", "TrainEnv"]
