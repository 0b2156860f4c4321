"""`evaluate`."""

import contextlib
from pathlib import Path

from sparring.adapters.sources import Factory
from sparring.analysis.joint_values import joint_values
from sparring.api.arguments import (
    PlayerName,
    eval_wishes,
    named,
    new_file,
    plain_file_errors,
    write_new,
)
from sparring.core.seeds import Purpose
from sparring.engine.evaluation import Evaluation
from sparring.games.matrix.game import TEAM, Matrix
from sparring.nets.acting import reads_of
from sparring.nets.chooser import Chooser
from sparring.runs import tables
from sparring.runs.fixture import arrange
from sparring.runs.players import Routed, Trained, find_player


@plain_file_errors()
def evaluate(
    player: PlayerName,
    *,
    game: str | Factory | None = None,
    side: str | None = None,
    against: PlayerName | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
) -> Evaluation:
    """Score a player on seeds that no run trains on or picks its best policy with.

    Play is greedy unless `sample`. `out` names a new CSV file with a line for each episode.
    """
    file = new_file(out)
    wishes = eval_wishes(set, against=named(against), episodes=episodes, seed=seed, sample=sample)
    found = find_player(player)
    fixture = arrange(found, game, side, wishes)
    arena, settings, policies = fixture.venue.arena, fixture.venue.settings, fixture.policies
    evaluator = fixture.venue.evaluator(fixture.side, reads_of(policies))
    with contextlib.closing(evaluator.collector):
        result = evaluator.play(policies, settings.episodes, Purpose.TESTING, settings.seed)
    chooser = policies.get(TEAM)
    if (
        isinstance(arena.game, Matrix)
        and isinstance(found, Trained)
        and isinstance(chooser, Chooser)
    ):
        mixing = found.file().critic(arena.game.spec, fixture.side)
        result.details["joint_values"] = joint_values(arena.game, chooser, mixing)
    if isinstance(found, Routed) and (switched := result.among("switched")).episodes:
        result.details["after_switching"] = switched.to_dict()
    write_new(file, result.write_csv)
    return result
