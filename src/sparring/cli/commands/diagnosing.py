"""`doctor` and `check`."""

from rich.console import Group, RenderableType
from rich.text import Text

import sparring
from sparring.cli import display
from sparring.cli.options import passed
from sparring.core.shell import command_line

COLOURS = {"serious": "red", "warning": "yellow", "note": "cyan"}


def doctor(run: str, *, game: str | None = None, json: bool = False) -> None:
    """Say why a run failed, and what to try.

    Args:
        run: The run folder. It may be unfinished or damaged, and is left as it is.
        game: Where the run's own environment is now, as FILE.py:FUNCTION.
        json: Print the result as one JSON object.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.doctor(**options).to_dict(), _run_diagnosis)


def findings(result: display.Result) -> Group:
    parts: list[RenderableType] = []
    for finding in result["findings"]:
        heading = Text(f"\n{finding['severity']}: {finding['id']}", "bold")
        heading.stylize(COLOURS[finding["severity"]], 0, len(finding["severity"]) + 1)
        heading.append(f" ({finding['side']})" if finding["side"] else "")
        rows = {key: finding[key] for key in ("evidence", "cause", "remedy")}
        rows["try"] = "\n".join(command_line("--set", setting) for setting in finding["set"])
        parts += [heading, display.pairs({key: text for key, text in rows.items() if text})]
    return Group(*parts)


def _run_diagnosis(result: display.Result) -> Group:
    examined = f"{result['steps']:,} steps of training and {result['fresh_steps']:,} fresh ones"
    return _diagnosis(result, {"run": result["run"], "examined": examined})


def _diagnosis(result: display.Result, rows: dict[str, str]) -> Group:
    rows |= {"missing": "\n".join(result["missing"])} if result["missing"] else {}
    return Group(display.pairs(rows), findings(result) if result["findings"] else "\nNo findings.")
