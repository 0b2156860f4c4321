"""`list`."""

from rich.console import Group

import sparring
from sparring.cli import display
from sparring.cli.display import Result, figure, pairs
from sparring.cli.options import Json


def catalogue(*, json: Json = False) -> None:
    """List the games, their scripts, the algorithms and the pretrained policies."""
    with display.output(json) as show:
        show(sparring.list(), _layout)


def _layout(result: Result) -> Group:
    games = {family["names"][0].partition("/")[0]: _family(family) for family in result["games"]}
    policies = {f"pretrained:{entry['name']}": _policy(entry) for entry in result["pretrained"]}
    return Group(
        *("Games", pairs(games | result["outside"])),
        *("\nAlgorithms", pairs(result["algorithms"])),
        *("\nPretrained policies, with 95% intervals", pairs(policies)),
    )


def _family(family: Result) -> str:
    lines = [f"{family['summary']} Default: {family['algo']}."]
    lines += [" ".join(family["names"])] if len(family["names"]) > 1 else []
    for side, scripts in family["scripts"].items():
        lines += [f"{side}: " + ", ".join(f"script:{s}" for s in scripts)] if scripts else []
    return "\n".join(lines)


def _policy(entry: Result) -> str:
    low, high = map(figure, entry["interval"])
    score = f"score {figure(entry['score'])} ({low} to {high})"
    return "\n".join(
        [f"{score}, seed {entry['seed']}, {entry['steps']:,} steps", *entry["commands"]]
    )
