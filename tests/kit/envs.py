"""Environments whose right answers are known."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete
from pettingzoo import ParallelEnv


class Probe(gymnasium.Env):
    """Pays 1 a step for `length` steps. Subclasses change one thing each."""

    observation_space = Box(-np.inf, np.inf, (2,))
    action_space = Discrete(2)

    def __init__(self, length=5, ending="terminated"):
        self.length, self.ending, self.episode, self.total = length, ending, -1, 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.time, self.episode = 0, self.episode + 1
        self.begin()
        return self.observe(), self.info()

    def step(self, action):
        assert self.action_space.contains(action), action
        reward = self.pay(action)
        self.time, self.total = self.time + 1, self.total + 1
        over = self.time == self.length
        flags = over and self.ending != "truncated", over and self.ending != "terminated"
        return self.observe(), reward, *flags, self.info()

    def begin(self):
        pass

    def observe(self):
        return np.ones(2, np.float32)

    def info(self):
        return {}

    def pay(self, action):
        return 1.0


class Counting(Probe):
    """Observes its episode and step, in episodes of 1, 2 and 5 steps."""

    def begin(self):
        self.length = (1, 2, 5)[self.episode % 3]

    def observe(self):
        return np.array([self.episode, self.time], np.float32)


class Echo(Probe):
    """Pays for repeating a bit. It shows for the first `shown` steps, on top of `offset`."""

    def __init__(self, length=1, shown=1, offset=0.0):
        super().__init__(length)
        self.shown, self.offset = shown, offset

    def begin(self):
        self.bit = int(self.np_random.integers(2))

    def observe(self):
        sign = (2 * self.bit - 1) * (self.time < self.shown)
        return np.array([self.offset + sign, self.time], np.float32)

    def pay(self, action):
        return float(action == self.bit and self.time == self.length - 1)


class Poisoned(Probe):
    """Gives `value` in `field` at step 37 of its second episode."""

    def __init__(self, field, value):
        super().__init__(length=50)
        self.field, self.value = field, float(value)

    def observe(self):
        return np.array([1, self.value if self.field == "observation" and self.total == 87 else 1])

    def pay(self, action):
        return self.value if self.field == "reward" and self.total == 86 else 1.0


class Masked(Probe):
    """Two legal actions of 1,500, both heavily punished. An illegal one raises."""

    action_space = Discrete(1500)

    def __init__(self, where="info"):
        super().__init__()
        self.where = where
        if where == "observation":
            mask = Box(0, 1, (1500,), np.int8)
            self.observation_space = Dict(observation=Probe.observation_space, action_mask=mask)
        if where == "method":
            self.action_masks = lambda: self.mask

    def observe(self):
        self.mask = np.zeros(1500, np.int8)
        self.mask[self.np_random.choice(1500, 2, replace=False)] = self.time < self.length
        plain = super().observe()
        return (
            {"observation": plain, "action_mask": self.mask}
            if self.where == "observation"
            else plain
        )

    def info(self):
        return {"action_mask": self.mask} if self.where == "info" else {}

    def pay(self, action):
        assert self.mask[action], f"{action} is illegal"
        return -1e6


class Target(Probe):
    """One step, with the best action at (3, -0.008) in lopsided bounds."""

    action_space = Box(np.float32([2, -0.01]), np.float32([10, 0]))

    def __init__(self, length=1):
        super().__init__(length)

    def pay(self, action):
        return -float(np.abs((action - [3, -0.008]) / [8, 0.01]).sum())


class Team(ParallelEnv):
    """Observations, state and rewards all spell out the copy and the agent."""

    def __init__(self, agents=12, length=3, copy=0):
        self.possible_agents = [f"agent_{index}" for index in range(agents)]
        self.length, self.copy, self.metadata = length, copy, {}

    def observation_space(self, agent):
        return Probe.observation_space

    def action_space(self, agent):
        return Probe.action_space

    def present(self):
        return self.possible_agents if self.time < self.length else []

    def reset(self, seed=None, options=None):
        self.time, self.rng = 0, np.random.default_rng(seed)
        self.agents = self.present()
        return self.observe(self.agents), {agent: {} for agent in self.agents}

    def step(self, actions):
        assert sorted(actions) == sorted(self.agents)
        assert all(self.action_space(agent).contains(actions[agent]) for agent in actions)
        self.time += 1
        self.agents = self.present()
        # Backwards, since the order of a dict must not matter.
        told = [a for a in reversed(self.possible_agents) if a in actions or a in self.agents]
        rewards = {agent: self.pay(agent, actions) for agent in told}
        gone = {agent: agent not in self.agents for agent in told}
        return self.observe(told), rewards, gone, dict.fromkeys(told, False), {a: {} for a in told}

    def observe(self, agents):
        return {a: np.float32([self.copy, self.possible_agents.index(a)]) for a in agents}

    def pay(self, agent, actions):
        return 100.0 * self.copy + self.possible_agents.index(agent)

    def state(self):
        return np.float32([self.copy, self.time])


class Parity(Team):
    """Everyone is paid the share of agents who name the parity of their own number."""

    def pay(self, agent, actions):
        return sum(actions[a] == at % 2 for at, a in enumerate(self.possible_agents)) / len(actions)
