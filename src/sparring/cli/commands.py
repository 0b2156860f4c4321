"""The commands. Their docstrings are the help text."""

import time
from typing import Annotated, Any

from cyclopts import App, Parameter

import sparring
from sparring.cli import STARTED, display

app = App(
    name="sparring",
    help="Train game-playing agents, alone or in teams.",
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
)

Settings = Annotated[list[str] | None, Parameter(json_list=False)]


@app.command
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
    json: bool = False,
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
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show, display.progress() as watcher:
        run = sparring.train(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(run.to_dict(), display.run)


@app.command
def resume(
    run: str,
    *,
    steps: float | None = None,
    minutes: float | None = None,
    game: str | None = None,
    json: bool = False,
) -> None:
    """Go on with a run from its latest checkpoint.

    Args:
        run: The run folder.
        steps: A new total of steps for the run.
        minutes: Train for this many more minutes.
        game: Where the run's own environment is now, as FILE.py:FUNCTION.
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show, display.progress() as watcher:
        resumed = sparring.resume(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(resumed.to_dict(), display.run)


@app.command(name="eval")
def evaluate(
    player: str,
    *,
    game: str | None = None,
    side: str | None = None,
    against: str | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: Settings = None,
    out: str | None = None,
    json: bool = False,
) -> None:
    """Score a player on fresh episodes.

    Args:
        player: A run folder, RUN@STEP, a policy or router file, script:NAME or random.
        game: The game. Left out, the one that the player was trained on.
        side: The side that the player takes.
        against: The player of the other side.
        episodes: How many episodes to play.
        seed: Picks the episodes. No run trains on any of them.
        sample: Sample actions rather than take the likeliest.
        set: One game, reward or eval setting, as KEY=VALUE. Repeat it for more.
        out: A new CSV file, with a line for each episode.
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show:
        show(sparring.evaluate(**options).to_dict(), display.evaluation)


@app.command
def record(
    player: str,
    *,
    out: str,
    game: str | None = None,
    side: str | None = None,
    against: str | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: Settings = None,
    json: bool = False,
) -> None:
    """Write a player's episodes as a dataset.

    Args:
        player: A run folder, RUN@STEP, a policy or router file, script:NAME or random.
        out: A new folder for the dataset.
        game: The game. Left out, the one that the player was trained on.
        side: The side that the player takes.
        against: The player of the other side.
        episodes: How many episodes to play.
        seed: Picks the episodes. No score is reported on any of them.
        sample: Sample actions rather than take the likeliest.
        set: One game, reward or eval setting, as KEY=VALUE. Repeat it for more.
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show:
        show(sparring.record(**options).to_dict(), display.recording)


@app.command
def clone(
    dataset: str,
    *,
    game: str | None = None,
    dagger: str | None = None,
    side: str | None = None,
    against: str | None = None,
    steps: float | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    config: str | None = None,
    set: Settings = None,
    out: str | None = None,
    json: bool = False,
) -> None:
    """Train an agent to do as a dataset does.

    Args:
        dataset: What `record` wrote, your own .npz files, saved wargames, or minari:ID.
        game: The game. Left out, the one that the dataset names.
        dagger: A player who labels the agent's own play as it learns.
        side: The side that the dataset shows.
        against: The player of the other side, in DAgger and in evaluation.
        steps: The budget, in steps read or played.
        minutes: The budget, in wall-clock minutes.
        seed: Decides all chance in the run.
        config: A TOML file of settings.
        set: One setting, as KEY=VALUE. Repeat it for more.
        out: The run folder. Left out, a new one under runs/.
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show, display.progress() as watcher:
        run = sparring.clone(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(run.to_dict(), display.run)


@app.command
def tournament(
    *players: str,
    game: str | None = None,
    snapshots: float | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: bool | None = None,
    set: Settings = None,
    out: str | None = None,
    json: bool = False,
) -> None:
    """Play every player against every other.

    Args:
        players: Each takes every side that it can play.
        game: The game. Left out, that of the first trained player.
        snapshots: Add this many earlier policies of each run.
        episodes: How many episodes each pairing plays.
        seed: Picks the episodes. No run trains on any of them.
        sample: Sample actions rather than take the likeliest.
        set: One game, reward or eval setting, as KEY=VALUE. Repeat it for more.
        out: A new CSV file, with a line for each pairing.
        json: Print the result as one JSON object.
    """
    options = _options(locals())
    with display.output(json) as show:
        standings = sparring.tournament(*options.pop("players"), **options)
        show(standings.to_dict(), display.standings)


@app.command(name="list")
def catalogue(*, json: bool = False) -> None:
    """List the games, their scripts, and the algorithms.

    Args:
        json: Print the result as one JSON object.
    """
    with display.output(json) as show:
        show(sparring.list(), display.catalogue)


def _options(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that a command was given, for the function of the same name."""
    return {
        name: value for name, value in arguments.items() if name != "json" and value is not None
    }
