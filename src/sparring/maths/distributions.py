"""Distributions over actions."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

# Finite, so that an agent with no legal action still gives finite losses and gradients.
_FORBIDDEN = -1e30
_LOG_ROOT_TAU = 0.5 * math.log(math.tau)


def masked(scores: Float[Array, "*batch action"], mask: Bool[Array, "..."] | None) -> Array:
    """Logits or values in which no illegal action can win."""
    return scores if mask is None else jnp.where(mask, scores, _FORBIDDEN)


def chosen(scores: Float[Array, "*batch action"], action: Int[Array, "*batch"]) -> Array:
    """The score of each action. On a CPU this sum and its gradient beat a gather and a scatter."""
    return jnp.where(action[..., None] == jnp.arange(scores.shape[-1]), scores, 0).sum(-1)


class Categorical(NamedTuple):
    logits: Float[Array, "*batch action"]

    def sample(self, key: PRNGKeyArray, noise: Array | float = 1.0) -> Int[Array, "*batch"]:
        """With `noise` at zero, the likeliest action."""
        return jnp.argmax(self.logits + noise * jax.random.gumbel(key, self.logits.shape), -1)

    def log_probability(self, action: Int[Array, "*batch"]) -> Float[Array, "*batch"]:
        return chosen(jax.nn.log_softmax(self.logits), action)

    def entropy(self) -> Float[Array, "*batch"]:
        log_probability = jax.nn.log_softmax(self.logits)
        return -jnp.sum(jnp.exp(log_probability) * log_probability, -1)

    def divergence(self, other: "Categorical") -> Float[Array, "*batch"]:
        """KL(self, other). Both must have the same mask."""
        own, theirs = jax.nn.log_softmax(self.logits), jax.nn.log_softmax(other.logits)
        return jnp.sum(jnp.exp(own) * jnp.where(own > _FORBIDDEN / 2, own - theirs, 0), -1)


class Gaussian(NamedTuple):
    mean: Float[Array, "*batch action"]
    log_deviation: Float[Array, "*batch action"]

    def sample(self, key: PRNGKeyArray, noise: Array | float = 1.0) -> Array:
        """With `noise` at zero, the mean."""
        spread = noise * jnp.exp(self.log_deviation)
        return self.mean + spread * jax.random.normal(key, self.mean.shape)

    def log_probability(self, action: Float[Array, "*batch action"]) -> Float[Array, "*batch"]:
        distance = (action - self.mean) * jnp.exp(-self.log_deviation)
        return jnp.sum(-0.5 * distance**2 - self.log_deviation - _LOG_ROOT_TAU, -1)

    def entropy(self) -> Float[Array, "*batch"]:
        entropy = jnp.sum(self.log_deviation + 0.5 + _LOG_ROOT_TAU, -1)
        return jnp.broadcast_to(entropy, self.mean.shape[:-1])

    def divergence(self, other: "Gaussian") -> Float[Array, "*batch"]:
        """KL(self, other)."""
        log_ratio = self.log_deviation - other.log_deviation
        distance = (self.mean - other.mean) * jnp.exp(-other.log_deviation)
        return jnp.sum((jnp.exp(2 * log_ratio) + distance**2 - 1) / 2 - log_ratio, -1)


class Product(NamedTuple):
    """Independent choices, and perhaps a box. An action is their floats in that order."""

    choices: Categorical
    """`[..., choice, option]`, padded with forbidden options."""
    box: Gaussian | None

    @staticmethod
    def of(
        output: Array, mask: Array | None, counts: tuple[int, ...], log_deviation: Array | None
    ) -> "Product":
        """From each choice's logits in turn, and then the box's means."""
        options, total = np.arange(max(counts)), sum(counts)
        real = options < np.array(counts)[:, None]
        places = np.where(real, np.cumsum((0, *counts[:-1]))[:, None] + options, 0)
        choices = Categorical(masked(masked(output, mask)[..., places], jnp.asarray(real)))
        if log_deviation is None:
            return Product(choices, None)
        return Product(choices, Gaussian(*jnp.broadcast_arrays(output[..., total:], log_deviation)))

    def sample(self, key: PRNGKeyArray, noise: Array | float = 1.0) -> Array:
        picked = self.choices.sample(key, noise).astype(jnp.float32)
        if self.box is None:
            return picked
        return jnp.concatenate([picked, self.box.sample(jax.random.fold_in(key, 1), noise)], -1)

    def log_probability(self, action: Array) -> Float[Array, "*batch"]:
        at = self.choices.logits.shape[-2]
        total = self.choices.log_probability(action[..., :at]).sum(-1)
        return total + self.box.log_probability(action[..., at:]) if self.box else total

    def entropy(self) -> Float[Array, "*batch"]:
        return self.choices.entropy().sum(-1) + (self.box.entropy() if self.box else 0)

    def divergence(self, other: "Product") -> Float[Array, "*batch"]:
        total = self.choices.divergence(other.choices).sum(-1)
        return total + self.box.divergence(other.box) if self.box and other.box else total


Distribution = Categorical | Gaussian | Product
