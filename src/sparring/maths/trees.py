"""Array operations on every leaf of a pytree."""

from collections.abc import Callable
from typing import Any, TypeVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool

T = TypeVar("T")


def select(condition: Bool[Array, "..."], chosen: T, otherwise: T) -> T:
    """`jnp.where`, with `condition` covering the leading axes of each leaf."""
    return jax.tree.map(lambda a, b: jnp.where(_leading(condition, a), a, b), chosen, otherwise)


def zero_where(condition: Bool[Array, "..."], tree: T) -> T:
    return select(condition, jax.tree.map(jnp.zeros_like, tree), tree)


def take(tree: T, index: Any) -> T:
    return jax.tree.map(lambda leaf: leaf[index], tree)


def replaced(module: T, **parts: Any) -> T:
    """A module with some of its fields replaced."""
    return eqx.tree_at(
        lambda old: [getattr(old, name) for name in parts], module, [*parts.values()]
    )


def zeros_of(function: Callable[..., T], *arguments: Any) -> T:
    """NumPy zeros shaped like the result of a function, which is neither compiled nor run."""
    shapes = jax.eval_shape(function, *arguments)
    return jax.tree.map(lambda leaf: np.zeros(leaf.shape, leaf.dtype), shapes)


def _leading(condition: Array, leaf: Array) -> Array:
    return jnp.expand_dims(condition, range(jnp.ndim(condition), jnp.ndim(leaf)))
