"""The mathematics of PPO."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from sparring.core.data import Row
from sparring.maths.moments import mean_where
from sparring.maths.returns import lambda_returns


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


def targets(
    rows: Row,
    group: str,
    reward: Float[Array, "time copy agent"],
    value: Float[Array, "time+1 copy agent"],
    shared_reward: bool,
    gamma: float,
    lam: float,
) -> tuple[Float[Array, "time copy agent"], Bool[Array, "time copy agent"]]:
    """Each decision's return, and which rows are decisions with a known return.

    The dead have no future of their own. Where the side shares its reward they have their
    team-mates', so that a sacrifice is credited with the win that follows it.
    """
    view, cut = rows.views[group], rows.cut[group]
    final = (rows.end > 0)[..., None]
    valued = view.acts | cut
    waits = view.alive & ~valued & ~final
    value = jnp.where(valued, value, 0)
    if shared_reward:
        mates = valued.sum(-1, keepdims=True)
        value = jnp.where(valued, value, value.sum(-1, keepdims=True) / jnp.maximum(mates, 1))
        waits |= (mates == 0) & waits.any(-1, keepdims=True)
    returns, known = lambda_returns(reward, value, final | cut, waits, gamma, lam)
    return returns, view.acts[:-1] & known
