"""A Gymnasium environment as one copy of a game.

Copies are stepped and reset one by one, so the autoreset modes of vector environments play no part.
"""

import inspect
from collections.abc import Callable
from typing import Any

import gymnasium

from sparring.adapters.host import spaces
from sparring.adapters.host.sides import TERMINATED, TIMEOUT, outside_spec
from sparring.adapters.host.slot import Chosen, Slot
from sparring.adapters.host.spaces import CONVERSION
from sparring.core.data import Row
from sparring.core.errors import SparringError
from sparring.core.spaces import find_mask
from sparring.core.specs import GameSpec, GroupSpec

AGENT = "agent"


class GymnasiumCopy:
    def __init__(self, env: gymnasium.Env, spec: GameSpec, row: Row, index: int) -> None:
        self.env, self.index = env, index
        self.slot = Slot(row, spec.groups[0], index, 0)
        self.masked, self.mask_method = spec.groups[0].masked, _mask_method(env)

    @staticmethod
    def describe(env: gymnasium.Env, name: str, seed: int) -> GameSpec:
        takes = inspect.signature(env.unwrapped.reset).parameters
        seeded = "seed" in takes or any(one.kind is one.VAR_KEYWORD for one in takes.values())
        start = env.reset(seed=seed) if seeded else None
        if not (isinstance(start, tuple) and len(start) == 2 and isinstance(start[1], dict)):
            raise SparringError(f"The reset method of {name} follows the old Gym. {CONVERSION}")
        observation, info = start
        fields = spaces.fields(env.observation_space)
        for field in fields:
            field.checked(observation)
        masked = find_mask(observation, info, _mask_method(env)) is not None
        group = GroupSpec("", (), fields, spaces.action(env.action_space), masked)
        limit = env.spec.max_episode_steps if env.spec else None
        return outside_spec(name, {AGENT: group}, None, limit)

    def reset(self, seed: int) -> None:
        self.slot.mark(acts=True)
        self._show(*self.env.reset(seed=seed))

    def step(self, actions: Chosen) -> int:
        observation, reward, terminated, truncated, info = stepped(
            self.env, actions[AGENT][self.index]
        )
        self.slot.reward[:] = reward
        end = 0
        if terminated or truncated:
            # A time limit can strike on the step of a true end, which wins.
            self.slot.mark(acts=False, cut=not terminated)
            end = TERMINATED if terminated else TIMEOUT
        self._show(observation, info)
        return end

    def _show(self, observation: Any, info: dict[str, Any]) -> None:
        mask = find_mask(observation, info, self.mask_method) if self.masked else None
        self.slot.show(observation, mask)


def stepped(env: gymnasium.Env, action: Any) -> tuple:
    try:
        observation, reward, terminated, truncated, info = env.step(action)
    except ValueError as error:
        # Whichever wrapper comes first is the one that fails to unpack the old four values.
        if "expected 5, got 4" in str(error):
            raise SparringError(
                f"step follows the old Gym: it has four values. {CONVERSION}"
            ) from error
        raise
    return observation, reward, terminated, truncated, info


def _mask_method(env: gymnasium.Env) -> Callable[[], Any] | None:
    return env.get_wrapper_attr("action_masks") if env.has_wrapper_attr("action_masks") else None
