"""Means and variances that leave out what should not count."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float


def mean_where(values: Float[Array, "*batch"], counts: Bool[Array, "*batch"]) -> Float[Array, ""]:
    """The mean of the values that count, or zero if none does."""
    return jnp.sum(jnp.where(counts, values, 0)) / jnp.maximum(counts.sum(), 1)


class Moments(NamedTuple):
    """A running mean and variance."""

    mean: Float[Array, "*feature"]
    variance: Float[Array, "*feature"]
    weight: Float[Array, ""]

    @staticmethod
    def blank(*shape: int) -> "Moments":
        arrays = (np.zeros(shape, np.float32), np.ones(shape, np.float32), np.zeros((), np.float32))
        return Moments._make(arrays)

    @property
    def deviation(self) -> Float[Array, "*feature"]:
        return jnp.sqrt(self.variance + 1e-8)

    def standardise(self, values: Array) -> Array:
        return (values - self.mean) / self.deviation

    def restore(self, standard: Array) -> Array:
        return standard * self.deviation + self.mean

    def add(
        self,
        values: Float[Array, "..."],
        counts: Bool[Array, "*batch"],
        keep: float = 1.0,
    ) -> "Moments":
        """Take in the values that count, after fading the weight of the past by `keep`."""
        values = values.reshape(math.prod(counts.shape), *self.mean.shape)
        counts = counts.reshape(-1, *(1,) * self.mean.ndim)
        added = counts.sum().astype(jnp.float32)
        mean = jnp.where(counts, values, 0).sum(0) / jnp.maximum(added, 1)
        variance = jnp.where(counts, (values - mean) ** 2, 0).sum(0) / jnp.maximum(added, 1)
        weight = keep * self.weight + added
        share, shift = added / jnp.maximum(weight, 1), mean - self.mean
        return Moments(
            self.mean + share * shift,
            (1 - share) * self.variance + share * variance + share * (1 - share) * shift * shift,
            weight,
        )
