"""Small games that are sound, until an option breaks them in a way that users' games are broken."""

import equinox as eqx
import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec


class Walk(gymnasium.Env):
    """Walk along a line to a goal. Each step costs the distance left, and arriving pays 1."""

    observation_space = spaces.Box(-np.inf, np.inf, (2,))
    action_space = spaces.Discrete(2)

    def __init__(self, fault=""):
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        super().reset(seed=0 if self.fault == "one seed" else seed)
        self.place, self.time = 0, 0
        self.goal = int(self.np_random.choice([-4, -3, -2, 2, 3, 4]))
        return self.observe(), {}

    def step(self, action):
        moves = {"left": -1, "right": 1} if self.fault == "deaf" else {0: -1, 1: 1}
        self.place, self.time = self.place + moves.get(action, 0), self.time + 1
        arrived = self.place == self.goal and self.fault != "no goal"
        reward = 1.0 if arrived else -abs(self.goal - self.place) / 10
        reward *= self.fault != "unpaid"
        return self.observe(), reward, arrived, self.time == 20, {}

    def observe(self):
        seen = np.float32([self.place, self.goal]) / 4
        faulty = {"unscaled": 600 + 100 * seen, "blind": 0 * seen}
        return faulty.get(self.fault, seen)


class Ledge(Walk):
    """Each step costs 1 until the far goal, and jumping off costs only 2."""

    def step(self, action):
        self.place, self.time = self.place + (1 if action else -1), self.time + 1
        fell = self.place < -1 and self.time > 0
        return self.observe(), -1.0 - fell, fell or self.place == 30, self.time == 100, {}


class Lock(Walk):
    """Opens after both actions in turn, three times over. The observation does not say which."""

    def step(self, action):
        self.place, self.time = self.place + (action == self.place % 2), self.time + 1
        seen = np.float32([self.place // 2, self.goal]) / 4
        return seen, -1.0, self.place == 6, self.time == 60, {}


class Flock(ParallelEnv):
    """Three walkers who are each paid for standing on the same spot."""

    def __init__(self):
        self.possible_agents, self.metadata = ["bird_0", "bird_1", "bird_2"], {}

    def observation_space(self, agent):
        return Walk.observation_space

    def action_space(self, agent):
        return spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.agents, self.time = self.possible_agents, 0
        *self.places, self.spot = np.random.default_rng(seed).integers(-3, 4, 4)
        return self.observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, self.time = self.agents, self.time + 1
        self.places = [at + actions[a] - 1 for a, at in zip(agents, self.places, strict=True)]
        paid = {a: -abs(at - self.spot) / 4 for a, at in zip(agents, self.places, strict=True)}
        self.agents = agents if self.time < 25 else []
        over = dict.fromkeys(agents, not self.agents)
        return self.observe(), paid, dict.fromkeys(agents, False), over, {a: {} for a in agents}

    def observe(self):
        places = zip(self.possible_agents, self.places, strict=True)
        return {agent: np.float32([at - self.spot, self.spot]) / 4 for agent, at in places}


class Corridor(eqx.Module):
    """A compiled game with a score: a pit at 0, a start near it, and a goal further on.

    Its numbers are arrays, so that every variant shares one compiled program.
    """

    goal: np.ndarray
    radius: np.ndarray
    pit: np.ndarray

    def __init__(self, goal=8, radius=0.5, pit=True):
        self.goal, self.radius, self.pit = np.float32(goal), np.float32(radius), np.float32(pit)

    @property
    def spec(self):
        walker = GroupSpec("walker", ("walker",), (Field((2,)),), Discrete(2))
        weights = ("goal", 1.0), ("step", 0.0), ("near", 0.0), ("pit", 0.0)
        side = SideSpec("walker", (walker,), tuple(dict(weights)), score="arrived")
        ends = "goal", "pit", "timeout"
        return GameSpec("corridor", 1, (side,), weights, ends, facts=("arrived",), limit=30)

    def reset(self, key):
        return jax.random.randint(key, (), 2, 5).astype(jnp.float32), jnp.int32(0)

    def step(self, world, actions, key):
        place, time = jnp.clip(world[0] + 2 * actions["walker"][0] - 1, 0, self.goal), world[1] + 1
        arrived, fell = self.goal - place < self.radius, self.pit * (place == 0) > 0
        end = jnp.select([arrived, fell, time >= 30], [1, 2, 3], 0)
        terms = {"goal": arrived, "step": -1.0, "near": place / self.goal, "pit": fell}
        return (place, time), Outcome({"walker": terms}, end, {"arrived": arrived})

    def observe(self, world):
        seen, here = jnp.stack([world[0] / self.goal, world[1] / 30])[None], jnp.ones(1, bool)
        return {"walker": View({"observation": seen}, None, here, here)}, None

    def scripts(self, group):
        return {}


def lingering(steps):
    """A reward for `run.shaping` that pays for every step that does not end the episode."""
    return 1.0 * ~steps.done
