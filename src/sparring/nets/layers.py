"""Layers over `[..., agent, feature]`, with one set of weights for all agents or one for each.

Weights start as NumPy arrays: drawing them with JAX would compile a program for every shape.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float


class Dense(eqx.Module):
    weight: Float[Array, "*agent inputs outputs"]
    bias: Float[Array, "*agent outputs"]

    def __call__(self, x: Float[Array, "*batch agent inputs"]) -> Array:
        if self.weight.ndim == 3:
            return jnp.einsum("...ai,aio->...ao", x, self.weight) + self.bias
        # As one plain matrix product, the gradient needs no transposed copies.
        flat = x.reshape(-1, x.shape[-1]) @ self.weight + self.bias
        return flat.reshape(*x.shape[:-1], -1)


def dense(
    rng: np.random.Generator, inputs: int, outputs: int, gain: float, sets: int | None = None
) -> Dense:
    """An orthogonally initialised layer, with `sets` separate sets of weights if given."""
    lead = () if sets is None else (sets,)
    q, r = np.linalg.qr(rng.standard_normal((*lead, max(inputs, outputs), min(inputs, outputs))))
    q *= np.sign(np.diagonal(r, axis1=-2, axis2=-1))[..., None, :]
    weight = gain * (q if inputs >= outputs else q.swapaxes(-1, -2))
    return Dense(*arrays(weight, np.zeros((*lead, outputs))))


def arrays(*values: np.ndarray) -> list[Array]:
    return [jax.device_put(value.astype(np.float32, order="C")) for value in values]


class GRU(eqx.Module):
    """Split in two, so that `project` can run on a whole sequence outside the time loop."""

    project: Dense
    recur: Dense

    def __call__(self, hidden: Array, projected: Array) -> Array:
        gates_x, new_x = jnp.split(projected, [2 * hidden.shape[-1]], -1)
        gates_h, new_h = jnp.split(self.recur(hidden), [2 * hidden.shape[-1]], -1)
        # Given a sigmoid for each gate, XLA fuses one into the tanh and vectorises neither.
        reset, keep = jnp.split(jax.nn.sigmoid(gates_x + gates_h), 2, -1)
        new = jnp.tanh(new_x + reset * new_h)
        return new + keep * (hidden - new)


def layer_norm(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt(jnp.mean(centred**2, -1, keepdims=True) + 1e-5)
