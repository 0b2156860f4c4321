"""What the commands show. Results go to standard output, and all else to standard error."""

import contextlib
import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table

Result = dict[str, Any]
Layout = Callable[[Result], RenderableType]
PLAIN_SECONDS = 5.0
"""The time between lines of progress where they cannot be redrawn."""


def console(stderr: bool) -> Console:
    # Without markup, brackets in a user's names and paths stay text.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def complain(message: str) -> None:
    console(stderr=True).print(message, soft_wrap=True)


@contextlib.contextmanager
def output(as_json: bool) -> Iterator[Callable[[Result, Layout], None]]:
    """Gives a function that takes the result, which is printed at the end.

    Until then, whatever an environment prints goes to standard error.
    """
    results: list[tuple[Result, Layout]] = []
    with contextlib.redirect_stdout(sys.stderr):
        yield lambda result, layout: results.append((result, layout))
    for result, layout in results:
        if as_json:
            print(json.dumps(result))
        else:
            console(stderr=False).print(layout(result))


def bars(screen: Console) -> Progress:
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=screen, transient=True, refresh_per_second=4)


@contextlib.contextmanager
def progress() -> Iterator[Callable[[Result], None]]:
    screen, latest, printed = console(stderr=True), {}, -PLAIN_SECONDS
    bar = bars(screen)
    task = bar.add_task("starting", total=1)

    def watch(line: Result) -> None:
        nonlocal printed
        latest.update(line)
        text = f"{line['steps']:,} steps  {line['seconds']:.0f} s"
        for label, key in (("return", "train/return"), ("score", "eval/score")):
            text += f"  {label} {figure(latest[key])}" if key in latest else ""
        bar.update(task, completed=line["share"], description=text)
        if not screen.is_terminal and line["seconds"] >= printed + PLAIN_SECONDS:
            printed = line["seconds"]
            screen.print(f"{line['share']:4.0%}  {text}")

    with bar if screen.is_terminal else contextlib.nullcontext():
        yield watch


def evaluation(result: Result) -> Group:
    rows = _scores(result)
    if switched := result.get("after_switching"):
        rows["after switching"] = f"score {_score(switched)}; {_ends(switched)}"
    return Group(pairs(rows), *map(_stage, result.get("joint_values", [])))


def run(result: Result) -> Table:
    trained = f"{result['steps']:,} steps in {result['seconds']:.1f} s"
    others = {
        side: f"score {_score(test)}, mean length {test['mean_length']:.1f}"
        for side, test in result.get("sides", {}).items()
    }
    own = {"run": result["run"], "recipe": result["recipe"], "trained": trained}
    if "held_out_accuracy" in result:
        own["held out"] = f"{result['held_out_accuracy']:.1%} of actions match the dataset"
    return pairs(own | _scores(result) | others)


def standings(result: Result) -> Group:
    """A row for each player of the first side, and a column for each of the second."""
    cells: dict[str, dict[str, str]] = {}
    for pairing in result["pairings"]:
        low, high = pairing["interval"]
        interval = "" if low is None else f"{figure(low)} to {figure(high)}\n"
        cell = f"{figure(pairing['score'])}\n{interval}{pairing['mean_length']:.1f} steps"
        cells.setdefault(pairing["player"], {})[pairing["against"] or "score"] = cell
    caption = f"The score of the {result['sides'][0]}, its 95% interval, and the mean length."
    table = Table(caption=caption, show_lines=True)
    for heading in (" \\ ".join(result["sides"]), *next(iter(cells.values()))):
        table.add_column(heading, overflow="fold")
    for player, row in cells.items():
        table.add_row(player, *row.values())
    rated = {
        name: f"{elo:+.0f} ± {margin:.0f}" for name, (elo, margin) in result["ratings"].items()
    }
    return Group(table, "\nElo ratings, with 95% margins", pairs(rated)) if rated else Group(table)


def recording(result: Result) -> Table:
    return pairs({"dataset": result["dataset"], "steps": f"{result['steps']:,}", **_scores(result)})


def _stage(stage: Result) -> Table:
    """A matrix game's payoffs, with the learned values beside them."""
    import numpy as np

    table = Table(
        f"payoffs at {stage['stage']}", "learned team value", "each agent's values", box=None
    )
    table.padding = (1, 2, 0, 1)
    texts = [
        np.array2string(np.array(stage[key]), precision=2, floatmode="fixed", suppress_small=True)
        for key in ("payoffs", "learned")
    ]
    table.add_row(*texts, "\n".join(" ".join(f"{q:6.2f}" for q in own) for own in stage["agents"]))
    return table


def figure(value: float) -> str:
    return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"


def _score(result: Result) -> str:
    low, high = result["interval"]
    interval = "" if low is None else f"  (95% interval {figure(low)} to {figure(high)})"
    return f"{figure(result['score'])}{interval}"


def _ends(result: Result) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in result["ends"].items())


def _scores(result: Result) -> dict[str, str]:
    rows = {
        "score": _score(result),
        "episodes": f"{result['episodes']:,}",
        "mean return": figure(result["mean_return"]),
        "mean length": f"{result['mean_length']:.1f}",
        "ends": _ends(result),
    }
    facts = result["facts"].items()
    return rows | {name: figure(value) for name, value in facts if name not in rows}


def pairs(rows: dict[str, str]) -> Table:
    table = Table(box=None, show_header=False)
    table.add_column(style="bold", no_wrap=True)
    table.add_column(overflow="fold")
    for row in rows.items():
        table.add_row(*row)
    return table
