"""Array idioms for `[unit, copy]` arrays.

`jax.vmap` puts copies first, which leaves a CPU vectorising over a handful of units. With copies
last, and a loop over one unit of each pair, pairwise work is 3 to 10 times quicker.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Int

from sparring.core.data import Tree

NOBODY = -1
_SLOT_BITS = 0xFF


def one_copy(function: Callable[..., Tree], *args: Tree) -> Tree:
    """Apply a function of arrays that end in a copy axis to arguments that lack it.

    Under `jax.vmap` the mapped axis becomes that copy axis.
    """

    @jax.custom_batching.custom_vmap
    def copies(*args: Tree) -> Tree:
        return function(*args)

    @copies.def_vmap
    def merged(size: int, mapped: list[Tree], *args: Tree) -> tuple[Tree, Tree]:
        def merge(leaf: Array, is_mapped: bool) -> Array:
            leaf = leaf if is_mapped else jnp.broadcast_to(leaf, (size, *leaf.shape))
            return jnp.moveaxis(leaf, 0, -2).reshape(*leaf.shape[1:-1], -1)

        def split(leaf: Array) -> Array:
            return jnp.moveaxis(leaf.reshape(*leaf.shape[:-1], size, -1), -2, 0)

        result = jax.tree.map(split, copies(*jax.tree.map(merge, list(args), list(mapped))))
        return result, jax.tree.map(lambda _: True, result)

    result = copies(*jax.tree.map(lambda leaf: jnp.asarray(leaf)[..., None], args))
    return jax.tree.map(lambda leaf: leaf[..., 0], result)


def total(term: Callable[..., Tree], zero: Tree, *rows: Any) -> Tree:
    """The sum of `term(*row)` over the units of `rows`."""

    def add(sums: Tree, row: tuple[Array, ...]) -> tuple[Tree, None]:
        return jax.tree.map(jnp.add, sums, term(*row)), None

    return jax.lax.scan(add, zero, rows)[0]


def cheapest(
    cost: Callable[..., Array], shape: tuple[int, ...], slots: Any, *rows: Any
) -> Int[Array, "chooser copy"]:
    """The slot with the least `cost(slot, *row)`, or `NOBODY` where all costs are infinite.

    Costs that are not negative sort as their bits do, so a slot can ride in the lowest bits and
    one running minimum finds both.
    """

    def keep(best: Array, row: tuple[Array, ...]) -> tuple[Array, None]:
        bits = jax.lax.bitcast_convert_type(cost(*row), jnp.int32)
        return jnp.minimum(best, (bits & ~_SLOT_BITS) | row[0]), None

    infinity = 0x7F800000
    best = jax.lax.scan(keep, jnp.full(shape, infinity, jnp.int32), (slots, *rows))[0]
    return jnp.where(best < infinity, best & _SLOT_BITS, NOBODY)


def pick(values: Any, slot: Int[Array, "chooser copy"]) -> Array:
    """The `[unit, copy]` values at `slot`. `NOBODY` picks the first unit's."""
    copies = values.shape[1]
    index = jnp.maximum(slot, 0) * copies + jnp.arange(copies)
    return jnp.ravel(values).at[index].get(mode="clip", wrap_negative_indices=False)


def length(dx: Any, dy: Any) -> Array:
    return jnp.sqrt(dx * dx + dy * dy)
