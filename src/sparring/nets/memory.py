"""Runs anything with memory along a sequence, exactly as it ran while acting."""

from collections.abc import Callable
from typing import NamedTuple

import jax
from jaxtyping import Array, Bool

from sparring.core.data import Tree
from sparring.maths.trees import zero_where


class Clock(NamedTuple):
    """When memory is wiped, and when it moves."""

    first: Bool[Array, "time copy"]
    acts: Bool[Array, "time copy agent"]


def unroll(
    step: Callable[[Tree, Tree, Array], tuple[Tree, Tree]],
    memory: Tree,
    inputs: Tree,
    clock: Clock,
) -> tuple[Tree, Tree]:
    """The memory that each row finds and the output it gives, under `step(memory, input, acts)`.

    Without memory there is no loop: all rows go through `step` at once.
    """
    if not jax.tree.leaves(memory):
        return memory, step(memory, inputs, clock.acts)[1]

    def row(memory: Tree, now: tuple[Tree, Clock]) -> tuple[Tree, tuple[Tree, Array]]:
        inputs, clock = now
        found = zero_where(clock.first, memory)
        memory, output = step(found, inputs, clock.acts)
        return memory, (found, output)

    return jax.lax.scan(row, memory, (inputs, clock))[1]
