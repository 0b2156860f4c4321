"""How replay finds the frames that a policy stacked, though it stores each only once."""

from typing import Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int


class Trail(eqx.Module):
    """Links each row to each agent's last decision, since a stack skips the rows of waiting."""

    gaps: Int[Array, "capacity copy agent"]
    """The rows back to that decision. Zero if the episode had none: the row then repeats."""
    coming: Int[Array, "copy agent"]
    """The gap of the next row, unless that starts an episode."""
    depth: int = eqx.field(static=True)
    """The frames that are stacked on a row's own."""

    @classmethod
    def blank(cls, shape: tuple[int, ...], depth: int) -> Self:
        gaps: Array = np.broadcast_to(np.int32(0), shape)  # type: ignore[assignment]
        return cls(gaps, gaps[0], depth)

    def add(
        self, head: Array, first: Bool[Array, "time copy"], acts: Bool[Array, "time copy agent"]
    ) -> "Trail":
        def row(coming: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            first, acts = now
            gap = jnp.where(first[:, None], 0, coming)
            return jnp.where(acts, 1, gap + (gap > 0)), gap

        coming, gaps = jax.lax.scan(row, self.coming, (first, acts))
        gaps = jax.lax.dynamic_update_slice_in_dim(self.gaps, gaps, head, 0)
        return Trail(gaps, coming, self.depth)

    def follow(
        self, times: Int[Array, "row count"], copy: Int[Array, " count"]
    ) -> Int[Array, "row count agent frame"]:
        """The times of the frames before these rows, oldest first and not wrapped into the ring."""
        capacity, _, agents = self.gaps.shape

        def back(times: Array, _: None) -> tuple[Array, Array]:
            times -= self.gaps[times % capacity, copy[:, None], np.arange(agents)]
            return times, times

        own = jnp.broadcast_to(times[..., None], (*times.shape, agents))
        return jnp.moveaxis(jax.lax.scan(back, own, length=self.depth, reverse=True)[1], 0, -1)
