"""`record` and `clone`."""

import contextlib
import os
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax

from sparring.adapters.sources import Factory
from sparring.api.arguments import (
    PlayerName,
    eval_wishes,
    given,
    named,
    new_file,
    plain_file_errors,
)
from sparring.api.training import Run, train
from sparring.core.data import Reads
from sparring.core.errors import SparringError
from sparring.core.rows import blank_row
from sparring.core.seeds import Purpose
from sparring.core.user_code import portable
from sparring.engine.evaluation import DEFAULT_CAP, Evaluation
from sparring.learners import CLONE
from sparring.nets.acting import reads_of
from sparring.runs import tables
from sparring.runs.arena import identify
from sparring.runs.config import adopted, pop_name, stack
from sparring.runs.datasets.sources import Dataset, Origin
from sparring.runs.datasets.writing import DatasetWriter
from sparring.runs.fixture import arrange, refuse_code
from sparring.runs.folder import read_settings
from sparring.runs.players import find_player
from sparring.runs.recorder import Watcher

HELD_OUT = "algo/held_out_accuracy"
WAVE_BYTES = 2**27
"""The most that the episodes of one file may take, which bounds memory in writing and reading."""


@dataclass(frozen=True)
class Recording:
    """A dataset. It can be given wherever a path is asked for."""

    path: Path
    played: Evaluation
    """How the player did in the recorded episodes."""

    def to_dict(self) -> dict[str, Any]:
        steps = int(self.played.played.length.sum())
        return {"dataset": str(self.path), "steps": steps, **self.played.to_dict()}

    def __fspath__(self) -> str:
        return str(self.path)


@plain_file_errors()
def record(
    player: PlayerName,
    *,
    out: str | Path,
    game: str | Factory | None = None,
    side: str | None = None,
    against: PlayerName | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: tables.Overrides = (),
) -> Recording:
    """Write a player's episodes to the new folder `out`. No score uses their seeds."""
    if (path := new_file(out)) is None:
        raise SparringError("Name the new folder for the dataset, with --out.")
    wishes = eval_wishes(set, against=named(against), episodes=episodes, seed=seed, sample=sample)
    found = find_player(player)
    fixture = arrange(found, game, side, wishes, judged=False)
    arena, settings, own = fixture.venue.arena, fixture.venue.settings, fixture.side
    spec = arena.game.spec
    reads = reads_of(fixture.policies) | Reads(frozenset(group.name for group in own.groups))
    size = sum(leaf.nbytes for leaf in jax.tree.leaves(blank_row(spec, reads)))
    most = WAVE_BYTES // (size * (settings.max_steps or spec.limit or DEFAULT_CAP))
    evaluator = fixture.venue.evaluator(own, reads, max(most, 1))
    origin = Origin(
        game=portable(arena.name),
        game_version=spec.version,
        options=arena.portable_options,
        side=own.name,
        player=Path(found.name).name,
    )
    with contextlib.closing(evaluator.collector):
        keep = DatasetWriter(path, own, origin).add
        played = evaluator.play(
            fixture.policies, settings.episodes, Purpose.TRAINING, settings.seed, keep=keep
        )
    return Recording(path, played)


@plain_file_errors()
def clone(
    dataset: str | os.PathLike[str],
    *,
    game: str | Factory | None = None,
    dagger: PlayerName | None = None,
    side: str | None = None,
    against: PlayerName | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    config: str | Path | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
    watcher: Watcher | None = None,
    spent: float = 0.0,
) -> Run:
    """Train an agent to do as a dataset does. With `dagger`, that player also labels its own play.

    The other arguments are those of `train`.
    """
    source = Dataset(os.fspath(dataset))
    origin, wishes = source.origin, tables.nest(set)
    from_file = read_settings(Path(config).expanduser()) if config else {}
    game = game or pop_name(tables.section(tables.merge(from_file, wishes), "game"))
    if game is None:
        if origin.game is None:
            raise SparringError(f"{source.path} does not say which game it is of. Give --game.")
        refuse_code(source.name, game := origin.game, origin.options)
    home: tables.Table = {}
    if portable(identify(game)[0]) == origin.game:
        home = given(game=origin.options, run={"side": origin.side})
    lessons = given(run={"dataset": source.name, "teacher": named(dagger)})
    accuracies: list[float] = []

    def watch(line: dict[str, Any]) -> None:
        accuracies.extend([line[HELD_OUT]] if HELD_OUT in line else [])
        if watcher:
            watcher(line)

    run = train(
        game,
        algo=CLONE,
        steps=steps,
        minutes=minutes,
        side=side,
        against=against,
        seed=seed,
        set=stack(*adopted(game, (home, from_file, wishes, lessons))),
        out=out,
        watcher=watch,
        spent=spent,
    )
    run.test.details["held_out_accuracy"] = statistics.fmean(accuracies[-5:])
    return run
