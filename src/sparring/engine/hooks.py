"""A user's own functions in the training loop: a reward, and a call after every round."""

from typing import Any, NamedTuple

import jax
import numpy as np

from sparring.core import user_code
from sparring.core.data import Chunk
from sparring.core.errors import SparringError, failure
from sparring.core.nesting import nest
from sparring.core.specs import GroupSpec, SideSpec
from sparring.engine.episodes import Episodes


class Steps(NamedTuple):
    """What a reward function is shown: one group's decisions, with a step axis first."""

    group: str
    obs: Any
    """Nested as the game's own observation is."""
    action: np.ndarray
    """In the game's own units."""
    reward: np.ndarray
    next_obs: Any
    """That of the following row, which holds nothing new for an agent that waits or died early."""
    done: np.ndarray
    """Whether the episode or the agent truly ends there. A time limit does not count."""


class Report(NamedTuple):
    """What a callback is shown after a round."""

    rounds: int
    steps: int
    seconds: float
    metrics: dict[str, float]
    """What the update reported."""
    episodes: Episodes
    """Those that ended in the round: their `score`, `returns`, `length` and more."""


class Hook:
    def __init__(self, name: str) -> None:
        self.name, self.function = user_code.portable(name), user_code.find(name)

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.function(*arguments)
        except Exception as error:
            raise failure(f"{self.name} failed", error) from error


class Shaping:
    """Adds to what a side learns from. Scores and logged returns stay the game's own."""

    def __init__(self, name: str, side: SideSpec) -> None:
        self.hook, self.side = Hook(name), side

    def __call__(self, chunk: Chunk) -> tuple[Chunk, float]:
        """The chunk as the learners get it, and the mean that was added to a decision."""
        plain = jax.tree.map(np.asarray, chunk._replace(extras={}, memory={}))
        added = {group.name: self._added(group, plain) for group in self.side.groups}
        total = sum(bonus.sum(-1, keepdims=True) for bonus in added.values())
        decisions = sum(plain.rows.views[name].acts[:-1].sum(-1, keepdims=True) for name in added)
        if self.side.shared_reward:
            added = dict.fromkeys(added, np.asarray(total / np.maximum(decisions, 1), np.float32))
        rewards = {name: paid + added.get(name, 0) for name, paid in plain.rewards.items()}
        return chunk._replace(rewards=rewards), float(np.sum(total) / max(np.sum(decisions), 1))

    def _added(self, group: GroupSpec, chunk: Chunk) -> np.ndarray:
        view, reward = chunk.rows.views[group.name], chunk.rewards[group.name]
        acts, paths = view.acts[:-1], [field.path for field in group.observation]
        obs, next_obs = (
            nest(paths, [view.obs[field.name][rows][acts] for field in group.observation])
            for rows in (np.s_[:-1], np.s_[1:])
        )
        action = group.action.numbers(chunk.actions[group.name][acts])
        added = np.zeros_like(reward)
        if acts.any():
            steps = Steps(group.name, obs, action, reward[acts], next_obs, ~view.alive[1:][acts])
            bonus = np.asarray(self.hook(steps))
            if bonus.shape != steps.done.shape or not np.isfinite(bonus).all():
                raise SparringError(
                    f"{self.hook.name} must return a finite number for each of its "
                    f"{len(steps.done):,} steps, not {np.array2string(bonus, threshold=6)}."
                )
            added[acts] = bonus
        return added
