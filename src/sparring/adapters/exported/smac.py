"""A compiled game behind SMAC's methods, so that code written for PyMARL runs on it."""

from collections import Counter
from typing import Any

import numpy as np

from sparring.adapters.exported.match import Match
from sparring.core.actions import Discrete
from sparring.core.errors import SparringError


class UnavailableActionError(SparringError, AssertionError):
    """SMAC raises AssertionError for an action that is not available."""


class SmacGame:
    def __init__(self, match: Match, seed: int | None, continuing_episode: bool) -> None:
        group, spec = match.groups[0], match.spec
        plain = len(match.groups) == len(group.observation) == 1 and spec.state and spec.limit
        if not (plain and isinstance(group.action, Discrete)):
            raise SparringError(
                "SMAC's interface takes one team of alike agents with discrete actions."
            )
        self.match, self.group, self.continuing_episode = match, group, continuing_episode
        self.n_agents, self.n_actions, self.episode_limit = (
            group.size,
            group.action.count,
            spec.limit,
        )
        self._seed, self._rng = seed, np.random.default_rng(seed)
        self._ends: Counter[str] = Counter()

    def reset(self, *, seed: int | None = None) -> tuple[list[np.ndarray], np.ndarray]:
        self.match.reset(seed, self._rng)
        return self.get_obs(), self.get_state()

    def step(self, actions: Any) -> tuple[float, bool, dict[str, Any]]:
        """A time-out is also `terminated`, and is marked only with `continuing_episode`."""
        chosen = [int(action) for action in actions]
        if len(chosen) != self.n_agents:
            raise SparringError(f"step takes {self.n_agents} actions, not {len(chosen)}.")
        for agent, (action, legal) in enumerate(zip(chosen, self.get_avail_actions(), strict=True)):
            if not (0 <= action < self.n_actions and legal[action]):
                raise UnavailableActionError(f"Agent {agent} cannot perform action {action}.")
        reward = float(self.match.step({self.group.name: chosen})[self.group.name].mean())
        facts = dict(zip(self.match.spec.facts, self.match.row.facts.tolist(), strict=True))
        info: dict[str, Any] = {"battle_won": bool(facts.get("won"))}
        if "survivors" in facts:
            info["dead_allies"] = self.n_agents - int(facts["survivors"])
            info["dead_enemies"] = int(facts["kills"])
        if end := self.match.info().get("end"):
            self._ends[end] += 1
            if end == "timeout" and self.continuing_episode:
                info["episode_limit"] = True
        return reward, end is not None, info

    def get_obs(self) -> list[np.ndarray]:
        return [self.get_obs_agent(agent) for agent in range(self.n_agents)]

    def get_obs_agent(self, agent_id: int) -> np.ndarray:
        (obs,) = self.match.row.views[self.group.name].obs.values()
        return obs[agent_id].flatten()

    def get_state(self) -> np.ndarray:
        return np.array(self.match.row.state).ravel()

    def get_avail_actions(self) -> list[list[int]]:
        return [self.get_avail_agent_actions(agent) for agent in range(self.n_agents)]

    def get_avail_agent_actions(self, agent_id: int) -> list[int]:
        mask = self.match.row.views[self.group.name].mask
        return [1] * self.n_actions if mask is None else mask[agent_id].astype(int).tolist()

    def get_obs_size(self) -> int:
        return self.group.observation[0].width

    def get_state_size(self) -> int:
        return self.match.spec.state.width if self.match.spec.state else 0

    def get_total_actions(self) -> int:
        return self.n_actions

    def get_env_info(self) -> dict[str, Any]:
        return {
            "state_shape": self.get_state_size(),
            "obs_shape": self.get_obs_size(),
            "n_actions": self.n_actions,
            "n_agents": self.n_agents,
            "episode_limit": self.episode_limit,
        }

    def get_stats(self) -> dict[str, float]:
        won, games, timeouts = self._ends["win"], self._ends.total(), self._ends["timeout"]
        return {
            "battles_won": won,
            "battles_game": games,
            "battles_draw": timeouts,
            "win_rate": won / max(games, 1),
            "timeouts": timeouts,
            "restarts": 0,
        }

    def seed(self) -> int | None:
        return self._seed

    def close(self) -> None:
        pass
