"""Plays one copy of a compiled game, and describes each moment as a row."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Int

from sparring.core.data import Outcome, Reads, Row, Tree
from sparring.core.protocols import Game
from sparring.maths.keys import derive


class Episode(NamedTuple):
    """An episode in progress. Its seed and the players' actions decide all of it."""

    world: Tree
    seed: Int[Array, ""]
    time: Int[Array, ""]


def begin(game: Game, seed: Int[Array, ""]) -> Episode:
    return Episode(game.reset(derive(seed, 0)), seed, jnp.int32(0))


def advance(game: Game, episode: Episode, actions: dict[str, Array]) -> tuple[Episode, Outcome]:
    time = episode.time + 1
    world, outcome = game.step(episode.world, actions, derive(episode.seed, time))
    return Episode(world, episode.seed, time), outcome


def describe(game: Game, episode: Episode, outcome: Outcome | None, reads: Reads) -> Row:
    """The row at which `outcome` left an episode. On an episode's first row it is ignored."""
    spec = game.spec
    first = episode.time == 0

    def stacked(values: dict[str, Array], names: tuple[str, ...], *shape: int) -> Array:
        if not values:
            return jnp.zeros((*shape, len(names)))
        columns = [jnp.broadcast_to(values[name], shape).astype(jnp.float32) for name in names]
        return jnp.where(first, 0, jnp.stack(columns, -1))

    outcome = outcome or Outcome({group.name: {} for group in spec.groups}, 0, {})
    end = jnp.where(first, 0, outcome.end).astype(jnp.int32)
    interrupted = jnp.array([False, *(name in spec.cuts for name in spec.ends)])[end]
    views, state = game.observe(episode.world)
    return Row(
        views={
            name: view._replace(
                obs=view.obs if name in reads.groups else {},
                alive=view.alive & ((end == 0) | interrupted),
                acts=view.acts & (end == 0),
            )
            for name, view in views.items()
        },
        state=state if reads.state else None,
        terms={
            group.name: stacked(outcome.terms[group.name], side.terms, group.size)
            for side in spec.sides
            for group in side.groups
        },
        cut={name: view.alive & interrupted for name, view in views.items()},
        facts=stacked(outcome.facts, spec.facts),
        time=episode.time,
        end=end,
    )
