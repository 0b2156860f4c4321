"""`record` and `clone`."""

import time

import sparring
from sparring.cli import STARTED, display
from sparring.cli.options import Against, Json, PlaySettings, Sample, Settings, passed


def record(
    player: str,
    *,
    out: str,
    game: str | None = None,
    side: str | None = None,
    against: Against = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: Sample = None,
    set: PlaySettings = None,
    json: Json = False,
) -> None:
    """Write a player's episodes as a dataset.

    Args:
        player: A run folder, RUN@STEP, a policy or router file, script:NAME or random.
        out: A new folder for the dataset.
        game: The game. Left out, the one that the player was trained on.
        side: The side that the player takes.
        episodes: How many episodes to play.
        seed: Picks the episodes. No score is reported on any of them.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.record(**options).to_dict(), display.recording)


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
    json: Json = False,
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
    """
    options = passed(locals())
    with display.output(json) as show, display.progress() as watcher:
        run = sparring.clone(**options, watcher=watcher, spent=time.monotonic() - STARTED)
        show(run.to_dict(), display.run)
