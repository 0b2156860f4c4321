"""Seconds from the command to the first update, and the share of a run that is not training.

    python benchmarks/overheads.py [GAME ...]

That share is of the whole default run, and holds logging, evaluation, checkpoints, the final test,
the diagnosis and curves.png.
"""

import json
import sys
import tempfile
import time

from measure import measure

GAMES = ("battle/3m", "pursuit", "realm", "gym:CartPole-v1")


def clocked(words: list[str]) -> None:
    """Runs the command, and prints when its first round ended and how long the others took."""
    from sparring.cli import main
    from sparring.engine.trainer import Trainer

    plain, spans = Trainer.round, []

    def timed(*arguments):
        began = time.time()
        played = plain(*arguments)
        spans.append((began, time.time()))
        return played

    Trainer.round = timed
    main(words)
    training = sum(end - start for start, end in spans[1:])
    print(json.dumps({"first": spans[0][1], "training": training, "end": time.time()}))


def report(game: str) -> str:
    starts = []
    with tempfile.TemporaryDirectory() as scratch:
        for out in ("cold", "warm"):
            command = [sys.executable, __file__, "train", game, "--out", f"{scratch}/{out}"]
            began = time.time()
            run = measure(command, JAX_COMPILATION_CACHE_DIR=f"{scratch}/cache").result
            starts.append(run["first"] - began)
    whole, rest = run["end"] - began, run["end"] - run["first"] - run["training"]
    return f"| `{game}` | {starts[0]:.1f} | {starts[1]:.1f} | {whole:.1f} | {rest / whole:.0%} |"


if __name__ == "__main__":
    if sys.argv[1:2] == ["train"]:
        clocked(sys.argv[1:])
    else:
        print(
            "| Game | First update, cold | Warm | Whole run, warm | Not training |\n"
            + "|---" * 5
            + "|"
        )
        for game in sys.argv[1:] or GAMES:
            print(report(game), flush=True)
