"""SMAC's action masks, observations and global state."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import length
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
    """The observations, the masks and the state."""
    stats = arena.stats(world.kind)
    mask = available(arena, stats, world)
    return _observations(arena, stats, world, mask), mask, _state(arena, stats, world)


def available(arena: Arena, stats: Stats, world: World) -> Bool[Array, "ally action copy"]:
    own = arena.allies
    x, y, alive = world.x[own, None], world.y[own, None], world.alive[own, None]
    ahead = MOVE_DISTANCE / 2 * HEADINGS[:, :, None]
    crosses = (stats.flies | stats.climbs)[own, None]
    moves = arena.terrain.admits(x + ahead[:, 0], y + ahead[:, 1], crosses)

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
) -> Float[Array, "ally feature copy"]:
    own, count = arena.allies, arena.ally_count
    alive, sight = world.alive[own, None], stats.sight[own, None]

    def seen(side: slice, whom: Any, flag: Any) -> Array:
        dx = (world.x[side][whom] - world.x[own, None]) / sight
        dy = (world.y[side][whom] - world.y[own, None]) / sight
        distance = length(dx, dy)
        traits = [*_vitals(arena, stats, world, side), *_type(arena, world, side)]
        features = [flag, distance, dx, dy, *(trait[whom] for trait in traits)]
        return _interleaved(features, alive & world.alive[side][whom] & (distance < 1))

    mates = np.arange(count - 1) + (np.arange(count - 1) >= np.arange(count)[:, None])
    place = [world.x[own] / arena.terrain.width, world.y[own] / arena.terrain.height]
    itself = [*_vitals(arena, stats, world, own), *place * arena.smacv2, *_type(arena, world, own)]
    blocks = [
        mask[:, NORTH:ATTACK].astype(jnp.float32),
        seen(arena.enemies, None, mask[:, ATTACK : ATTACK + arena.enemy_count]),
        seen(own, mates, 1.0),
        _interleaved([feature[:, None] for feature in itself], alive),
    ]
    return jnp.concatenate(blocks, 1)


def _state(arena: Arena, stats: Stats, world: World) -> Float[Array, "feature copy"]:
    x, y = world.x / arena.terrain.width - 0.5, world.y / arena.terrain.height - 0.5
    cooldown = jnp.maximum(world.cooldown, 0) / (TICK * stats.cooldown_scale)
    readiness = jnp.where(stats.healing > 0, world.charge / FULL_ENERGY, cooldown)

    def listed(side: slice, *extra: Array) -> Array:
        health, *shield = _vitals(arena, stats, world, side)
        features = [health, *extra, x[side], y[side], *shield, *_type(arena, world, side)]
        return _interleaved(features, world.alive[side])

    last = world.last_action[:, None] == np.arange(action_count(arena))[:, None]
    blocks = [listed(arena.allies, readiness[arena.allies]), listed(arena.enemies)]
    return jnp.concatenate([*blocks, last.reshape(-1, last.shape[-1]).astype(jnp.float32)])


def _interleaved(features: list[Any], shown: Bool[Array, "*batch unit copy"]) -> Array:
    """Each unit's features in turn on one axis, with zeros for a unit that is not shown."""
    stacked = jnp.stack([jnp.where(shown, feature, 0.0) for feature in features], -2)
    *batch, units, copies = shown.shape
    return stacked.reshape(*batch, units * len(features), copies)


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
