"""A symmetric compiled game with known answers."""

import equinox as eqx
import jax
import jax.numpy as jnp

from sparring.core.actions import Discrete
from sparring.core.data import Outcome, View
from sparring.core.spaces import Field
from sparring.core.specs import GameSpec, GroupSpec, SideSpec
from sparring.games.script import Script

SIDES = ("left", "right")


class Duel(eqx.Module):
    """Each side is dealt a card, and wins by naming it when the other does not.

    A side sees both cards, as the first two of three entities. The state has them as secrets.
    """

    @property
    def spec(self):
        field = Field((3, 3), path=("cards",), entities=True)
        sides = tuple(
            SideSpec(
                name,
                (GroupSpec(name, (name,), (field,), Discrete(3)),),
                ("win",),
                score=name,
                secrets=(at,),
            )
            for at, name in enumerate(SIDES)
        )
        return GameSpec(
            "duel",
            1,
            sides,
            (("win", 1.0),),
            ("shown",),
            facts=SIDES,
            state=Field((3,)),
            limit=1,
            symmetric=True,
        )

    def reset(self, key):
        return jax.random.randint(key, (3,), 0, 3)

    def step(self, cards, actions, key):
        right = jnp.stack([actions[name][0] == cards[at] for at, name in enumerate(SIDES)])
        wins = dict(zip(SIDES, right & ~right[::-1], strict=True))
        margin = 1.0 * wins["left"] - wins["right"]
        return cards, Outcome(
            {"left": {"win": margin}, "right": {"win": -margin}}, jnp.int32(1), wins
        )

    def observe(self, cards):
        here = jnp.ones(1, bool)
        views = {
            name: View(
                {"cards": jax.nn.one_hot(jnp.stack([cards[at], cards[1 - at], -1]), 3)[None]},
                None,
                here,
                here,
            )
            for at, name in enumerate(SIDES)
        }
        return views, cards.astype(jnp.float32)

    def scripts(self, group):
        return {"perfect": Script(self, _PERFECT[group])}


_PERFECT = {"left": lambda _, cards: cards[:1], "right": lambda _, cards: cards[1:2]}
