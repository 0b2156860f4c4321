"""Calls policies from Python, one step at a time, as cheaply as that can be done."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import numpy as np

from sparring.core.data import Tree, View
from sparring.core.protocols import Policy
from sparring.engine.plain_script import raise_any_fault
from sparring.maths.keys import derive
from sparring.nets.acting import act


class Decider:
    """Flattens the policies once, since that is slow. Its keys are the compiled collector's."""

    def __init__(self, policies: Mapping[str, Policy], draw: np.ndarray) -> None:
        leaves, structure = jax.tree.flatten(policies)
        self.leaves = [x if isinstance(x, jax.Array) else jax.device_put(x) for x in leaves]
        self.clock = np.append(draw, np.int32(0))
        self.decide, self.choose = _compiled(structure)

    def __call__(self, memory: Tree, views: dict[str, View], time: np.ndarray) -> tuple[Tree, Tree]:
        """The next memory, and the actions and extras, which may still be being computed."""
        self.clock, memory, decision = self.decide(self.leaves, memory, views, time, self.clock)
        return memory, decision

    def actions(self, memory: Tree, views: dict[str, View]) -> tuple[Tree, dict[str, np.ndarray]]:
        """Quicker, for a caller that wipes the memory itself and needs no extras."""
        self.clock, memory, actions = self.choose(self.leaves, memory, views, self.clock)
        actions = {group: np.asarray(action) for group, action in actions.items()}
        raise_any_fault()
        return memory, actions


@functools.lru_cache(maxsize=32)
def _compiled(structure: Any) -> tuple[Callable, Callable]:
    @jax.jit
    def decide(leaves: list, memory: Tree, views: Tree, time: jax.Array, clock: jax.Array) -> tuple:
        decision = act(structure.unflatten(leaves), memory, views, time == 0, derive(*clock))
        return clock.at[-1].add(1), decision.memory, (decision.actions, decision.extras)

    @jax.jit
    def choose(leaves: list, memory: Tree, views: Tree, clock: jax.Array) -> tuple:
        clock, memory, (actions, _) = decide(leaves, memory, views, np.ones(1, np.int32), clock)
        return clock, memory, actions

    return decide, choose
