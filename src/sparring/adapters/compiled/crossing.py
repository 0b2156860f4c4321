"""Actions and states as they cross between a JAX environment and the collector."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from gymnasium import spaces as gym_spaces
from jaxtyping import Array

from sparring.adapters.host import spaces
from sparring.core.actions import Action, Continuous
from sparring.core.data import Tree
from sparring.core.errors import SparringError


def action_space(space: Any) -> Action:
    if hasattr(space, "n"):
        return spaces.action(gym_spaces.Discrete(int(space.n)))
    if hasattr(space, "low"):
        low, high = (
            np.broadcast_to(np.float32(bound), space.shape) for bound in (space.low, space.high)
        )
        return spaces.action(gym_spaces.Box(low, high))
    raise SparringError(f"A {type(space).__name__} action space is not supported.")


def native(space: Action, action: Array) -> Array:
    """A policy's action in the environment's own units and shape."""
    return space.stretch(action).reshape(space.shape) if isinstance(space, Continuous) else action


def carried(state: Tree, before: Tree = None) -> Tree:
    """The state as plain arrays, of the types that it had `before`, which a loop can carry."""
    like = state if before is None else before
    return jax.tree.map(lambda new, old: jnp.asarray(new, jnp.result_type(old)), state, like)
