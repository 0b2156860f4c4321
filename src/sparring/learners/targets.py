"""What each decision is worth, given what the rows after it are worth."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.core.data import Row
from sparring.maths.returns import lambda_returns

NOW, NEXT = np.s_[:-1], np.s_[1:]
"""The rows that steps leave, and the rows that they reach."""


class Presence(NamedTuple):
    """Who is there on each row of a sequence."""

    alive: Bool[Array, "row copy agent"]
    acts: Bool[Array, "row copy agent"]
    cut: Bool[Array, "row copy agent"]
    final: Bool[Array, "row copy 1"]

    @staticmethod
    def of(rows: Row, group: str) -> "Presence":
        """An episode that breaks off, as when an outside game is resumed, is cut there."""
        view, final = rows.views[group], rows.end > 0
        broken = jnp.append(rows.first[1:], jnp.zeros_like(final[:1]), 0)[..., None]
        cut = rows.cut[group] | (view.alive & broken)
        return Presence(view.alive, view.acts & ~broken, cut, final[..., None] | broken)

    @staticmethod
    def join(groups: "list[Presence]") -> "Presence":
        """Several groups on one agent axis."""
        alive, acts, cut = (jnp.concatenate([one[at] for one in groups], -1) for at in range(3))
        return Presence(alive, acts, cut, groups[0].final)

    @property
    def valued(self) -> Bool[Array, "row copy agent"]:
        return self.acts | self.cut

    def as_one(self) -> "Presence":
        """The team as a single agent, which acts when any member does."""
        alive, acts, cut = (flags.any(-1, keepdims=True) for flags in self[:3])
        return Presence(alive, acts, cut & ~acts, self.final)


def targets(
    presence: Presence,
    reward: Float[Array, "time copy agent"],
    value: Float[Array, "row copy agent"],
    shared_reward: bool,
    gamma: float,
    lam: float,
    backups: int = 1,
) -> tuple[Float[Array, "time copy agent"], Bool[Array, "time copy agent"]]:
    """Each decision's return, and which rows are decisions with a known return.

    The dead have no future of their own. Where the side shares its reward they have their
    team-mates', so that a sacrifice is credited with the win that follows it. Each further backup
    takes the last one's returns as values: with `lam` at zero, n of them give n-step returns.
    """
    valued, stops = presence.valued, presence.final | presence.cut
    waits = presence.alive & ~valued & ~presence.final
    value = jnp.where(valued, value, 0)
    if shared_reward:
        mates = valued.sum(-1, keepdims=True)
        value = jnp.where(valued, value, value.sum(-1, keepdims=True) / jnp.maximum(mates, 1))
        waits |= (mates == 0) & waits.any(-1, keepdims=True)
    for _ in range(backups):
        returns, known = lambda_returns(reward, value, stops, waits, gamma, lam)
        value = value.at[:-1].set(jnp.where(known & ~stops[:-1], returns, value[:-1]))
    return returns, presence.acts[:-1] & known
