"""Asks every group's policy for its actions."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray

from sparring.core.actions import Action, Continuous, Discrete
from sparring.core.data import Reads, Tree, View
from sparring.core.protocols import Policy
from sparring.maths.distributions import Categorical, Product, masked
from sparring.maths.trees import zero_where

TEACHER = "/teacher"
"""After a group's name: a second policy that is shown the group's view, but is not obeyed."""


class Decision(NamedTuple):
    """By group, what the policies returned."""

    actions: dict[str, Array]
    memory: dict[str, Tree]
    extras: dict[str, Tree]


def act(
    policies: Mapping[str, Policy],
    memory: dict[str, Tree],
    views: dict[str, View],
    first: Bool[Array, " copy"],
    key: PRNGKeyArray,
    world: Tree = None,
) -> Decision:
    decision = Decision({}, {}, {})
    # Scripts come last, so that the others draw the same keys with and without them.
    order = sorted(policies.items(), key=lambda item: (item[1].omniscient, item[0]))
    for index, (group, policy) in enumerate(order):
        view = views[group.removesuffix(TEACHER)]
        view = view._replace(obs=world) if policy.omniscient else view
        result = policy(zero_where(first, memory[group]), view, jax.random.fold_in(key, index))
        decision.actions[group], decision.memory[group], decision.extras[group] = result
    return decision


def blank_memory(policies: Mapping[str, Policy], copies: int) -> dict[str, Tree]:
    return {group: policy.memory(copies) for group, policy in policies.items()}


def greedy(policies: Mapping[str, Policy]) -> dict[str, Policy]:
    return {group: policy.greedy() for group, policy in policies.items()}


def reads_of(policies: Mapping[str, Policy]) -> Reads:
    looking = (group for group, policy in policies.items() if not policy.omniscient)
    return Reads(frozenset(group.removesuffix(TEACHER) for group in looking))


class RandomPlay(eqx.Module):
    """Uniform over the legal actions."""

    omniscient: ClassVar[bool] = False
    action: Action = eqx.field(static=True)

    def memory(self, copies: int) -> Tree:
        return ()

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        action, shape = self.action, (*view.acts.shape, self.action.count)
        if isinstance(action, Discrete):
            return Categorical(masked(jnp.zeros(shape), view.mask)).sample(key), memory, {}
        uniform = jax.random.uniform(key, shape, minval=-1, maxval=1)
        if isinstance(action, Continuous):
            return uniform, memory, {}
        counts = tuple(choice.count for choice in action.choices)
        picked = Product.of(jnp.zeros(shape), view.mask, counts, None).sample(
            jax.random.fold_in(key, 1)
        )
        return jnp.concatenate([picked, uniform[..., sum(counts) :]], -1), memory, {}

    def greedy(self) -> Self:
        return self
