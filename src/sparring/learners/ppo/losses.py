"""The mathematics of PPO."""

import jax.numpy as jnp
from jaxtyping import Array, Float

from sparring.maths.moments import mean_where


def clipped_loss(
    log_ratio: Float[Array, "*batch"], advantage: Float[Array, "*batch"], clip: Array | float
) -> Float[Array, "*batch"]:
    """The negative of the clipped objective."""
    ratio = jnp.exp(log_ratio)
    return -jnp.minimum(ratio * advantage, jnp.clip(ratio, 1 - clip, 1 + clip) * advantage)


def approximate_kl(log_ratio: Float[Array, "*batch"]) -> Float[Array, "*batch"]:
    """An estimate of KL(old, new) that is unbiased and never negative."""
    return jnp.expm1(log_ratio) - log_ratio


def adapt_rate(factor: Array, kl: Array, target: Array | float) -> Array:
    """Halve the rate's factor above twice the target KL, and add a half below half of it."""
    change = jnp.where(kl > 2 * target, 0.5, jnp.where(kl < target / 2, 1.5, 1.0))
    return jnp.where(target > 0, jnp.clip(factor * change, 1e-2, 1e2), factor)


def explained_variance(value: Array, target: Array, counts: Array) -> Float[Array, ""]:
    def variance(x: Array) -> Array:
        return mean_where((x - mean_where(x, counts)) ** 2, counts)

    return 1 - variance(target - value) / (variance(target) + 1e-8)
