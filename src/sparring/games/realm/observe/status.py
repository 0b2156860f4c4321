"""What the compact and the view-only observations share."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from sparring.core.spaces import Field
from sparring.games.realm.deal import IDS
from sparring.games.realm.rules import BUFF_STEPS, FLASH_COOLDOWN, Rules, World


def named(**shapes: tuple[int, ...]) -> tuple[Field, ...]:
    return tuple(Field(shape, path=(name,)) for name, shape in shapes.items())


FIELDS = named(hero=(3,), time_left=(1,), chests_left=(1,))


def observe(rules: Rules, world: World) -> dict[str, Array]:
    hero = [rules.can_flash(world), world.flash_wait / FLASH_COOLDOWN, world.boost / BUFF_STEPS]
    return {
        "hero": jnp.stack(hero),
        "time_left": rules.steps_left(world) / rules.max_step,
        "chests_left": world.chests.sum(),
    }


def nearest(
    lengths: Float[Array, " site"], among: Bool[Array, " site"], count: int
) -> tuple[Int[Array, " count"], Bool[Array, " count"]]:
    """The nearest sites in order, and which of those places are filled."""
    sites, filled = [], []
    for _ in range(count):
        sites.append(jnp.argmin(jnp.where(among, lengths, jnp.inf)))
        filled.append(among.any())
        among &= sites[-1] != IDS
    return jnp.stack(sites), jnp.stack(filled)


def squashed(length: Array, half: float) -> Array:
    """A length on any map as a number from 0 to 1."""
    return length / (length + half)
