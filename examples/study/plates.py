"""Two agents on a small grid open a door by standing on two pressure plates at once."""

import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv

MOVES = np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
FLOOR, PLATE, COLOURS = (245, 245, 240), (250, 200, 60), [(40, 110, 200), (210, 70, 60)]


class Plates(ParallelEnv):
    """Opening the door pays 1. `shaping` is paid for each step nearer to the plates."""

    metadata = {"name": "plates", "render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(self, size=6, limit=20, shaping=0.0, render_mode=None):
        self.size, self.limit, self.shaping, self.render_mode = size, limit, shaping, render_mode
        self.possible_agents = ["agent_0", "agent_1"]
        self.sight, self.moves = Box(-1, 1, (6,)), Discrete(len(MOVES))

    def observation_space(self, agent):
        return self.sight

    def action_space(self, agent):
        return self.moves

    def reset(self, seed=None, options=None):
        cells = np.random.default_rng(seed).choice(self.size**2, 4, replace=False)
        self.places, self.plates = np.stack(divmod(cells, self.size), -1).reshape(2, 2, 2)
        self.agents, self.time = list(self.possible_agents), 0
        return self.observe(), {agent: {} for agent in self.agents}

    def step(self, actions):
        agents, before = self.agents, self.distance()
        moves = MOVES[[actions[agent] for agent in agents]]
        self.places, self.time = (self.places + moves).clip(0, self.size - 1), self.time + 1
        after = self.distance()
        opened, late = after == 0, self.time == self.limit
        reward = opened + self.shaping * (before - after)
        if opened or late:
            self.agents = []
        results = (dict.fromkeys(agents, value) for value in (reward, opened, late))
        return self.observe(), *results, {agent: {} for agent in agents}

    def distance(self):
        """The steps left in all, if each agent takes the plate that suits the team."""
        return int(
            min(abs(self.places - order).sum() for order in (self.plates, self.plates[::-1]))
        )

    def observe(self):
        """Where the plates and the other agent are, from where each agent stands."""
        views = {}
        for agent, own, other in zip(
            self.possible_agents, self.places, self.places[::-1], strict=True
        ):
            offsets = np.concatenate([*(self.plates - own), other - own])
            views[agent] = (offsets / self.size).astype(np.float32)
        return views

    def render(self):
        picture = np.full((self.size, 32, self.size, 32, 3), FLOOR, np.uint8)
        for row, column in self.plates:
            picture[row, 1:-1, column, 1:-1] = PLATE
        for (row, column), colour in zip(self.places, COLOURS, strict=True):
            picture[row, 8:-8, column, 8:-8] = colour
        return picture.reshape(32 * self.size, 32 * self.size, 3)
