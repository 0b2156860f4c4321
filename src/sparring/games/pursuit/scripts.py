"""The scripted players. Each picks a wanted velocity and steers toward it."""

from typing import TYPE_CHECKING

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from sparring.games.pursuit.rules import DIRECTIONS, Bodies, World, length, picked, prey_of, unit

if TYPE_CHECKING:
    from sparring.games.pursuit.game import Pursuit

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_HEADINGS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], -1).astype(np.float32)


def flee(game: "Pursuit", world: World) -> Float[Array, "evader 2"]:
    """Take the heading that leads furthest from the walls and from where pursuers will be."""
    size = game.options.size
    x, y = (
        jnp.clip(world.evaders.position[:, axis, None] + 1.2 * _HEADINGS[:, axis], 0, size)
        for axis in range(2)
    )
    threats = (world.pursuers.position + 0.5 * world.pursuers.velocity)[:, :, None, None]
    gaps = jnp.sqrt((x - threats[:, 0]) ** 2 + (y - threats[:, 1]) ** 2)
    danger = jnp.sum(1 / (gaps + 0.1) ** 2, 0)
    walls = sum(1 / (gap + 0.5) ** 2 for gap in (x, y, size - x, size - y))
    heading = jnp.asarray(_HEADINGS)[jnp.argmin(danger + 0.25 * walls, -1)]
    return _steer(game, world.evaders, game.options.evader_top_speed * heading)


def bolt(game: "Pursuit", world: World) -> Float[Array, "evader 2"]:
    """Run straight for the nearest edge."""
    position = world.evaders.position
    edge = jnp.argmin(jnp.concatenate([game.options.size - position, position], -1), -1)
    heading = jnp.asarray(DIRECTIONS)[edge]
    return _steer(game, world.evaders, game.options.evader_top_speed * heading)


def chase(game: "Pursuit", world: World) -> Float[Array, "pursuer action"]:
    """Run straight at the nearest evader."""
    return _run_at(game, world, lead=0.0)


def intercept(game: "Pursuit", world: World) -> Float[Array, "pursuer action"]:
    """Run at a point ahead of the nearest evader, the further ahead the further away it is."""
    return _run_at(game, world, lead=0.7)


def _run_at(game: "Pursuit", world: World, lead: float) -> Float[Array, "pursuer action"]:
    pursuers, evaders = world.pursuers, world.evaders
    prey = prey_of(world, evaders.alive)
    position, velocity = picked(prey, evaders.position), picked(prey, evaders.velocity)
    ahead = lead * length(position - pursuers.position)[:, None] * velocity
    target = jnp.clip(position + ahead, 0, game.options.size)
    thrust = _steer(game, pursuers, game.options.pursuer_speed * unit(target - pursuers.position))
    words = game.options.message_size
    return jnp.pad(thrust, ((0, 0), (0, words))) if words else thrust


def _steer(game: "Pursuit", bodies: Bodies, wanted: Array) -> Array:
    full_thrust = game.options.acceleration * game.options.step_seconds
    return jnp.clip((wanted - bodies.velocity) / full_thrust, -1, 1)
