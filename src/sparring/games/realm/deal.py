"""Which sites an episode may start at, end at and find chests at."""

from collections.abc import Collection
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int, PRNGKeyArray

from sparring.core.errors import SparringError
from sparring.games.realm.maps import Maps
from sparring.games.realm.options import BUFF, END, SITES, START, Options

IDS: Any = np.arange(SITES, dtype=np.int32)


class Hand(NamedTuple):
    start: Int[Array, ""]
    goal: Int[Array, ""]
    chests: Bool[Array, " site"]


class Deal(eqx.Module):
    starts: Bool[Array, " site"]
    goals: Bool[Array, " site"]
    chests: Bool[Array, " site"]
    count: int = eqx.field(static=True)

    def draw(self, key: PRNGKeyArray) -> Hand:
        luck = jax.random.uniform(key, (3, SITES))
        start = jnp.argmax(jnp.where(self.starts, luck[0], -1))
        goal = jnp.argmax(jnp.where(self.goals & (start != IDS), luck[1], -1))
        merit = jnp.where(self.chests & (start != IDS) & (goal != IDS), luck[2], -1)
        rank = jnp.argsort(jnp.argsort(-merit))
        return Hand(start, goal, rank < self.count)


def arrange(options: Options, maps: Maps, chests: bool) -> Deal:
    """The deal that the options ask for, if the map's sites allow it."""
    start, end = options.start, options.end
    if options.shuffle_ends:
        start = end = None
    elif maps.landmarks:
        start, end = start or START, end or END
    if start is not None and start == end:
        raise SparringError(f"game.start and game.end are both site {start}. Set both.")
    fixed = set(options.treasure_id if chests and not options.treasure_random else ())
    for key, sites in (("start", {start}), ("end", {end}), ("treasure_id", fixed)):
        if missing := sites - maps.ids - {None}:
            raise SparringError(f"game.{key} names site {missing.pop()}, which the map lacks.")
    for key, site in (("start", start), ("end", end)):
        if site in fixed:
            raise SparringError(f"game.treasure_id lists site {site}, which is game.{key}.")
    usable = maps.ids - {BUFF}
    count = options.treasure_count if chests and options.treasure_random else len(fixed)
    if count > len(usable) - 2:
        key = "treasure_count" if options.treasure_random else "treasure_id"
        raise SparringError(
            f"game.{key} asks for {count} chests, but besides the start and the goal the map has "
            f"sites for {len(usable) - 2}."
        )
    spare = usable - fixed - {start, end}
    starts, goals = ({site} if site else spare for site in (start, end))
    return Deal(_mask(starts), _mask(goals), _mask(fixed or usable), count)


def _mask(sites: Collection[int]) -> Bool[Array, " site"]:
    return jax.device_put(np.isin(IDS, list(sites)))
