"""Self-play's opponent: the learner's earlier selves."""

from typing import ClassVar, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray

from sparring.core.data import Tree, View
from sparring.core.protocols import Policy
from sparring.maths.trees import take

LAPS = 2
"""How often a run goes round the pool, which so holds about the latest half of it."""


class Pool(eqx.Module):
    """Stacked policies, each of which plays its own share of the copies.

    Drawing one for each episode would take a gather of all weights for each copy on every step.
    """

    omniscient: ClassVar[bool] = False
    members: Policy
    source: str = eqx.field(static=True)
    """The learner's group whose selves these are."""
    size: int = eqx.field(static=True)

    @staticmethod
    def of(policy: Policy, source: str, size: int) -> "Pool":
        return Pool(jax.tree.map(lambda leaf: np.stack([leaf] * size), policy), source, size)

    def memory(self, copies: int) -> Tree:
        return take(jax.tree.map(np.asarray, self.members), 0).memory(copies)

    def __call__(self, memory: Tree, view: View, key: PRNGKeyArray) -> tuple[Array, Tree, Tree]:
        copies = len(view.acts)
        owner = np.arange(copies) * self.size // copies
        starts = np.searchsorted(owner, np.arange(self.size))
        # Shares differ by one copy at most. The shorter are padded, and the padding is dropped.
        dealt = take((memory, view), (starts[:, None] + np.arange(np.sum(owner == 0))) % copies)
        played = jax.vmap(lambda member, *its: member(*its)[:2])(
            self.members, *dealt, jax.random.split(key, self.size)
        )
        action, memory = take(played, (owner, np.arange(copies) - starts[owner]))
        return action, memory, {}

    def greedy(self) -> Self:
        return self

    def refreshed(self, policy: Policy, progress: float) -> "Pool":
        """One member keeps up with the learner. As the run goes on, the oldest takes its turn."""
        place = np.int32(int(progress * LAPS * self.size) % self.size)
        return Pool(_put(self.members, policy, place), self.source, self.size)


@jax.jit
def _put(members: Policy, policy: Policy, place: Array) -> Policy:
    return jax.tree.map(lambda stack, leaf: jnp.asarray(stack).at[place].set(leaf), members, policy)
