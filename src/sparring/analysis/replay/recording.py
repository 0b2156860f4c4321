"""Plays the episodes that an evaluation would, and keeps them as reels."""

import contextlib
import dataclasses

import jax
import numpy as np

from sparring.analysis.replay.lineup import Entry, Seat
from sparring.analysis.replay.photos import Studio
from sparring.analysis.replay.reel import Conduct, Reel, Squad
from sparring.analysis.replay.slots import spread
from sparring.analysis.replay.witness import Log, Witness
from sparring.core.data import Reads
from sparring.core.errors import failing_as
from sparring.core.seeds import Purpose
from sparring.core.shapes import Drawable, Scenery, Shape, Step
from sparring.core.specs import GroupSpec, SideSpec
from sparring.maths.trees import take
from sparring.nets.acting import reads_of


def record(entry: Entry) -> tuple[list[Reel], str]:
    """A reel for each episode, and why they have no picture if they have none."""
    fixture, studio = entry.fixture, Studio(entry.fixture.venue.arena)
    venue, game = dataclasses.replace(fixture.venue, arena=studio.arena), studio.arena.game
    reads = reads_of(fixture.policies)
    if any(seat.critic is not None for seat in entry.seats.values()):
        reads = Reads(frozenset(fixture.policies), state=True)
    evaluator, settings = venue.evaluator(fixture.side, reads), venue.settings
    drawn = isinstance(game, Drawable)
    evaluator.collector = witness = Witness(evaluator.collector, game.spec, entry.seats, drawn)
    with contextlib.closing(witness):
        result = evaluator.play(fixture.policies, settings.episodes, Purpose.TESTING, settings.seed)
    played, reels = result.played, []
    facts, ends = played.fact_columns(result.spec), played.end_names(result.spec)
    for at, log in enumerate(witness.episodes(played.length)):
        seed, length = int(result.seeds[at]), int(played.length[at])
        scenery, moments = _drawing(game, log) if isinstance(game, Drawable) else (None, [])
        squads = [
            _squad(side, group, seat, log, venue.arena.weights[group.name], scenery)
            for side, seat in entry.seats.items()
            for group in side.groups
        ]
        photos = studio.rolls[seed].photos if seed in studio.rolls else {}
        reel = Reel(
            player=entry.seats[fixture.side].name,
            side=fixture.side.name,
            seed=seed,
            length=length,
            end=ends[at],
            score=float(played.score[at]),
            facts={
                name: float(own[at]) for name, own in facts.items() if own[at] is not np.ma.masked
            },
            squads=squads,
            scenery=scenery,
            moments=moments,
            photos={time: photo for time, photo in photos.items() if time <= length},
        )
        reels.append(reel)
    return reels, studio.fault or ("" if drawn or studio.rolls else "it has no `draw` method")


def _drawing(game: Drawable, log: Log) -> tuple[Scenery, list[list[Shape]]]:
    moments, last = [], None
    leaves, structure = jax.tree.flatten(Step(log.worlds, log.actions))
    with failing_as("The game could not draw itself"):
        for now in zip(*leaves, strict=True):
            step = jax.tree.unflatten(structure, now)
            moments.append(game.draw(step.world, last))
            last = step
        return game.scenery(take(log.worlds, 0)), moments


def _squad(
    side: SideSpec,
    group: GroupSpec,
    seat: Seat,
    log: Log,
    weights: np.ndarray,
    scenery: Scenery | None,
) -> Squad:
    view, thought = log.rows.views[group.name], log.thoughts[group.name]
    plain, options, taken, unit = spread(group.action, log.actions[group.name])
    legal = np.ones(taken.shape, bool) if view.mask is None or not options else view.mask
    acts = view.acts.copy()
    acts[-1] = False  # An episode that was given up on has no final row.
    legal = legal & acts[..., None]
    conduct = Conduct(
        alive=view.alive,
        acts=acts,
        legal=legal,
        taken=np.where(legal, taken, np.nan),
        scores=np.where(legal, thought.scores[..., : len(plain)] * unit, np.nan),
        is_q=np.asarray(thought.is_q),
        value=np.where(acts, thought.value, np.nan),
        team_value=np.where(acts.any(-1, keepdims=True), thought.team_value, np.nan),
        skill=np.asarray(thought.skill),
        terms=log.rows.terms[group.name] * weights,
    )
    named = [scenery.actions.get(agent, ()) if scenery else () for agent in group.agents]
    slots = [list(names) if len(names) == len(plain) else plain for names in named]
    return Squad(
        side.name, seat.name, group.agents, slots, options, side.terms, seat.skills, conduct
    )
