"""An environment with SMAC's methods as one copy of a game."""

import inspect
from typing import Any

import numpy as np

from sparring.adapters.host.slot import Chosen
from sparring.core.actions import Discrete
from sparring.core.data import Row
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec

ALLIES = "allies"
ENDS = ("win", "loss", "timeout", "restart")
_METHODS = ("reset", "step", "get_obs", "get_state", "get_avail_actions", "get_env_info")


def speaks_smac(env: Any) -> bool:
    return all(hasattr(env, method) for method in _METHODS)


class SmacCopy:
    def __init__(self, env: Any, spec: GameSpec, row: Row, index: int) -> None:
        self.env, self.spec, self.row, self.index = env, spec, row, index
        self.takes_seed = "seed" in inspect.signature(env.reset).parameters

    @staticmethod
    def describe(env: Any, name: str, seed: int) -> GameSpec:
        """Without a reset, which would launch StarCraft II."""
        info = env.get_env_info()
        # SMAC leaves this one feature out of the size that it reports.
        width = int(info["obs_shape"]) + bool(getattr(env, "obs_timestep_number", False))
        agents = tuple(f"ally_{index}" for index in range(info["n_agents"]))
        group = GroupSpec(
            ALLIES, agents, (Field((width,)),), Discrete(int(info["n_actions"])), True
        )
        return GameSpec(
            name=name,
            version=0,
            sides=(SideSpec(ALLIES, (group,), ("env",), shared_reward=True, score="won"),),
            weights=(("env", 1.0),),
            ends=ENDS,
            cuts=("timeout", "restart"),
            facts=("won",),
            state=Field((int(info["state_shape"]),)),
            limit=int(info["episode_limit"]),
        )

    def reset(self, seed: int) -> None:
        # What reset returns differs between SMAC, SMACv2 and their wrappers, so it is not read.
        self.env.reset(**{"seed": seed} if self.takes_seed else {})
        self.row.facts[self.index] = 0
        self._show(None)

    def step(self, actions: Chosen) -> int:
        acts = self.row.views[ALLIES].acts[self.index]
        chosen = actions[ALLIES][self.index * len(acts) : (self.index + 1) * len(acts)]
        result = self.env.step((acts * chosen).tolist())
        # EPyMARL's wrappers put the observation first, and split the end into two flags.
        reward, *flags, info = result[1:] if len(result) == 5 else result
        self.row.terms[ALLIES][self.index] = np.sum(reward)
        end = self._end(info, truncated=any(flags[1:])) if any(flags) else None
        self.row.facts[self.index] = end == "win"
        self._show(end)
        return self.spec.end_code(end) if end else 0

    def _end(self, info: dict[str, Any], truncated: bool) -> str:
        """SMAC calls a time-out terminated, so the clock has to tell."""
        if info.get("battle_won"):
            return "win"
        wiped_out = info.get("dead_allies") == self.spec.groups[0].size
        late = (
            truncated or info.get("episode_limit") or self.row.time[self.index] == self.spec.limit
        )
        if late and not wiped_out:
            return "timeout"
        return "restart" if not info and hasattr(self.env, "force_restarts") else "loss"

    def _show(self, end: str | None) -> None:
        view, index = self.row.views[ALLIES], self.index
        if end != "restart":  # After a lost connection the game is gone, and its last row stands.
            for target in view.obs.values():
                target[index] = self.env.get_obs()
            if self.row.state is not None:
                self.row.state[index] = self.env.get_state()
            if view.mask is not None:
                view.mask[index] = self.env.get_avail_actions()
                # The dead keep their slot, with the no-op as their only action.
                view.alive[index] = view.mask[index, :, 1:].any(-1) | ~view.mask[index, :, 0]
        view.alive[index] &= end not in ("win", "loss")
        view.acts[index] = view.alive[index] & (end is None)
        self.row.cut[ALLIES][index] = view.alive[index] & (end is not None)
