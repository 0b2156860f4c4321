"""`export`."""

from rich.table import Table

import sparring
from sparring.cli import display
from sparring.cli.options import Json, passed


def export(
    player: str,
    *,
    out: str,
    game: str | None = None,
    side: str | None = None,
    json: Json = False,
) -> None:
    """Write a policy as an ONNX file, which runs without sparring.

    Args:
        player: A run folder, RUN@STEP, a policy or router file, or pretrained:NAME.
        out: A new .onnx file.
        game: The game whose agents it is to play. Left out, those that it was trained with.
        side: The side to export, where several learned.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.export(**options).to_dict(), _layout)


def _layout(result: display.Result) -> Table:
    rows = {"file": result["path"], "plays": f"the {result['side']} of {result['game']}"}
    for kind in ("input", "output"):
        for name, port in result[f"{kind}s"].items():
            rows[f"{kind} {name}"] = f"{port['dtype']}{port['shape']}  {port['meaning']}"
    rows["checked"] = f"against the original, on {result['checked_steps']} steps"
    return display.pairs(rows)
