"""Gradient steps."""

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, Float

from sparring.core.data import Tree

ADAM = optax.scale_by_adam(eps=1e-5)
OPTIMISERS = {"adam": ADAM, "rmsprop": optax.scale_by_rms(decay=0.99, eps=1e-5, eps_in_sqrt=False)}


def follow(target: Tree, online: Tree, tau: Float[Array, ""] | float) -> Tree:
    """A soft target, moved a share `tau` of the way to the online weights."""
    return jax.tree.map(lambda old, new: old + tau * (new - old), target, online)


def descend(
    optimiser: optax.GradientTransformation,
    state: Tree,
    weights: Tree,
    gradient: Tree,
    rate: Float[Array, ""] | float,
    max_norm: Float[Array, ""] | float,
) -> tuple[Tree, Tree, Float[Array, ""]]:
    """One step, clipped by the joint norm: the optimiser's state, the weights, and that norm."""
    norm = optax.tree.norm(gradient)
    clipped = optax.tree.scale(max_norm / jnp.maximum(norm, max_norm), gradient)
    direction, state = optimiser.update(clipped, state)
    return state, jax.tree.map(lambda weight, step: weight - rate * step, weights, direction), norm
