"""`eval` and `tournament`."""

import sparring
from sparring.cli import display
from sparring.cli.options import Against, Json, PlaySettings, Sample, passed


def evaluate(
    player: str,
    *,
    game: str | None = None,
    side: str | None = None,
    against: Against = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: Sample = None,
    set: PlaySettings = None,
    out: str | None = None,
    json: Json = False,
) -> None:
    """Score a player on fresh episodes.

    Args:
        player: A run folder, RUN@STEP, a policy or router file, script:NAME or random.
        game: The game. Left out, the one that the player was trained on.
        side: The side that the player takes.
        episodes: How many episodes to play.
        seed: Picks the episodes. No run trains on any of them.
        out: A new CSV file, with a line for each episode.
    """
    options = passed(locals())
    with display.output(json) as show:
        show(sparring.evaluate(**options).to_dict(), display.evaluation)


def tournament(
    *players: str,
    game: str | None = None,
    snapshots: float | None = None,
    episodes: float | None = None,
    seed: int | None = None,
    sample: Sample = None,
    set: PlaySettings = None,
    out: str | None = None,
    json: Json = False,
) -> None:
    """Play every player against every other.

    Args:
        players: Each takes every side that it can play.
        game: The game. Left out, that of the first trained player.
        snapshots: Add this many earlier policies of each run.
        episodes: How many episodes each pairing plays.
        seed: Picks the episodes. No run trains on any of them.
        out: A new CSV file, with a line for each pairing.
    """
    options = passed(locals())
    with display.output(json) as show:
        standings = sparring.tournament(*options.pop("players"), **options)
        show(standings.to_dict(), display.standings)
