"""`train` and `resume`."""

import time
from typing import Annotated

from cyclopts import Parameter
from rich.console import Group

import sparring
from sparring.cli import STARTED, display
from sparring.cli.commands.diagnosing import findings
from sparring.cli.options import Json, Settings, passed
from sparring.core.shell import command_line


def train(
    game: str | None = None,
    *,
    algo: str | None = None,
    preset: str | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    stop_at: float | None = None,
    side: str | None = None,
    against: str | None = None,
    from_: Annotated[str | None, Parameter(name="--from")] = None,
    seed: int | None = None,
    config: str | None = None,
    set: Settings = None,
    out: str | None = None,
    json: Json = False,
) -> None:
    """Train an agent.

    Args:
        game: A built-in game, gym:ID, FILE.py:FUNCTION, or another kind that `list` shows.
        algo: The algorithm. Left out, the one that suits the game.
        preset: fast (the default) learns soonest; paper is the published recipe.
        steps: The budget, in environment steps.
        minutes: The budget, in wall-clock minutes.
        stop_at: Stop once evaluation reaches this score.
        side: The side that learns.
        against: The player of the other side, learner to train that too, or self for
            self-play. Left out, the game's standard script.
        from_: A run, RUN@STEP or a policy file to start from. It is left as it is.
        seed: Decides all chance in the run.
        config: A TOML file of settings.
        set: One setting, as KEY=VALUE. Repeat it for more.
        out: The run folder. Left out, a new one under runs/.
    """
    options = passed(locals())
    with display.output(json) as show, display.progress() as watcher:
        run = sparring.train(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(run.to_dict(), _run)


def resume(
    run: str,
    *,
    steps: float | None = None,
    minutes: float | None = None,
    game: str | None = None,
    json: Json = False,
) -> None:
    """Go on with a run from its latest checkpoint.

    Args:
        run: The run folder.
        steps: A new total of steps for the run.
        minutes: Train for this many more minutes.
        game: Where the run's own environment is now, as FILE.py:FUNCTION.
    """
    options = passed(locals())
    with display.output(json) as show, display.progress() as watcher:
        resumed = sparring.resume(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(resumed.to_dict(), _run)


def _run(result: display.Result) -> Group:
    if not result["findings"]:
        return Group(display.run(result))
    more = f"\nTo look further: {command_line('sparring', 'doctor', result['run'])}"
    return Group(display.run(result), findings(result), more)
