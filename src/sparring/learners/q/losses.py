"""The mathematics of Q learning, on a batch of sequences."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Bool, Float

from sparring.learners.q.settings import QSettings, QTRANSettings
from sparring.learners.targets import NEXT, NOW, Presence, targets
from sparring.maths.moments import mean_where
from sparring.maths.trees import take
from sparring.nets.chooser import QNet
from sparring.nets.convolution import Input, Sight, flattened
from sparring.nets.memory import Clock
from sparring.nets.mixers import QTRAN, Choice, Mixer, taken
from sparring.nets.trunk import Hidden


class Weights(NamedTuple):
    nets: list[QNet]
    mixer: Mixer | Any
    """None for independent learners."""
    sight: Sight | None = None
    """The mixer's, where the state holds pictures."""


class Part(NamedTuple):
    """One group's share of a batch. Sequences have one more row than they have steps."""

    x: Input
    hidden: Hidden
    """On the first row."""
    clock: Clock
    mask: Array | None
    presence: Presence
    action: Array
    reward: Float[Array, "time sequence agent"]


class Batch(NamedTuple):
    parts: list[Part]
    state: Input | None
    """`[row, sequence, 1, ...]`"""
    wanted: Bool[Array, "time sequence"]


def choices(net: QNet, part: Part) -> tuple[Choice, Choice]:
    """The actions that were taken, and the greedy ones on the rows that they led to."""

    def think(rows: slice) -> tuple[Array, Array]:
        _, features = net.trunk.unroll(part.hidden, *take((part.x, part.clock), rows))
        return net.head(features), features

    if part.hidden is None:
        # Apart, the last row needs no gradient, and a pass that nothing reads is never run.
        now, last = think(NOW), think(np.s_[-1:])
        following = jax.tree.map(lambda a, b: jnp.concatenate([a[1:], b]), now, last)
    else:
        both = think(np.s_[:])
        now, following = take(both, NOW), take(both, NEXT)
    present, (q, features) = part.presence, jax.lax.stop_gradient(following)
    return (
        Choice(now[0], part.action, take(part.mask, NOW), present.acts[NOW], now[1]),
        Choice(q, part.action, take(part.mask, NEXT), present.valued[NEXT], features).greedy(),
    )


def loss(
    weights: Weights, target: Weights | None, batch: Batch, settings: QSettings, shared_reward: bool
) -> tuple[Array, Array]:
    """The loss, and the metrics that `metric_names` lists.

    Without a `target`, the online networks bootstrap from themselves.
    """
    team, following = map(list, zip(*map(choices, weights.nets, batch.parts), strict=True))
    if target is not None:
        online, following = following, [both[1] for both in map(choices, target.nets, batch.parts)]
        if settings.double:
            following = [
                a._replace(action=b.action) for a, b in zip(following, online, strict=True)
            ]
    presence = Presence.join([part.presence for part in batch.parts])
    reward = jnp.concatenate([part.reward for part in batch.parts], -1)
    if weights.mixer is None:
        value, later = taken(team), taken(following)
    else:
        presence, reward = presence.as_one(), reward.mean(-1, keepdims=True)
        lagged = jax.lax.stop_gradient(target or weights)
        state = flattened(weights.sight, take(batch.state, NOW))
        value = weights.mixer(team, state)
        later = lagged.mixer(following, flattened(lagged.sight, take(batch.state, NEXT)))
    later = jnp.concatenate([later[:1], later])  # No target reads the value of the first row.
    goal, counts = targets(
        presence, reward, later, shared_reward, settings.gamma, settings.td_lambda, settings.n_step
    )
    counts &= batch.wanted[..., None]
    error = jnp.where(counts, value - goal, 0)
    total = mean_where(error**2 if settings.loss == "mse" else optax.huber_loss(error), counts)
    metrics = [total, mean_where(value, counts)]
    if isinstance(weights.mixer, QTRAN) and isinstance(settings, QTRANSettings):
        gaps = weights.mixer.violations(team, state, value)
        optimal, nonoptimal = (mean_where(gap**2, counts) for gap in gaps)
        total += settings.optimal_weight * optimal + settings.nonoptimal_weight * nonoptimal
        metrics += [optimal, nonoptimal]
    return total, jnp.stack(metrics)


def metric_names(weights: Weights) -> list[str]:
    constraints = ["optimal_loss", "nonoptimal_loss"] if isinstance(weights.mixer, QTRAN) else []
    return ["td_loss", "value", *constraints]
