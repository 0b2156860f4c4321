"""`evaluate`."""

import contextlib
import os
from pathlib import Path

from sparring.adapters.sources import Factory
from sparring.analysis.joint_values import joint_values
from sparring.api.arguments import given, named, plain_file_errors
from sparring.core.errors import SparringError
from sparring.core.seeds import Purpose
from sparring.engine.evaluation import Evaluation, Evaluator
from sparring.games.matrix.game import TEAM, Matrix
from sparring.nets.acting import reads_of
from sparring.nets.chooser import Chooser
from sparring.runs import tables
from sparring.runs.assembly import evaluation_shape
from sparring.runs.fixture import arrange
from sparring.runs.players import Trained, find_player

PlayerName = str | os.PathLike[str]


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
    file = Path(out).expanduser() if out else None
    if file and file.exists():
        raise SparringError(f"{file} exists. Remove it, or choose another --out.")
    asked = {"against": named(against), "episodes": episodes, "seed": seed, "sample": sample}
    wishes = tables.merge(tables.nest(set), given(eval=asked))
    found = find_player(os.fspath(player))
    fixture = arrange(found, game, side, wishes)
    arena, settings, policies = fixture.arena, fixture.settings, fixture.policies
    shape = evaluation_shape(arena.game, settings.episodes)
    evaluator = Evaluator(
        arena.game, fixture.side, arena.weights, reads_of(policies), shape, settings.max_steps
    )
    with contextlib.closing(evaluator.collector):
        result = evaluator.play(policies, settings.episodes, Purpose.TESTING, settings.seed)
    chooser = policies.get(TEAM)
    if (
        isinstance(arena.game, Matrix)
        and isinstance(found, Trained)
        and isinstance(chooser, Chooser)
    ):
        mixing = found.file.critic(arena.game.spec, fixture.side)
        result.details["joint_values"] = joint_values(arena.game, chooser, mixing)
    if file:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", newline="") as stream:
            result.write_csv(stream)
    return result
