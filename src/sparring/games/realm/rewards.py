"""The reward terms."""

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.core.errors import SparringError
from sparring.games.realm.atlas import cell_of, norm
from sparring.games.realm.deal import IDS
from sparring.games.realm.moves import STRIDE
from sparring.games.realm.rules import Rules, World
from sparring.games.realm.tours import subset_of, tour_lengths

WEIGHTS = {
    "progress": 0.1,
    "step": 0.1,
    "chest": 1.0,
    "goal": 1.0,
    "missed": 2.0,
    "timeout": 10.0,
    "bump": 0.0,
    "revisit": 0.0,
    "flash": 0.0,
}
BUMP = 1.0
"""Kaiwu's starter kit calls a move of up to 500 world units a bump."""


class Nearest(eqx.Module):
    """Progress toward the nearest chest, or the goal once there is none."""

    by_path: bool = eqx.field(static=True)

    def __call__(self, rules: Rules, before: World, after: World) -> Float[Array, ""]:
        wanted = jnp.where(before.chests.any(), before.chests, before.goal == IDS)
        measure = rules.atlas.path if self.by_path else rules.atlas.line
        positions = jnp.stack([before.position, after.position])[:, None]
        lengths = jnp.where(wanted, measure(before.layout, positions, IDS), jnp.inf).min(1)
        return lengths[0] - lengths[1]


class Tour(eqx.Module):
    """Progress along the shortest walk through all remaining chests to the goal."""

    lengths: Float[Array, "subset site"]

    def __call__(self, rules: Rules, before: World, after: World) -> Float[Array, ""]:
        return self._remaining(rules, before) - self._remaining(rules, after)

    def _remaining(self, rules: Rules, world: World) -> Float[Array, ""]:
        legs = rules.atlas.path(world.layout, world.position, IDS)
        tour = jnp.min(legs + self.lengths[subset_of(world.chests)])
        return jnp.where(world.chests.any(), tour, legs[world.goal])


Progress = Nearest | Tour


def progress(rules: Rules, kind: str | None) -> Progress:
    """By default a tour, where one table of tours can serve every episode."""
    between, goals = np.asarray(rules.atlas.between), np.flatnonzero(rules.deal.goals)
    tabled = len(between) == len(goals) == 1
    if kind in ("path", "line") or not rules.deal.count or (kind is None and not tabled):
        return Nearest(by_path=kind != "line")
    if not tabled:
        raise SparringError('game.progress = "tour" needs one map, one site table and one goal.')
    return Tour(tour_lengths(between[0], between[0, goals[0]]))


def terms(
    rules: Rules, gain: Progress, before: World, after: World, won: Bool[Array, ""]
) -> dict[str, Array]:
    x, z = cell_of(after.position).astype(jnp.int16)
    return {
        "progress": gain(rules, before, after) / STRIDE,
        "step": jnp.float32(-1),
        "chest": before.chests.sum() - after.chests.sum(),
        "goal": won,
        "missed": -after.chests.sum() * after.arrived,
        "timeout": -1.0 * (~won & ~after.arrived & (rules.steps_left(after) <= 0)),
        "bump": -1.0 * (norm(after.moved) <= BUMP),
        "revisit": -1.0 * ((after.trail[0] == x) & (after.trail[1] == z)).any(),
        "flash": -1.0 * (after.flash_wait > before.flash_wait),
    }
