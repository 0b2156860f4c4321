"""A user's plain Python function as a policy."""

import functools
from typing import ClassVar, Self

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from sparring.core.actions import from_env
from sparring.core.data import Tree, View
from sparring.core.errors import SparringError
from sparring.core.nesting import nest
from sparring.core.specs import GroupSpec
from sparring.engine.hooks import Hook

_faults: list[SparringError] = []
"""What scripts have raised. An exception cannot pass through compiled code whole."""


class PlainScript(eqx.Module):
    """Calls `function(obs, mask)` for each agent that acts, from inside the compiled program."""

    omniscient: ClassVar[bool] = False
    hook: Hook = eqx.field(static=True)
    group: GroupSpec = eqx.field(static=True)

    def memory(self, copies: int) -> Tree:
        return ()

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        axes = self.group.action.axes
        blank = np.zeros(view.acts.shape + axes, np.float32 if axes else np.int32)
        play = functools.partial(_play, self.hook, self.group, blank)
        return jax.pure_callback(play, blank, view), memory, {}

    def greedy(self) -> Self:
        return self


def raise_any_fault() -> None:
    """Call this once a script's actions have been computed, and before they count."""
    if _faults:
        fault, _faults[:] = _faults[0], []
        raise fault


def _play(hook: Hook, group: GroupSpec, blank: np.ndarray, view: View) -> np.ndarray:
    view, actions = jax.tree.map(np.array, view), blank.copy()
    paths = [field.path for field in group.observation]
    for place in [] if _faults else zip(*np.nonzero(view.acts), strict=True):
        obs = nest(paths, [view.obs[field.name][place] for field in group.observation])
        mask = None if view.mask is None else view.mask[place]
        try:
            actions[place] = from_env(group.action, hook(obs, mask), mask, hook.name)
        except SparringError as error:
            _faults.append(error)
            break
    return actions
