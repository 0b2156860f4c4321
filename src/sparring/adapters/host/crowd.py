"""Gymnasium environments for several agents, such as lbforaging and rware."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Tuple
from pettingzoo import ParallelEnv

from sparring.adapters.host.gymnasium import stepped
from sparring.core.spaces import MASK, find_mask


def names(agents: int) -> list[str]:
    return [f"agent_{index}" for index in range(agents)]


def is_crowd(env: gymnasium.Env, seed: int) -> bool:
    """One agent may have Tuple spaces too, so it takes a step to tell."""
    seen, done = env.observation_space, env.action_space
    if not (isinstance(seen, Tuple) and isinstance(done, Tuple) and len(seen) == len(done)):
        return False
    masks = _masks(*env.reset(seed=seed), len(done))
    done.seed(seed)
    action = tuple(
        space.sample(None if mask is None else np.asarray(mask, np.int8))
        for space, mask in zip(done, masks, strict=True)
    )
    return np.shape(stepped(env, action)[1]) == (len(done),)


class Crowd(ParallelEnv):
    """Tuples as dicts by agent. One who finishes early is given the last action that it took."""

    def __init__(self, env: Any) -> None:
        self.env, self.metadata, self.render_mode = env, env.metadata, env.render_mode
        self.possible_agents = names(len(env.action_space))
        self.chosen: dict[str, Any] = {}

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.env.observation_space[self.possible_agents.index(agent)]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.env.action_space[self.possible_agents.index(agent)]

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        self.agents = self.possible_agents
        observations, info = self.env.reset(seed=seed)
        return self._named(observations), self._infos(observations, info)

    def step(self, actions: dict[str, Any]) -> tuple[dict, ...]:
        self.chosen |= actions
        chosen = tuple(self.chosen[agent] for agent in self.possible_agents)
        observations, rewards, *flags, info = stepped(self.env, chosen)
        terminated, truncated = (self._named(np.broadcast_to(flag, len(chosen))) for flag in flags)
        told = self._named(observations), self._named(rewards), terminated, truncated
        self.agents = [a for a in self.agents if not (terminated[a] or truncated[a])]
        return *told, self._infos(observations, info)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _named(self, values: Any) -> dict[str, Any]:
        return dict(zip(self.possible_agents, values, strict=True))

    def _infos(self, observations: Any, info: dict) -> dict[str, dict]:
        masks = _masks(observations, info, len(self.possible_agents))
        return self._named({} if mask is None else {MASK: mask} for mask in masks)


def _masks(observations: Any, info: dict, agents: int) -> list[Any]:
    told = info.get(MASK, ())
    return list(told) if len(told) == agents else [find_mask(one, None) for one in observations]
