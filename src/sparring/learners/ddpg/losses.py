"""The mathematics of DDPG, for one group on a batch of sequences."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from sparring.learners.ddpg.critic import Context, Critic
from sparring.learners.ddpg.settings import DDPGSettings
from sparring.learners.targets import NOW, Presence, targets
from sparring.maths.distributions import masked
from sparring.maths.moments import mean_where
from sparring.maths.trees import take
from sparring.nets.convolution import Input, joined
from sparring.nets.driver import DriverNet
from sparring.nets.memory import Clock
from sparring.nets.trunk import Hidden


class Part(NamedTuple):
    """One group's share of a batch, `[row, sequence, agent, ...]`. The last row is only valued."""

    x: Input
    hidden: Hidden
    """The actor's, as each row found it while acting."""
    clock: Clock
    mask: Array | None
    presence: Presence
    action: Float[Array, "row sequence agent action"]
    """One-hot if discrete."""
    reward: Float[Array, "row sequence agent"]
    """Earned on leaving each row."""


def think(net: DriverNet, part: Part, rows: slice) -> tuple[Array, Input]:
    """The actor's output on some rows, and the critic's input there, with the actor's memory."""
    x = take(part.x, rows)
    if part.hidden is None:
        return net.output(net.trunk.embed(x)), x
    features = net.trunk.unroll(part.hidden[0], part.x, part.clock)[1][rows]
    return net.output(features), joined(x, features)


def goals(
    presence: Presence,
    reward: Float[Array, "time sequence agent"],
    later: list[Float[Array, "time sequence agent"]],
    settings: DDPGSettings,
    shared_reward: bool,
) -> tuple[Array, Array]:
    """Returns that bootstrap from the least of the target critics' values of the next rows."""
    least = jnp.stack(later).min(0)
    value = jnp.concatenate([least[:1], least])  # No target reads the value of the first row.
    gamma, lam = settings.gamma, settings.td_lambda
    return targets(presence, reward, value, shared_reward, gamma, lam, settings.n_step)


def critic_loss(
    critics: list[Critic],
    x: Input,
    action: Array,
    context: Context | None,
    goal: Array,
    counts: Array,
) -> tuple[Array, Array]:
    """The squared errors, summed over critics; and the first critic's error and mean value."""
    values = [critic(x, action, context) for critic in critics]
    errors = [mean_where((value - goal) ** 2, counts) for value in values]
    return jnp.stack(errors).sum(), jnp.stack([errors[0], mean_where(values[0], counts)])


def gumbel_softmax(logits: Array, temperature: Array | float, key: PRNGKeyArray) -> Array:
    """A one-hot sample, with the gradient of its softmax relaxation."""
    noisy = logits + jax.random.gumbel(key, logits.shape)
    soft = jax.nn.softmax(noisy / temperature)
    hard = jax.nn.one_hot(jnp.argmax(noisy, -1), logits.shape[-1])
    return hard + soft - jax.lax.stop_gradient(soft)


def actor_loss(
    net: DriverNet,
    critic: Critic,
    part: Part,
    context: Context | None,
    settings: DDPGSettings,
    key: PRNGKeyArray | None,
) -> Array:
    """Minus each agent's value, with its own action recomputed and all others as they were played.

    Discrete actions need a `key`. The penalty keeps tanh and softmax from saturating.
    """
    output, x = think(net, part, NOW)
    if key is None:
        action = jnp.tanh(output)
    else:
        action = gumbel_softmax(masked(output, take(part.mask, NOW)), settings.temperature, key)
    penalty = settings.output_penalty * jnp.mean(output**2, -1)
    return mean_where(
        penalty - critic(jax.lax.stop_gradient(x), action, context), part.presence.acts[NOW]
    )
