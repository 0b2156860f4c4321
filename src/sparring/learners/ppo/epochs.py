"""PPO's gradient steps over one chunk."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from sparring.core.data import Tree
from sparring.learners.descent import ADAM, descend
from sparring.learners.ppo.critic import Critic
from sparring.learners.ppo.losses import approximate_kl, clipped_loss
from sparring.learners.ppo.settings import PPOSettings
from sparring.maths.keys import shuffled
from sparring.maths.moments import mean_where
from sparring.maths.trees import select, take
from sparring.nets.actor import Head
from sparring.nets.layers import Dense
from sparring.nets.memory import Clock
from sparring.nets.trunk import Hidden, Trunk


class Weights(NamedTuple):
    trunk: Trunk
    head: Head
    critic: Critic
    guess: Dense | None = None
    """Opponent modelling's head on the actor's features."""


class Inputs(NamedTuple):
    """What a trunk is fed, `[time, copy, agent, ...]`."""

    x: Tree
    hidden: Hidden
    """The state that each row finds. A sequence starts from that of its first row."""
    clock: Clock


class Batch(NamedTuple):
    actor: Inputs
    critic: Inputs | None
    """None where the critic shares the actor's trunk. Its `x` is None where it shares that."""
    mask: Array | None
    action: Array
    log_probability: Float[Array, "time copy agent"]
    advantage: Float[Array, "time copy agent"]
    target: Float[Array, "time copy agent"]
    counts: Bool[Array, "time copy agent"]
    anchor: Any = None
    """What the policy that the run started from would do, if PPO is pulled toward it."""
    secrets: Float[Array, "time copy 1 secret"] | None = None


def loss(weights: Weights, batch: Batch, settings: PPOSettings) -> tuple[Array, dict[str, Array]]:
    """The total loss, and its parts as metrics."""
    actor, critic = batch.actor, batch.critic
    _, features = weights.trunk.unroll(take(actor.hidden, 0), actor.x, actor.clock)
    if critic is None:
        _, value = weights.critic.unroll(None, features, actor.clock)
    else:
        x = actor.x if critic.x is None else critic.x
        _, value = weights.critic.unroll(take(critic.hidden, 0), x, critic.clock)
    distribution = weights.head(features, batch.mask)
    log_ratio = distribution.log_probability(batch.action) - batch.log_probability
    log_ratio = jnp.clip(log_ratio, -20, 20)  # Beyond this the ratio's gradient can overflow.
    each = {
        "policy_loss": clipped_loss(log_ratio, batch.advantage, settings.clip),
        "value_loss": (value - batch.target) ** 2,
        "entropy": distribution.entropy(),
        "kl": approximate_kl(log_ratio),
        "clip_fraction": jnp.abs(jnp.expm1(log_ratio)) > settings.clip,
    }
    if batch.anchor is not None:
        each["anchor_kl"] = batch.anchor.divergence(distribution)
    if weights.guess is not None and batch.secrets is not None:
        each["modelling_loss"] = jnp.mean((weights.guess(features) - batch.secrets) ** 2, -1)
    means = {name: mean_where(values, batch.counts) for name, values in each.items()}
    total = means["policy_loss"] + settings.value_weight * means["value_loss"]
    total -= settings.entropy * means["entropy"]
    for name, weight in (("anchor_kl", settings.anchor), ("modelling_loss", settings.modelling)):
        total += weight * means.get(name, 0)
    return total, means


def run_epochs(
    weights: Weights,
    optimiser: Tree,
    batch: Batch,
    settings: PPOSettings,
    key: PRNGKeyArray,
    frozen: Bool[Array, ""] | None,
) -> tuple[Weights, Tree, dict[str, Array]]:
    """Descend on shuffled minibatches until the epochs are done or the KL passes its stop.

    While `frozen`, the actor stays as it is, though Adam already learns its gradients' scale.
    """
    length = 1 if batch.actor.hidden is None else _sequence_length(settings)
    batch = jax.tree.map(lambda leaf: _cut(leaf, length), batch)
    order = _minibatches(key, batch.counts.shape[1], max(settings.minibatch // length, 1), settings)

    def step(carry: tuple) -> tuple:
        weights, optimiser, totals, done, _ = carry
        part = batch if order is None else jax.tree.map(lambda x: _gather(x, order[done]), batch)
        gradient, metrics = jax.grad(loss, has_aux=True)(weights, part, settings)
        stop = (settings.kl_stop > 0) & (metrics["kl"] > settings.kl_stop)
        rate = jnp.where(stop, 0, settings.learning_rate)
        optimiser, moved, metrics["gradient_norm"] = descend(
            ADAM, optimiser, weights, gradient, rate, settings.max_gradient_norm
        )
        if frozen is not None:
            moved = Weights(*select(frozen, weights[:2], moved[:2]), *moved[2:])
        return (
            moved,
            optimiser,
            totals + jnp.stack([metrics[name] for name in names]),
            done + 1,
            stop,
        )

    names = ["policy_loss", "value_loss", "entropy", "kl", "clip_fraction", "gradient_norm"]
    names += ["anchor_kl"] * (batch.anchor is not None) + ["modelling_loss"] * (
        weights.guess is not None
    )
    steps = settings.epochs if order is None else len(order)
    weights, optimiser, totals, done, stopped = jax.lax.while_loop(
        lambda carry: (carry[3] < steps) & ~carry[4],
        step,
        (weights, optimiser, jnp.zeros(len(names)), jnp.int32(0), jnp.bool(False)),
    )
    metrics = dict(zip(names, totals / done, strict=True))
    return weights, optimiser, metrics | {"updates": done - stopped}


def _sequence_length(settings: PPOSettings) -> int:
    """The longest length up to `sequence` that divides the rollout."""
    longest = min(settings.sequence, settings.rollout)
    return next(length for length in range(longest, 0, -1) if settings.rollout % length == 0)


def _cut(leaf: Array, length: int) -> Array:
    """`[time, copy, ...]` as `[length, sequence, ...]`."""
    pieces = leaf.reshape(-1, length, *leaf.shape[1:]).swapaxes(0, 1)
    return pieces.reshape(length, -1, *leaf.shape[2:])


def _gather(leaf: Array, sequences: Int[Array, " size"]) -> Array:
    return leaf.at[:, sequences].get(mode="promise_in_bounds", wrap_negative_indices=False)


def _minibatches(
    key: PRNGKeyArray, sequences: int, size: int, settings: PPOSettings
) -> Int[Array, "step size"] | None:
    """The sequences of each step, or None if each step takes them all.

    Minibatches are equal and as near `size` as that allows. The few sequences left over, which
    differ in each epoch, sit out rather than make a tiny minibatch.
    """
    count = max(round(sequences / size), 1)
    if count == 1:
        return None
    orders = jax.vmap(lambda key: shuffled(key, sequences))(jax.random.split(key, settings.epochs))
    size = sequences // count
    return orders[:, : count * size].reshape(-1, size)
