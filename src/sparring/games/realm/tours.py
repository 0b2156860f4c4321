"""Shortest walks through a set of stops, by Held and Karp's dynamic programme."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int


@jax.jit
def tour_lengths(
    between: Float[Array, "stop stop"], last: Float[Array, " stop"]
) -> Float[Array, "subset stop"]:
    """For each subset and each stop in it: the shortest walk that begins there, visits the rest
    and ends with the leg `last`. Infinite for stops outside the subset, whose bits are its index.
    """
    stops = np.arange(len(last))

    def fill(subset: Array, table: Array) -> Array:
        rest = subset ^ (1 << stops)
        length = jnp.where(rest == 0, last, jnp.min(between + table[rest], 1))
        return table.at[subset].set(jnp.where(rest < subset, length, jnp.inf))

    count = 2 ** len(stops)
    return jax.lax.fori_loop(1, count, fill, jnp.full((count, len(stops)), jnp.inf))


def subset_of(stops: Bool[Array, " stop"]) -> Int[Array, ""]:
    return jnp.sum(stops * (1 << np.arange(len(stops))))


def best_order(
    first: Float[Array, " stop"], between: Float[Array, "stop stop"], last: Float[Array, " stop"]
) -> Int[Array, " stop"]:
    """The stops in the order of the shortest walk that begins with the leg `first`."""
    table = tour_lengths(between, last)

    def visit(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        subset, legs = carry
        stop = jnp.argmin(legs + table[subset])
        return (subset ^ (1 << stop), between[stop]), stop

    return jax.lax.scan(visit, (jnp.int32(len(table) - 1), first), length=len(last))[1]
