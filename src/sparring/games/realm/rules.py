"""The rules of Back to the Realm v1, for one hero."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from sparring.games.realm import moves
from sparring.games.realm.atlas import Atlas, cell_of
from sparring.games.realm.deal import IDS, Deal
from sparring.games.realm.moves import DIRECTIONS, HEADINGS, STRIDE
from sparring.games.realm.options import BUFF

FLASH_COOLDOWN = 606
BUFF_STEPS, BUFF_COOLDOWN, BUFF_SPEED = 50, 454, 1.4
NOWHERE = -1000
"""The trail's unused entries: far outside any view."""


class World(NamedTuple):
    layout: Int[Array, ""]
    start: Int[Array, ""]
    goal: Int[Array, ""]
    chests: Bool[Array, " site"]
    """Those still to be taken."""
    position: Float[Array, "2"]
    moved: Float[Array, "2"]
    """By the last step."""
    arrived: Bool[Array, ""]
    time: Int[Array, ""]
    flash_wait: Int[Array, ""]
    buff_wait: Int[Array, ""]
    boost: Int[Array, ""]
    """The steps for which the buff still works."""
    trail: Int[Array, "2 step"]
    """A ring of the cells stood on before this one. Unlike a grid, it is small on any map."""


class Rules(eqx.Module):
    atlas: Atlas
    deal: Deal
    radius: float = eqx.field(static=True)
    max_step: int = eqx.field(static=True)
    trail: int = eqx.field(static=True)
    flash: bool = eqx.field(static=True)
    strict_flash: bool = eqx.field(static=True)
    buff: bool = eqx.field(static=True)

    def reset(self, key: PRNGKeyArray) -> World:
        layout_key, deal_key = jax.random.split(key)
        layout = jax.random.randint(layout_key, (), 0, len(self.atlas.sites))
        start, goal, chests = self.deal.draw(deal_key)
        zero = jnp.int32(0)
        return World(
            layout,
            start,
            goal,
            chests,
            position=self.atlas.sites[layout, start],
            moved=jnp.zeros(2),
            arrived=jnp.bool(False),
            time=zero,
            flash_wait=zero,
            buff_wait=zero,
            boost=zero,
            trail=jnp.full((2, self.trail), NOWHERE, jnp.int16),
        )

    def step(self, world: World, action: Int[Array, ""]) -> World:
        heading = jnp.asarray(HEADINGS)[action % DIRECTIONS]
        flashes = (action >= DIRECTIONS) & self.can_flash(world)
        frames = jnp.where(flashes, self.landing(world, heading), self.walk(world, heading))
        touched = self.touches(world, frames[:, None], IDS).any(0)
        boosted = touched[BUFF] & self.has_buff(world)
        slot = jnp.arange(self.trail) == world.time % self.trail
        return world._replace(
            chests=world.chests & ~touched,
            position=frames[-1],
            moved=frames[-1] - world.position,
            arrived=touched[world.goal],
            time=world.time + 1,
            flash_wait=_count_down(world.flash_wait, flashes, FLASH_COOLDOWN),
            buff_wait=_count_down(world.buff_wait, boosted, BUFF_COOLDOWN),
            boost=_count_down(world.boost, boosted, BUFF_STEPS),
            trail=jnp.where(slot, cell_of(world.position)[:, None].astype(jnp.int16), world.trail),
        )

    def walk(self, world: World, heading: Float[Array, "*at 2"]) -> Float[Array, "*at frame 2"]:
        speed = STRIDE * jnp.where(world.boost > 0, BUFF_SPEED, 1)
        return moves.walk(self.atlas, world.layout, world.position, speed * heading)

    def landing(self, world: World, heading: Float[Array, "*at 2"]) -> Float[Array, "*at 2"]:
        return moves.flash(self.atlas, world.layout, world.position, heading, self.strict_flash)

    def touches(
        self, world: World, position: Float[Array, "*at 2"], site: Int[Array, "*at"]
    ) -> Bool[Array, "*at"]:
        return self.atlas.line(world.layout, position, site) <= self.radius

    def can_flash(self, world: World) -> Bool[Array, ""]:
        return (world.flash_wait == 0) & self.flash

    def has_buff(self, world: World) -> Bool[Array, ""]:
        """Whether the buff lies on its site."""
        return (world.buff_wait == 0) & self.buff

    def mask(self, world: World) -> Bool[Array, " action"]:
        return (jnp.arange(2 * DIRECTIONS) < DIRECTIONS) | self.can_flash(world)

    def taken(self, world: World) -> Int[Array, ""]:
        return self.deal.count - world.chests.sum()

    def steps_left(self, world: World) -> Int[Array, ""]:
        return self.max_step - world.time

    def score(self, world: World) -> Float[Array, ""]:
        """What finishing now is worth."""
        return (750 + self.steps_left(world) + 500 * self.taken(world)) / 5

    def direct_steps(self, world: World) -> Float[Array, ""]:
        """The steps of the shortest walk from the start to the edge of the goal."""
        length = self.atlas.between[world.layout, world.start, world.goal] - self.radius
        return jnp.maximum(jnp.ceil(length / STRIDE), 1)


def _count_down(timer: Array, restart: Array, steps: int) -> Array:
    return jnp.where(restart, steps, jnp.maximum(timer - 1, 0))
