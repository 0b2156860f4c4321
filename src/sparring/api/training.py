"""`train` and `resume`."""

import contextlib
import dataclasses
import functools
import importlib
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparring.adapters.sources import Factory
from sparring.analysis.doctor import symptoms
from sparring.analysis.doctor.case import read_cases
from sparring.analysis.doctor.finding import SERIOUS, Finding, ranked
from sparring.analysis.history import History
from sparring.api import interrupts
from sparring.api.arguments import PlayerName, given, named, plain_file_errors
from sparring.api.evaluating import evaluate
from sparring.core.errors import SparringError
from sparring.core.shell import command_line
from sparring.core.user_code import portable
from sparring.engine.evaluation import Evaluation
from sparring.engine.stopwatch import Stopwatch
from sparring.runs import stages, tables
from sparring.runs.config import RunSettings, pop_name, resolve, stack
from sparring.runs.folder import Folder, read_settings
from sparring.runs.policy_file import PolicyFile
from sparring.runs.recorder import Checkpoint, Watcher
from sparring.runs.session import Session

CURVES = "sparring.analysis.curves"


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
    partners: dict[str, Evaluation]
    """The same test of each other side that learned."""
    findings: list[Finding]
    """The serious faults that its metrics show. `sparring.doctor` looks further."""
    factory: Factory | None = field(default=None, repr=False)

    @property
    def score(self) -> float:
        return self.test.score

    def evaluate(self, **options: Any) -> Evaluation:
        """`sparring.evaluate` for this run."""
        return evaluate(self.path, **{"game": self.factory, **options})

    def to_dict(self) -> dict[str, Any]:
        own = {"run": str(self.path), "steps": self.steps, "seconds": round(self.seconds, 2)}
        sides = {side: test.to_dict() for side, test in self.partners.items()}
        return (
            own
            | {"recipe": self.recipe, **self.test.to_dict()}
            | ({"sides": sides} if sides else {})
            | {"findings": [finding.to_dict() for finding in self.findings]}
        )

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
    from_: PlayerName | None = None,
    seed: int | None = None,
    config: str | Path | None = None,
    set: tables.Overrides = (),
    out: str | Path | None = None,
    watcher: Watcher | None = None,
    spent: float = 0.0,
) -> Run:
    """Train an agent on a game, given by name or as a function that makes an environment.

    `from_` is a trained player to start from, and `against="learner"` trains every side.
    `set` takes settings such as `{"algo.gamma": 0.98}`. `watcher` is shown each line of metrics.
    `spent` is the seconds that start-up has already taken from the budget.
    """
    with contextlib.closing(Stopwatch(spent)) as clock:
        budget = {"steps": steps, "minutes": minutes, "stop_at": stop_at}
        players = {"side": side, "against": named(against), "start_from": named(from_)}
        asked = given(
            algo={"name": algo}, run={"preset": preset, "seed": seed, **players, **budget}
        )
        from_file = read_settings(Path(config).expanduser()) if config else {}
        configs = stages.plan(game, from_file, tables.nest(set), asked)
        with Session(configs[0], None) as session:
            last = configs[-1]
            stem = portable(last.arena.name).removeprefix("gym:").removeprefix("pettingzoo:")
            folder = Folder(out) if out else Folder.fresh(stem, last.algo)
            with folder.locked():
                folder.refuse_if_used()
                if len(configs) == 1:
                    return _sit(session, folder, folder, clock, watcher)
                stages.lay_out(folder, configs)
                _sit(session, folder.stage(1), folder, clock, watcher)
        del session  # Its replay would stay in memory through the later stages.
        run = resume(folder.path, game=last.arena.factory, watcher=watcher)
        return dataclasses.replace(run, seconds=clock.seconds())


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
    game = game or (run.factory if isinstance(run, Run) else None)
    asked = given(run={"steps": steps, "minutes": minutes})
    with folder.locked():
        parent = None
        for stage in folder.stages():
            if not _finished(stage):
                same = _game_of(stage) == _game_of(folder)
                _go_on(stage, folder, parent, game if same else None, {"run": {}}, watcher, spent)
                spent = 0.0
            parent = stage
        return _go_on(folder, folder, parent, game, asked, watcher, spent)


def _game_of(folder: Folder) -> Any:
    return pop_name(tables.section(folder.read_config(), "game"))


def _finished(stage: Folder) -> bool:
    """Only the end of a run gives its best policy a score."""
    return (
        stage.best.exists() and PolicyFile(stage.best, code=stage.code()).header.score is not None
    )


def _go_on(
    folder: Folder,
    root: Folder,
    parent: Folder | None,
    game: str | Factory | None,
    budget: tables.Table,
    watcher: Watcher | None,
    spent: float,
) -> Run:
    """Resume the run `root` itself, or one of its stages. `parent` is the stage before."""
    with contextlib.closing(Stopwatch(spent)) as clock:
        start = Checkpoint.latest(folder)
        earlier = start.position.seconds if start else 0.0
        clock.add(earlier)
        if more := tables.build(RunSettings, budget["run"], "run").minutes:
            budget["run"]["minutes"] = earlier / 60 + more
        table = stack(folder.read_config(), budget)
        if budget["run"] and start and start.position.over:
            table["run"].pop("stop_at", None)  # Once reached, it would stop the run again at once.
        if parent is not None:
            table["run"]["start_from"] = str(parent.path.resolve())  # The run may have moved.
        config = resolve(game, table)
        spec, began = config.arena.game.spec, tables.section(table, "versions").get("game")
        if began not in (None, spec.version):
            raise SparringError(
                f"The run began on version {began} of {spec.name}, not {spec.version}."
            )
        with Session(config, start) as session:
            return _sit(session, folder, root, clock, watcher)


def _sit(
    session: Session, folder: Folder, root: Folder, clock: Stopwatch, watcher: Watcher | None
) -> Run:
    stopped = f"Stopped and saved. To go on: {command_line('sparring', 'resume', str(root.path))}"
    with ThreadPoolExecutor(1) as pool, interrupts.deferred(stopped) as pulse:
        # Matplotlib takes half a second to load, so it loads once training is under way.
        prepare = functools.cache(lambda: pool.submit(importlib.import_module, CURVES))

        def watch(line: dict[str, Any]) -> None:
            prepare()
            if watcher:
                watcher(line)

        tests = session.run(folder, clock, pulse, watch)
    draw_curves(folder)
    findings = ranked(symptoms.examine(read_cases(folder)[0]))
    serious = [finding for finding in findings if finding.severity == SERIOUS]
    config, steps = session.config, session.position.steps
    others = (f"{role.side.name}: {role.recipe}" for role in config.partners)
    recipe, test = "; ".join([config.recipe, *others]), tests.pop(config.side.name)
    factory = config.arena.factory
    return Run(folder.path, recipe, steps, clock.seconds(), test, tests, serious, factory)


def draw_curves(folder: Folder) -> None:
    from sparring.analysis import curves

    partners = [home.path.name for home in folder.partners()]
    curves.draw(History.read(folder), partners, folder.curves)
