"""`doctor` and `check`."""

from rich.console import Group, RenderableType
from rich.text import Text

import sparring
from sparring.cli import display
from sparring.cli.options import Json, Settings, passed
from sparring.core.shell import command_line

COLOURS = {"serious": "red", "warning": "yellow", "note": "cyan"}


def doctor(run: str, *, game: str | None = None, json: Json = False) -> None:
    """Say why a run failed, and what to try.

    Args:
        run: The run folder. It may be unfinished or damaged, and is left as it is.
        game: Where the run's own environment is now, as FILE.py:FUNCTION.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.doctor(**options).to_dict(), _run_diagnosis)


def check(game: str, *, set: Settings = None, trace: bool = False, json: Json = False) -> None:
    """Play a game at random, and report what would spoil training.

    Args:
        game: A built-in game, gym:ID, FILE.py:FUNCTION, or another kind that `list` shows.
        set: One game or reward setting, as KEY=VALUE. Repeat it for more.
        trace: Show each step of the first episode: observations, actions and reward terms.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.check(**options).to_dict(), _game_diagnosis)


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


def _game_diagnosis(result: display.Result) -> Group:
    rows = {"game": result["game"]}
    if sides := result.get("sides"):
        rows["sides"] = ", ".join(f"{side} ({len(agents)})" for side, agents in sides.items())
    if "steps" in result:
        rows["played"] = f"{result['steps']:,} random steps, {result['episodes']:,} whole episodes"
        rows["ends"] = ", ".join(f"{end} {n:,}" for end, n in result["ends"].items()) or "none"
        rows["speed"] = f"{result['steps_per_second']:,.0f} steps a second"
    return Group(*map(_step, result.get("trace", [])), _diagnosis(result, rows))


def _step(step: display.Result) -> Text:
    text = Text(f"step {step['step']}\n", "bold")
    for agent, part in step["agents"].items():
        lines = [f"  {agent}"]
        lines += [f"    {name}: {seen}" for name, seen in part.get("observation", {}).items()]
        lines += [f"    action: {part['action']}"] if "action" in part else []
        terms = ", ".join(f"{term} {paid:g}" for term, paid in part["reward"].items() if paid)
        text.append("\n".join([*lines, f"    reward: {terms or 0}\n"]), "not bold")
    return text.append(f"end: {step['end']}\n" if step["end"] else "")


def _diagnosis(result: display.Result, rows: dict[str, str]) -> Group:
    rows |= {"missing": "\n".join(result["missing"])} if result["missing"] else {}
    return Group(display.pairs(rows), findings(result) if result["findings"] else "\nNo findings.")
