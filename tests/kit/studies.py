"""A user's folder with a game and a study file in it, and ways to watch a study's processes."""

import time
from pathlib import Path

import psutil
import tomli_w

from sparring.runs import tables

GAME = '''
import os
import time
from pathlib import Path

import gymnasium
import numpy as np
from rules import LENGTH


class Lever(gymnasium.Env):
    """Pays `prize` a step for action 1, or for any action if `free`."""

    observation_space = gymnasium.spaces.Box(0, 1, (2,))
    action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, prize=1.0, free=False, fault="", notes="", table=""):
        self.prize = float(Path(table).read_text()) if table else prize
        self.free, self.fault, self.notes, self.total = free, fault, notes, 0

    def reset(self, *, seed=None, options=None):
        self.time = 0
        if self.notes:
            with open(Path(self.notes, str(os.getpid())), "a") as notes:
                print(seed, __file__, file=notes)
        return np.zeros(2, np.float32), {}

    def step(self, action):
        self.time, self.total = self.time + 1, self.total + 1
        if self.total == 100 and (fault := os.environ.get("FAULT", self.fault)):
            print("Something is wrong.")
            if fault == "raise":
                raise ValueError("the lever broke")
            if fault == "exit":
                os._exit(7)
            Path(self.notes, "stuck").touch()
            time.sleep(600)
        paid = self.prize * (self.free or action == 1)
        return np.zeros(2, np.float32), paid, self.time == LENGTH, False, {}
'''
SMALL = {
    "run.copies": 2,
    "algo": {"rollout": 16, "minibatch": 32, "epochs": 2, "learning_rate": 0.02},
    "net.hidden": [8],
    "eval": {"episodes": 2, "periodic_episodes": 2, "every": 32},
}


def write_game(folder="project"):
    """The game's name. Its file needs a neighbour."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "lever.py").write_text(GAME)
    Path(folder, "rules.py").write_text("LENGTH = 4\n")
    return str(Path(folder, "lever.py")) + ":Lever"


def write_study(settings=(), folder="project", **keys):
    """A file for short runs of PPO on the lever."""
    if not Path(folder, "lever.py").exists():
        write_game(folder)
    table = {"games": ["lever.py:Lever"], "algos": ["ppo"], "seeds": 1, "steps": 300}
    table |= tables.merge(tables.nest(SMALL), tables.nest(dict(settings))) | keys
    Path(folder, "study.toml").write_text(tomli_w.dumps(table), encoding="utf-8")
    return Path(folder, "study.toml")


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def alive(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]
