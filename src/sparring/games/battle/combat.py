"""One tick of shooting, healing and recovery. All shots of a tick land together."""

from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float

from sparring.games.battle.arena import Arena
from sparring.games.battle.copies import NOBODY, length, pick, total
from sparring.games.battle.world import FULL_ENERGY, TICK, Stats, World

LEAST_DAMAGE = 0.5
BEAM_HALF_WIDTH = 0.15
SWEEP_SECONDS = 0.35
SHIELD_DELAY, SHIELD_RATE = 10.0, 2.0
ENERGY_RATE, ENERGY_PER_HEALTH = 0.5625, 1 / 3


class Scene(NamedTuple):
    """What each unit is doing in this tick."""

    aim_x: Float[Array, "unit copy"]
    aim_y: Float[Array, "unit copy"]
    engaged: Bool[Array, "unit copy"]
    """Whether its target is alive and in range."""
    velocity_x: Float[Array, "unit copy"]
    velocity_y: Float[Array, "unit copy"]


def fight(
    arena: Arena, stats: Stats, world: World, scene: Scene, delay: Float[Array, "unit copy"]
) -> World:
    fires = scene.engaged & (world.cooldown <= 0) & (stats.damage > 0)
    waiting = jnp.where(world.cooldown > 0, world.cooldown - TICK, 0)
    cooldown = jnp.where(fires, world.cooldown + stats.period + delay - TICK, waiting)
    if arena.uses("healing"):
        world = _heal(arena, stats, world, scene.engaged)
    if arena.uses("blast"):
        explodes = (stats.blast > 0) & (world.charge > 0) & (fires | ~world.alive)
        fires |= explodes
        world = world._replace(
            health=jnp.where(explodes, 0, world.health), charge=jnp.where(explodes, 0, world.charge)
        )
    ours = _incoming(arena, stats, world, scene, fires, arena.enemies, arena.allies)
    theirs = _incoming(arena, stats, world, scene, fires, arena.allies, arena.enemies)
    damage, hits = (jnp.concatenate(pair) for pair in zip(ours, theirs, strict=True))
    return _suffer(arena, stats, world, damage, hits)._replace(cooldown=cooldown)


def _incoming(
    arena: Arena,
    stats: Stats,
    world: World,
    scene: Scene,
    fires: Array,
    side: slice,
    victims: slice,
) -> tuple[Array, Array]:
    """The damage before armour, and the number of hits, that one side deals to each victim."""
    x, y, radius = world.x[victims], world.y[victims], stats.radius[victims]
    velocity = scene.velocity_x[victims], scene.velocity_y[victims]
    shooters = {
        "target": jnp.where(fires, world.target, NOBODY),
        "fires": fires,
        "x": world.x,
        "y": world.y,
        **scene._asdict(),
        **vars(stats),
    }

    def shot(unit: dict[str, Array]) -> tuple[Array, Array]:
        struck = unit["target"] == arena.slots[victims]
        splashes = unit["fires"] & (unit["hits_air"] | ~stats.flies[victims])
        if arena.uses("blast", side=side):
            near = length(x - unit["x"], y - unit["y"]) - radius <= unit["blast"]
            struck = jnp.where(unit["blast"] > 0, splashes & near, struck)
        if arena.uses("beam", side=side):
            swept = splashes * (unit["beam"] > 0) * _swept(unit, x, y, radius, *velocity)
            struck = jnp.where(struck, 1, swept)
        damage = unit["damage"]
        if arena.uses("versus_light", side=side):
            damage += unit["versus_light"] * stats.light[victims]
        if arena.uses("versus_armoured", side=side):
            damage += unit["versus_armoured"] * stats.armoured[victims]
        hits = struck * unit["hits"]
        return hits * damage, hits

    rows = {name: row[side] for name, row in shooters.items()}
    return total(shot, (jnp.zeros_like(x), jnp.zeros_like(x)), rows)


def _swept(
    unit: dict[str, Array], x: Array, y: Array, radius: Array, velocity_x: Array, velocity_y: Array
) -> Array:
    """The share of a shot's two beams that catch each victim.

    They sweep one strip through the target, across the line of fire, from opposite ends. Each
    meets a victim where that will have walked to by then.
    """
    ahead_x, ahead_y = unit["aim_x"] - unit["x"], unit["aim_y"] - unit["y"]
    span = length(ahead_x, ahead_y) + 1e-6

    def turned(dx: Array, dy: Array) -> tuple[Array, Array]:
        return (dx * ahead_x + dy * ahead_y) / span, (dx * ahead_y - dy * ahead_x) / span

    along, across = turned(x - unit["aim_x"], y - unit["aim_y"])
    drift_along, drift_across = turned(velocity_x, velocity_y)
    place = jnp.clip(across / (unit["beam"] + 1e-6), -1, 1)

    def catches(seconds: Array) -> Array:
        deep = jnp.maximum(abs(along + seconds * drift_along) - BEAM_HALF_WIDTH, 0)
        wide = jnp.maximum(abs(across + seconds * drift_across) - unit["beam"], 0)
        return 0.5 * (length(deep, wide) <= radius)

    return catches(SWEEP_SECONDS * (1 + place) / 2) + catches(SWEEP_SECONDS * (1 - place) / 2)


def _suffer(arena: Arena, stats: Stats, world: World, damage: Array, hits: Array) -> World:
    """Shields take damage first. Armour lessens each hit that gets past them."""
    if arena.uses("shield"):
        absorbed = jnp.minimum(world.shield, damage)
        unhit = jnp.where(damage > 0, 0, world.unhit + TICK)
        shield = world.shield - absorbed + SHIELD_RATE * TICK * (unhit > SHIELD_DELAY)
        world = world._replace(shield=jnp.minimum(shield, stats.shield), unhit=unhit)
        hits = jnp.ceil(hits * (damage - absorbed) / jnp.maximum(damage, 1e-6) - 1e-4)
        damage -= absorbed
    if arena.uses("armour"):
        damage = jnp.maximum(damage - hits * stats.armour, hits * LEAST_DAMAGE)
    health = jnp.maximum(world.health - damage, 0)
    if arena.uses("regeneration"):
        health = jnp.minimum(health + (health > 0) * stats.regeneration * TICK, stats.health)
    return world._replace(health=health)


def _heal(arena: Arena, stats: Stats, world: World, engaged: Array) -> World:
    heals = stats.healing > 0
    wound = pick(stats.health - world.health, world.target)
    affordable = jnp.minimum(stats.healing * TICK, world.charge / ENERGY_PER_HEALTH)
    given = engaged * jnp.minimum(affordable, wound)
    healers = np.flatnonzero((arena.possible & (arena.table["healing"] > 0)).any(1))
    received = total(
        lambda target, amount: jnp.where(target == arena.slots, amount, 0),
        jnp.zeros_like(world.health),
        world.target[healers],
        given[healers],
    )
    energy = world.charge - given * ENERGY_PER_HEALTH + ENERGY_RATE * TICK
    return world._replace(
        health=jnp.minimum(world.health + received, stats.health),
        charge=jnp.where(heals, jnp.minimum(energy, FULL_ENERGY), world.charge),
    )
