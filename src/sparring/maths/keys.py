"""Random keys."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int, PRNGKeyArray


def derive(seed: Int[Array, ""] | int, *path: Int[Array, ""] | int) -> PRNGKeyArray:
    """The key that a seed and a path of counters name.

    On a CPU, Philox draws four times as fast as JAX's default and compiles sooner.
    """
    key = jax.random.key(seed, impl="philox4x32")
    for counter in path:
        key = jax.random.fold_in(key, counter)
    return key


def shuffled(key: PRNGKeyArray, count: int) -> Int[Array, " count"]:
    """0 to `count` - 1 in random order.

    Random high bits over the index need one sort of one array, which a CPU does several times
    faster than the keyed sorts of `jax.random.permutation`.
    """
    low = jnp.uint32((1 << (count - 1).bit_length()) - 1)
    tagged = (jax.random.bits(key, (count,)) & ~low) | jnp.arange(count, dtype=jnp.uint32)
    return (jnp.sort(tagged, stable=False) & low).astype(jnp.int32)
