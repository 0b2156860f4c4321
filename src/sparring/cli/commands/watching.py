"""`watch`."""

import itertools
import sys
import webbrowser
from pathlib import Path

from rich.console import Group
from rich.table import Table

import sparring
from sparring.cli import display
from sparring.cli.options import Against, Json, PlaySettings, Sample, passed


def watch(
    *players: str,
    game: str | None = None,
    side: str | None = None,
    against: Against = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: Sample = None,
    fog: str | None = None,
    set: PlaySettings = None,
    out: str | None = None,
    json: Json = False,
) -> None:
    """See a player's episodes, and why it acts as it does.

    Args:
        players: Runs, RUN@STEP, policy or router files, script:NAME or random, side by side.
        game: The game. Left out, the one that the players were trained on.
        side: The side that the players take.
        episodes: How many to show. Left out, 3 in a page and 1 otherwise.
        seed: Picks the episodes. They are the first that eval plays with this seed.
        fog: Show only what this side sees.
        out: A new .html, .gif, .mp4 or .png file. Left out, a new page opens in your browser.
    """
    options = passed(locals())
    options.setdefault("out", _fresh_page())
    with display.output(json) as show:
        replay = sparring.watch(*options.pop("players"), **options)
        show(replay.to_dict(), _layout)
    if out is None and replay.path and not json and sys.stdout.isatty():
        webbrowser.open(replay.path.resolve().as_uri())


def _fresh_page() -> Path:
    pages = (Path(f"replay-{number}.html") for number in itertools.count(1))
    return next(page for page in pages if not page.exists())


def _layout(result: display.Result) -> Group:
    table = Table("player", "seed", "steps", "end", "score", box=None)
    for one in result["episodes"]:
        length, score = f"{one['length']:,}", display.figure(one["score"])
        table.add_row(one["player"], str(one["seed"]), length, one["end"], score)
    return Group(table, "", *result["notes"], f"Wrote {result['file']}")
