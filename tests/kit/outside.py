"""Outside environments with unusual spaces, turns, sides and faults. None of it imports JAX."""

import os
import sys
import time
from pathlib import Path

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from kit import envs


class Copy(envs.Probe):
    """Shows one of `choices`, which are actions of `space`, and pays for giving it back."""

    def __init__(self, space, choices):
        super().__init__(length=1)
        self.action_space, self.choices = space, choices
        self.observation_space = spaces.Discrete(len(choices), start=-1)

    def begin(self):
        self.shown = int(self.np_random.integers(len(self.choices)))

    def observe(self):
        return self.shown - 1

    def pay(self, action):
        wanted = self.choices[self.shown]
        flat = (spaces.flatten(self.action_space, one).astype(float) for one in (action, wanted))
        return 1 - float(np.abs(np.subtract(*flat)).mean())


class Duel(AECEnv):
    """Two moves. After a first move of 0 the second player wins, and after 1 the first does."""

    def __init__(self, names=("player_0", "player_1"), shared=False, ending="terminations"):
        self.possible_agents, self.metadata = list(names), {}
        self.shared, self.ending = shared, ending

    def observation_space(self, agent):
        return spaces.Discrete(3)

    def action_space(self, agent):
        return spaces.Discrete(2)

    def reset(self, seed=None, options=None):
        self.agents, self.moves = self.possible_agents[:], []
        self.rewards, self._cumulative_rewards = (dict.fromkeys(self.agents, 0) for _ in "12")
        self.terminations, self.truncations = (dict.fromkeys(self.agents, False) for _ in "12")
        self.infos, self.agent_selection = {agent: {} for agent in self.agents}, self.agents[0]

    def observe(self, agent):
        return len(self.moves)

    def step(self, action):
        if len(self.moves) == 2:
            return self._was_dead_step(action)
        self.moves.append(action)
        self.agent_selection = self.agents[len(self.moves) % 2]
        if len(self.moves) == 2:
            first = 2 * self.moves[0] - 1
            self.rewards = dict(
                zip(self.agents, [first, first if self.shared else -first], strict=True)
            )
            setattr(self, self.ending, dict.fromkeys(self.agents, True))
            self._accumulate_rewards()
        return None


class Sprint(envs.Probe):
    """Gymnasium's API for two agents, of whom the first finishes after two steps."""

    observation_space = spaces.Tuple([spaces.Discrete(9), spaces.Box(0, 9, (2,))])
    action_space = spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3)])

    def observe(self):
        return self.time, np.float32([self.time, 0])

    def step(self, action):
        observation, _, over, cut, info = super().step(action)
        return observation, [float(self.time <= 2), 10.0], [self.time >= 2, over], cut, info


class Slow(envs.Echo):
    """In a worker, does `fault` at `place`. Every process that makes one leaves its id behind."""

    def __init__(self, seconds=0.0, fault="", place="step"):
        super().__init__(length=3, shown=3)
        self.seconds, self.fault, self.place = seconds, fault, place
        self.away = "sparring.adapters.host.worker" in sys.orig_argv
        if self.away:
            assert "jax" not in sys.modules
            Path(f"{os.getpid()}.pid").touch()
            print("What a worker prints must not reach its pipe.")
        self.strike("init")

    def begin(self):
        self.strike("reset")
        super().begin()

    def pay(self, action):
        self.strike("step")
        time.sleep(self.seconds)
        return super().pay(action)

    def strike(self, place):
        if self.away and place == self.place:
            faults = {"raise": lambda: 1 / 0, "exit": lambda: os._exit(7), "": lambda: None}
            faults.get(self.fault, lambda: time.sleep(1e6))()
