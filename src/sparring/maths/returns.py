"""Learning targets."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float


def lambda_returns(
    reward: Float[Array, "time ..."],
    value: Float[Array, "time+1 ..."],
    stops: Bool[Array, "time+1 ..."],
    waits: Bool[Array, "time+1 ..."],
    gamma: Float[Array, ""] | float,
    lam: Float[Array, ""] | float,
) -> tuple[Float[Array, "time ..."], Bool[Array, "time ..."]]:
    """TD(lambda) targets, and whether each is known. Less `value`, they are GAE's advantages.

    `reward[t]` is earned on leaving row t. Where an episode `stops`, that row's `value` is all
    that follows: zero at a true end, an estimate at a cut. Rows where the agent `waits` take no
    time and have no value; their rewards go to its last decision. A target is unknown if the
    agent is still waiting when the rows run out.
    """

    def step(arrival: tuple[Array, Array], row: tuple[Array, ...]) -> tuple[tuple, tuple]:
        worth, known = arrival
        reward, value, stops, waits = row
        target = reward + worth
        mixed = jnp.where(stops | ~known, value, value + lam * (target - value))
        return (jnp.where(waits, target, gamma * mixed), known | ~waits), (target, known)

    last = (gamma * value[-1], ~waits[-1])
    return jax.lax.scan(step, last, (reward, value[:-1], stops[:-1], waits[:-1]), reverse=True)[1]
