"""`report`."""

from rich.table import Table

import sparring
from sparring.cli import display
from sparring.cli.options import Json, Settings, passed


def report(
    folder: str,
    *,
    target: Settings = None,
    scale: Settings = None,
    out: str | None = None,
    json: Json = False,
) -> None:
    """Write a page, figures and tables on a study, or on any folder of runs.

    Args:
        folder: Holds the runs, at any depth.
        target: Measure the steps and seconds to this score: SCORE, or GAME=SCORE for each game.
        scale: The scores that become 0 and 1 across games, as GAME=LOW,HIGH.
        out: The report's folder. Left out, FOLDER/report. An earlier report there is replaced.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.report(**options).to_dict(), _layout)


def _layout(result: display.Result) -> Table:
    rows = {"findings": "\n".join(result["findings"]), "cautions": "\n".join(result["cautions"])}
    return display.pairs({k: v for k, v in rows.items() if v} | {"report": result["report"]})
