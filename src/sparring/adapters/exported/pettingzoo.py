"""A compiled game as a PettingZoo parallel environment."""

from typing import Any

import gymnasium
import numpy as np
from pettingzoo import ParallelEnv

from sparring.adapters.exported import spaces
from sparring.adapters.exported.match import Match
from sparring.adapters.exported.screen import Screen
from sparring.core.spaces import MASK


class PettingZooGame(ParallelEnv):
    def __init__(self, match: Match, render_mode: str | None = None) -> None:
        self.match, self.rng = match, np.random.default_rng()
        self.screen = Screen(match, render_mode)
        self.metadata = {"name": match.spec.name, **self.screen.metadata}
        self.render_mode = self.screen.mode
        self.members = {
            agent: (group, member)
            for group in match.groups
            for member, agent in enumerate(group.agents)
        }
        self.possible_agents = list(self.members)
        self.agents: list[str] = []
        groups = {agent: group for agent, (group, _) in self.members.items()}
        self.observation_spaces = {a: spaces.observation_space(g) for a, g in groups.items()}
        self.action_spaces = {a: spaces.action_space(g) for a, g in groups.items()}
        if match.spec.state is not None:
            self.state_space = spaces.box(match.spec.state)

    def observation_space(self, agent: str) -> gymnasium.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> gymnasium.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.match.reset(seed, self.rng)
        self.agents = self._playing()
        return self._present(self.agents)

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        paid = self.match.step(
            {group.name: [actions.get(a) for a in group.agents] for group in self.match.groups}
        )
        played, self.agents = self.agents, self._playing()
        playing, present = set(self.agents), {*played, *self.agents}
        reported = [agent for agent in self.members if agent in present]
        rewards, terminated, truncated = {}, {}, {}
        for agent in reported:
            group, member = self.members[agent]
            rewards[agent] = float(paid[group.name][member])
            truncated[agent] = bool(self.match.row.cut[group.name][member])
            terminated[agent] = agent not in playing and not truncated[agent]
        observations, infos = self._present(reported)
        return observations, rewards, terminated, truncated, infos

    def state(self) -> np.ndarray:
        if self.match.row.state is None:
            raise NotImplementedError(f"{self.match.spec.name} has no global state.")
        return self.match.row.state.copy()

    def render(self) -> Any:
        return self.screen.render()

    def close(self) -> None:
        self.screen.close()

    def _playing(self) -> list[str]:
        row = self.match.row
        return [
            agent
            for agent, (group, member) in self.members.items()
            if not row.end and row.views[group.name].alive[member]
        ]

    def _present(self, agents: list[str]) -> tuple[dict, dict]:
        self.screen.refresh()
        observations, infos = {}, {}
        for agent in agents:
            group, member = self.members[agent]
            view = self.match.row.views[group.name]
            observations[agent] = spaces.observation(group, view.obs, member)
            infos[agent] = self.match.info()
            if view.mask is not None:
                infos[agent][MASK] = view.mask[member].astype(np.int8)
        return observations, infos
