"""SMAC's action masks, observations and global state."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import length, one_copy
from sparring.games.battle.orders import MOVE_DISTANCE, target_count, treatable
from sparring.games.battle.world import ATTACK, FULL_ENERGY, HEADINGS, NORTH, TICK, Stats, World


def action_count(arena: Arena) -> int:
    return ATTACK + target_count(arena)


def width(arena: Arena) -> int:
    ally, enemy = _traits(arena, arena.allies), _traits(arena, arena.enemies)
    others = arena.enemy_count * (4 + enemy) + (arena.ally_count - 1) * (4 + ally)
    return len(HEADINGS) + others + ally + 2 * arena.smacv2


def state_width(arena: Arena) -> int:
    ally = 3 + _traits(arena, arena.allies) + action_count(arena)
    return arena.ally_count * ally + arena.enemy_count * (2 + _traits(arena, arena.enemies))


def observe(arena: Arena, world: World) -> tuple[Array, Array, Array]:
    """One copy's observations, masks and state.

    Unlike the rules these are quickest with copies first, as that is how they are stored.
    """
    stats = arena.stats(world.kind)
    mask = one_copy(partial(available, arena), world)
    return _observations(arena, stats, world, mask), mask, _state(arena, stats, world)


def available(arena: Arena, world: World) -> Bool[Array, "ally action copy"]:
    stats, own = arena.stats(world.kind), arena.allies
    x, y, alive = world.x[own, None], world.y[own, None], world.alive[own, None]
    ahead = MOVE_DISTANCE / 2 * HEADINGS[:, :, None]
    moves = arena.terrain.admits(x + ahead[:, 0], y + ahead[:, 1], stats.aloft[own, None])

    def within_reach(side: slice, eligible: Array) -> Array:
        near = length(world.x[side] - x, world.y[side] - y) <= stats.order_range[own, None]
        spare = target_count(arena) - near.shape[1]
        return jnp.pad(near & eligible[side], ((0, 0), (0, spare), (0, 0)))

    targets = within_reach(arena.enemies, world.alive)
    if arena.uses("healing", side=own):
        patients = within_reach(own, world.alive & treatable(stats))
        targets = jnp.where(stats.healing[own, None] > 0, patients, targets)
    return jnp.concatenate([~alive, alive, moves & alive, targets & alive], 1)


def _observations(
    arena: Arena, stats: Stats, world: World, mask: Array
) -> Float[Array, "ally feature"]:
    own, count = arena.allies, arena.ally_count
    alive, sight = world.alive[own, None], stats.sight[own, None]

    def seen(side: slice, whom: Callable[[Array], Array], flag: Any) -> Array:
        dx = (whom(world.x[side]) - world.x[own, None]) / sight
        dy = (whom(world.y[side]) - world.y[own, None]) / sight
        distance = length(dx, dy)
        traits = [*_vitals(arena, stats, world, side), *_type(arena, world, side)]
        features = [flag, distance, dx, dy, *map(whom, traits)]
        return _interleaved(features, alive & whom(world.alive[side]) & (distance < 1))

    def mates(values: Array) -> Array:
        """For each ally, the values of all the others."""
        return jnp.where(np.tri(count, count - 1, -1, bool), values[:-1], values[1:])

    place = [world.x[own] / arena.terrain.width, world.y[own] / arena.terrain.height]
    itself = [*_vitals(arena, stats, world, own), *place * arena.smacv2, *_type(arena, world, own)]
    blocks = [
        mask[:, NORTH:ATTACK].astype(jnp.float32),
        seen(arena.enemies, lambda values: values, mask[:, ATTACK : ATTACK + arena.enemy_count]),
        seen(own, mates, 1.0),
        _interleaved([feature[:, None] for feature in itself], alive),
    ]
    return jnp.concatenate(blocks, 1)


def _state(arena: Arena, stats: Stats, world: World) -> Float[Array, " feature"]:
    x, y = world.x / arena.terrain.width - 0.5, world.y / arena.terrain.height - 0.5
    cooldown = jnp.maximum(world.cooldown, 0) / (TICK * stats.cooldown_scale)
    readiness = jnp.where(stats.healing > 0, world.charge / FULL_ENERGY, cooldown)

    def listed(side: slice, *extra: Array) -> Array:
        health, *shield = _vitals(arena, stats, world, side)
        features = [health, *extra, x[side], y[side], *shield, *_type(arena, world, side)]
        return _interleaved(features, world.alive[side])

    last = world.last_action[:, None] == np.arange(action_count(arena))
    blocks = [listed(arena.allies, readiness[arena.allies]), listed(arena.enemies)]
    return jnp.concatenate([*blocks, last.ravel().astype(jnp.float32)])


def _interleaved(features: list[Any], shown: Bool[Array, "*batch unit"]) -> Array:
    """Each unit's features in turn on one axis, with zeros for a unit that is not shown."""
    columns = [jnp.broadcast_to(feature, shown.shape).astype(jnp.float32) for feature in features]
    stacked = jnp.where(shown[..., None], jnp.stack(columns, -1), 0)
    *batch, units = shown.shape
    return stacked.reshape(*batch, units * len(features))


def _vitals(arena: Arena, stats: Stats, world: World, side: slice) -> list[Array]:
    shield = world.shield[side] / jnp.maximum(stats.shield[side], 1e-6)
    return [world.health[side] / stats.health[side], *[shield] * arena.uses("shield", side=side)]


def _type(arena: Arena, world: World, side: slice) -> list[Array]:
    names = _type_names(arena, side)
    return [world.kind[side] == arena.types.index(name) for name in names]


def _type_names(arena: Arena, side: slice) -> tuple[str, ...]:
    """Types are shown only if a side has more than one."""
    if all(arena.possible[team].any(0).sum() == 1 for team in (arena.allies, arena.enemies)):
        return ()
    return arena.types if side == arena.allies else arena.enemy_types


def _traits(arena: Arena, side: slice) -> int:
    return 1 + arena.uses("shield", side=side) + len(_type_names(arena, side))
