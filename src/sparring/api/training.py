"""`train` and `resume`."""

import contextlib
import os
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparring.adapters.sources import Factory, portable
from sparring.api import interrupts
from sparring.api.arguments import given, named, plain_file_errors
from sparring.api.evaluating import PlayerName, evaluate
from sparring.core.errors import SparringError
from sparring.engine.clock import Clock
from sparring.engine.evaluation import Evaluation
from sparring.runs import tables
from sparring.runs.config import RunSettings, resolve, stack
from sparring.runs.folder import Folder
from sparring.runs.recorder import Checkpoint, Watcher
from sparring.runs.session import Session


@dataclass(frozen=True)
class Run:
    """A finished run. It can be given wherever a player or a path is asked for."""

    path: Path
    recipe: str
    """The algorithm and its main settings, in words."""
    steps: int
    seconds: float
    test: Evaluation
    """The best policy, on seeds that played no part in training or picking it."""
    factory: Factory | None = field(default=None, repr=False)

    @property
    def score(self) -> float:
        return self.test.score

    def evaluate(self, **options: Any) -> Evaluation:
        """`sparring.evaluate` for this run."""
        return evaluate(self.path, **{"game": self.factory, **options})

    def to_dict(self) -> dict[str, Any]:
        own = {"run": str(self.path), "steps": self.steps, "seconds": round(self.seconds, 2)}
        return own | {"recipe": self.recipe} | self.test.to_dict()

    def __fspath__(self) -> str:
        return str(self.path)


@plain_file_errors()
def train(
    game: str | Factory | None = None,
    *,
    algo: str | None = None,
    preset: str | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    stop_at: float | None = None,
    side: str | None = None,
    against: PlayerName | None = None,
    seed: int | None = None,
    config: str | Path | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
    watcher: Watcher | None = None,
    spent: float = 0.0,
) -> Run:
    """Train an agent on a game, given by name or as a function that makes an environment.

    `set` takes settings such as `{"algo.gamma": 0.98}`. `watcher` is shown each line of metrics.
    `spent` is the seconds that start-up has already taken from the budget.
    """
    with contextlib.closing(Clock(spent)) as clock:
        budget = {"steps": steps, "minutes": minutes, "stop_at": stop_at}
        run = {"preset": preset, "side": side, "against": named(against), "seed": seed, **budget}
        from_file = tables.read(Path(config).expanduser()) if config else {}
        resolved = resolve(game, from_file, tables.nest(set), given(algo={"name": algo}, run=run))
        with Session(resolved, None) as session:
            stem = portable(resolved.arena.name).removeprefix("gym:").removeprefix("pettingzoo:")
            folder = Folder(out) if out else Folder.fresh(stem, resolved.algo)
            with folder.locked():
                folder.refuse_if_used()
                return _sit(session, folder, clock, watcher)


@plain_file_errors()
def resume(
    run: str | Path | Run,
    *,
    steps: float | None = None,
    minutes: float | None = None,
    game: str | Factory | None = None,
    watcher: Watcher | None = None,
    spent: float = 0.0,
) -> Run:
    """Go on with a run: to the end of its budget, to `steps` in all, or for `minutes` more.

    `game` is needed only if the run was given a Python function, or its file has moved.
    """
    folder = Folder(os.fspath(run))
    folder.read_config()
    with contextlib.closing(Clock(spent)) as clock, folder.locked():
        start = Checkpoint.latest(folder)
        earlier = start.position.seconds if start else 0.0
        clock.add(earlier)
        budget = given(run={"steps": steps, "minutes": minutes})
        if more := tables.build(RunSettings, budget["run"], "run").minutes:
            budget["run"]["minutes"] = earlier / 60 + more
        table = stack(folder.read_config(), budget)
        if budget["run"] and start and start.position.over:
            table["run"].pop("stop_at", None)  # Once reached, it would stop the run again at once.
        game = game or (run.factory if isinstance(run, Run) else None)
        config = resolve(game, table)
        spec, began = config.arena.game.spec, tables.section(table, "versions").get("game")
        if began not in (None, spec.version):
            raise SparringError(
                f"The run began on version {began} of {spec.name}, not {spec.version}."
            )
        with Session(config, start) as session:
            return _sit(session, folder, clock, watcher)


def _sit(session: Session, folder: Folder, clock: Clock, watcher: Watcher | None) -> Run:
    words = ["sparring", "resume", str(folder.path)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    with interrupts.deferred(f"Stopped and saved. To go on: {command}") as pulse:
        test = session.run(folder, clock, pulse, watcher)
    config, steps = session.config, session.position.steps
    return Run(folder.path, config.recipe, steps, clock.seconds(), test, config.arena.factory)
