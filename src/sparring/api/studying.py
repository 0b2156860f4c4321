"""`study` and `sweep`."""

import contextlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from annotated_types import Interval

import sparring
from sparring.api import interrupts
from sparring.api.arguments import plain_file_errors
from sparring.core.errors import SparringError
from sparring.runs import tables
from sparring.runs.folder import as_toml
from sparring.runs.recorder import Watcher
from sparring.studies import entries, grid, trials
from sparring.studies.crew import Crew, rehearse
from sparring.studies.entries import Entry, Home
from sparring.studies.plan import Cell, Plan
from sparring.studies.pools import open_pool
from sparring.studies.results import Study, Sweep
from sparring.studies.space import Space
from sparring.studies.worker import Job

log = logging.getLogger("sparring")
REPLAY, REPLAY_EPISODES = "replay.html", 3


@plain_file_errors()
def study(
    file: str | Path,
    *,
    out: str | Path | None = None,
    ray: str | None = None,
    workers: int | None = None,
    allow_edits: bool = False,
    watcher: Watcher | None = None,
) -> Study:
    """Train every game, algorithm, variant and seed of a TOML file, and report on them.

    Calling it again skips finished runs and goes on with the others. A run that fails raises
    nothing, and is listed in the result. `ray` is a cluster's address, or `local`.
    """
    plan = Plan(file := Path(file).expanduser(), grid.KEYS)
    home = Home(Path(out or Path("runs", file.stem)), "study")
    cells = grid.cells_of(plan)
    runs = _runs(cells, plan.seeds, home.path, allow_edits)
    waiting = {run.cell.path: run.cell for run in runs if run.score() is None}
    memory = rehearse(waiting.values())
    with _crew(home, plan, cells, memory, ray, workers, watcher) as crew:
        trained = _train(crew, runs)
    return _reported(home.path, runs, trained)


@plain_file_errors()
def sweep(
    file: str | Path,
    *,
    out: str | Path | None = None,
    ray: str | None = None,
    workers: int | None = None,
    allow_edits: bool = False,
    watcher: Watcher | None = None,
) -> Sweep:
    """Search for the best settings, write them as a config, and train them again on new seeds.

    The arguments are those of `study`, and calling it again goes on in the same way.
    """
    plan = Plan(file := Path(file).expanduser(), trials.KEYS)
    home = Home(Path(out or Path("runs", file.stem)), "sweep")
    space = Space(plan)
    search = trials.Trials(space, home.path / "trials", allow_edits)
    with _crew(home, plan, space.corners, rehearse(space.corners), ray, workers, watcher) as crew:
        search.run(crew)
        winner = search.winner()
        cell = space.cell(winner.values, "tuned")
        config = cell.configs[0].table()
        del config["versions"], config["run"]["workers"]
        entries.write(best := home.path / "best.toml", as_toml(config))
        again = home.path / f"winner-{winner.number:04d}"
        runs = _runs([cell], plan.seeds, again, allow_edits)
        trained = _train(crew, runs)
    return Sweep(home.path, best, search.all, winner, _reported(again, runs, trained))


def _runs(cells: list[Cell], seeds: list[int], folder: Path, allow_edits: bool) -> list[Entry]:
    """Seed by seed, so that half a study already compares everything."""
    for cell in cells:
        for path in sorted((folder / cell.path).glob("seed-*/")):
            entries.refuse_changes(cell, path, allow_edits)
    runs = [Entry(c, seed, folder / c.path / f"seed-{seed}") for seed in seeds for c in cells]
    present = {file.parent for file in folder.glob(f"*/*/seed-*/{entries.LABELS}")}
    if others := sorted(present - {run.path for run in runs}):
        log.warning(
            "The report also covers %s runs that the file no longer names, such as %s.",
            *(len(others), others[0]),
        )
    return runs


@contextlib.contextmanager
def _crew(
    home: Home,
    plan: Plan,
    cells: list[Cell],
    memory: int,
    ray: str | None,
    workers: int | None,
    watcher: Watcher | None,
) -> Iterator[Crew]:
    workers = tables.checked(Annotated[int, Interval(ge=1, le=1024)] | None, workers, "--workers")
    files = {file for cell in cells for file in cell.checksums}
    with (
        open_pool(ray, workers, memory, files) as pool,
        home.claimed(plan.table()),
        interrupts.deferred("Stopped. Repeat the command to go on.") as pulse,
    ):
        yield Crew(pool, f"{__name__}:{_go_on.__name__}", pulse, watcher)


def _train(crew: Crew, runs: list[Entry]) -> int:
    """Finish the runs, and film the first of each cell. Gives the number that were unfinished."""
    waiting = [run for run in runs if run.score() is None]
    crew.expect(len(runs), len(runs) - len(waiting))
    crew.each(crew.train, waiting)
    first = {run.cell.path: run for run in reversed(runs) if run.score() is not None}

    def film(run: Entry) -> None:
        job = Job(f"{__name__}:{_film.__name__}", run.path.absolute(), resumes=False)
        try:
            list(crew.pool.perform(job))
        except SparringError as error:
            log.warning("%s has no replay. %s", run.cell.label, error)

    crew.each(film, [run for run in first.values() if not (run.path / REPLAY).exists()])
    return len(waiting)


def _reported(folder: Path, runs: list[Entry], trained: int) -> Study:
    report = sparring.report(folder).path if any(r.score() is not None for r in runs) else None
    return Study.of(folder, runs, trained, report)


def _go_on(run: Path, watcher: Watcher) -> None:
    sparring.resume(run, watcher=watcher)


def _film(run: Path, _: Watcher) -> None:
    sparring.watch(run, out=run / REPLAY, episodes=REPLAY_EPISODES)
