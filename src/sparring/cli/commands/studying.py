"""`study` and `sweep`."""

import contextlib
from collections.abc import Callable, Iterator

from rich.console import Group
from rich.progress import TaskID
from rich.table import Table

import sparring
from sparring.cli import display
from sparring.cli.display import Result, figure
from sparring.cli.options import Json, passed


def study(
    file: str,
    *,
    out: str | None = None,
    ray: str | None = None,
    workers: int | None = None,
    allow_edits: bool = False,
    json: Json = False,
) -> None:
    """Train every game, algorithm, variant and seed of a file, and report on them.

    Repeat the command to go on after a break, or to add seeds. It exits 1 if a run failed.

    Args:
        file: A TOML file with games, algos, seeds, steps and any variants.
        out: The study's folder. Left out, runs/ and the file's name.
        ray: Run on a Ray cluster at HOST:PORT, or on a private instance with local.
        workers: How many runs go at once. Left out, what the cores and the memory allow.
        allow_edits: Go on although the game's files have changed since earlier runs.
    """
    options = passed(locals())
    with display.output(json) as show, _progress() as watcher:
        result = sparring.study(**options, watcher=watcher)
        show(result.to_dict(), _study)
    if result.failed:
        raise SystemExit(1)


def sweep(
    file: str,
    *,
    out: str | None = None,
    ray: str | None = None,
    workers: int | None = None,
    allow_edits: bool = False,
    json: Json = False,
) -> None:
    """Search for the best settings, and train the winner again on new seeds.

    Repeat the command to go on after a break, or to add trials.

    Args:
        file: A TOML file with one game, one algorithm, trials and a search table.
        out: The sweep's folder. Left out, runs/ and the file's name.
        ray: Run on a Ray cluster at HOST:PORT, or on a private instance with local.
        workers: How many runs go at once. Left out, what the cores and the memory allow.
        allow_edits: Go on although the game's files have changed since earlier runs.
    """
    options = passed(locals())
    with display.output(json) as show, _progress() as watcher:
        result = sparring.sweep(**options, watcher=watcher)
        show(result.to_dict(), _sweep)
    if result.rerun.failed:
        raise SystemExit(1)


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[Result], None]]:
    """A bar for the whole and one for each run under way, below a line for each that has ended."""
    screen = display.console(stderr=True)
    bars = display.bars(screen)
    whole, running = bars.add_task("checking", total=1), dict[str, TaskID]()

    def watch(news: Result) -> None:
        run, count = news["run"], f"{news['ended']} of {news['total']}"
        bars.update(whole, completed=news["ended"] / news["total"], description=f"{count} runs")
        if run not in running:
            running[run] = bars.add_task(run, total=1)
        if news["state"] == "running":
            score = f"  score {figure(news['eval/score'])}" if "eval/score" in news else ""
            text = run + score if score else None
            bars.update(running[run], completed=news["share"], description=text)
            return
        bars.remove_task(running.pop(run))
        end = f"score {figure(news['score'])}" if "score" in news else news["state"]
        reason = f". {news['message']}" if "message" in news else ""
        screen.print(f"{count}  {run}: {end}{reason}", soft_wrap=True)

    with bars if screen.is_terminal else contextlib.nullcontext():
        yield watch


def _study(result: Result) -> Group:
    table = Table(box=None)
    for heading in ("game", "algorithm", "variant", "seeds", "score", "95% interval"):
        table.add_column(heading, overflow="fold")
    for cell in result["scores"]:
        low, high = cell["interval"]
        interval = "" if low is None else f"{figure(low)} to {figure(high)}"
        labels = cell["game"], cell["algo"], cell["variant"]
        table.add_row(*labels, str(cell["seeds"]), figure(cell["score"]), interval)
    counts = f"{result['skipped']} were finished already and {len(result['failed'])} failed"
    rows = {"study": result["study"], "runs": f"{result['runs']}, of which {counts}"}
    if result["failed"]:
        rows["failed"] = "\n".join(f"{run['run']}: {run['message']}" for run in result["failed"])
    if result["report"]:
        rows["report"] = result["report"]
    return Group(table, "", display.pairs(rows))


def _sweep(result: Result) -> Group:
    rows = {
        "trials": ", ".join(f"{count} {state}" for state, count in result["trials"].items()),
        "winner": f"trial {result['winner']}, which scored {figure(result['trial_score'])}",
        **{
            key: figure(value) if isinstance(value, float) else str(value)
            for key, value in result["settings"].items()
        },
        "config": result["config"],
    }
    return Group(display.pairs(rows), "\nThe winner on new seeds", _study(result["rerun"]))
