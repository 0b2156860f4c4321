"""A compiled game as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from sparring.adapters.exported import spaces
from sparring.adapters.exported.match import Match
from sparring.adapters.exported.screen import Screen
from sparring.core.errors import SparringError
from sparring.core.spaces import MASK


class GymnasiumGame(gymnasium.Env):
    """A team is played as one agent: spaces gain an agent axis, and the reward is their mean."""

    def __init__(self, match: Match, render_mode: str | None = None) -> None:
        if len(match.groups) > 1:
            raise SparringError("Gymnasium takes one group of agents. Use make_pettingzoo.")
        self.match, self.group = match, match.groups[0]
        self.screen = Screen(match, render_mode)
        self.metadata, self.render_mode = self.screen.metadata, self.screen.mode
        self.team = (self.group.size,) if self.group.size > 1 else ()
        self.observation_space = spaces.observation_space(self.group, *self.team)
        self.action_space = spaces.action_space(self.group, *self.team)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.match.reset(seed, self.np_random)
        return self._present()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        name = self.group.name
        each = list(action) if self.team and np.iterable(action) else [action]
        if len(each) != self.group.size:
            raise SparringError(f"step takes {self.group.size} actions, one for each agent.")
        rewards = self.match.step({name: each})
        observation, info = self._present()
        truncated = info.get("end") in self.match.spec.cuts
        return (
            observation,
            float(rewards[name].mean()),
            "end" in info and not truncated,
            truncated,
            info,
        )

    def render(self) -> Any:
        return self.screen.render()

    def close(self) -> None:
        self.screen.close()

    def _present(self) -> tuple[Any, dict[str, Any]]:
        self.screen.refresh()
        view, info = self.match.row.views[self.group.name], self.match.info()
        member = slice(None) if self.team else 0
        if view.mask is not None:
            info[MASK] = view.mask[member].astype(np.int8)
        return spaces.observation(self.group, view.obs, member), info
