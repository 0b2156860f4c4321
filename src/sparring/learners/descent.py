"""Gradient steps. All weights are handled as one vector, which on a CPU means few kernels."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, Float

from sparring.core.data import Tree
from sparring.maths.trees import zeros_of

ADAM = optax.scale_by_adam(eps=1e-5)
OPTIMISERS = {"adam": ADAM, "rmsprop": optax.scale_by_rms(decay=0.99, eps=1e-5, eps_in_sqrt=False)}


def blank_optimiser(optimiser: optax.GradientTransformation, weights: Tree) -> Tree:
    size = sum(leaf.size for leaf in jax.tree.leaves(weights))
    return zeros_of(optimiser.init, np.zeros(size, np.float32))


def descend(
    optimiser: optax.GradientTransformation,
    state: Tree,
    weights: Tree,
    gradient: Tree,
    rate: Float[Array, ""] | float,
    max_norm: Float[Array, ""] | float,
) -> tuple[Tree, Tree, Float[Array, ""]]:
    """One step, clipped by the joint norm: the optimiser's state, the weights, and that norm."""
    flat, unravel = ravel_pytree(gradient)
    norm = jnp.sqrt(flat @ flat)
    direction, state = optimiser.update(flat * (max_norm / jnp.maximum(norm, max_norm)), state)
    weights = jax.tree.map(lambda weight, step: weight - rate * step, weights, unravel(direction))
    return state, weights, norm
