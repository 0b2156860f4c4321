"""How settings fade over a run."""

from typing import Literal

import jax.numpy as jnp
from jaxtyping import Array, Float

Schedule = Literal["constant", "linear", "cosine"]


def fade(schedule: Schedule, progress: Float[Array, ""], final: float) -> Float[Array, ""]:
    """A factor that goes from 1 to `final` as `progress` goes from 0 to 1."""
    if schedule == "constant":
        return jnp.float32(1)
    left = 1 - progress if schedule == "linear" else (1 + jnp.cos(jnp.pi * progress)) / 2
    return final + (1 - final) * left
