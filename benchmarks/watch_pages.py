"""The time and the size of the two largest replays, from a cold start with nothing compiled.

python benchmarks/watch_pages.py [REALM_PLAYER BATTLE_PLAYER]

Left out, the players are barely trained networks. Those use all of realm's 2,000 steps, and fill
the page with as many numbers as good ones do.
"""

import resource
import sys
import tempfile
from pathlib import Path

from measure import Measured, measure

GAMES = ("realm", "battle/27m_vs_30m")


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sparring(*arguments: object, **environment: str) -> Measured:
    return measure(
        [sys.executable, "-m", "sparring", *map(str, arguments), "--json"], **environment
    )


if __name__ == "__main__":
    for game, player in zip(GAMES, sys.argv[1:] or [None] * 2, strict=True):
        with tempfile.TemporaryDirectory() as scratch:
            if player is None:
                brief = ["--steps", 1, "--set", "eval.episodes=1", "--out", Path(scratch, "run")]
                player = sparring("train", game, *brief).result["run"]
            page, before = Path(scratch, "page.html"), processor_seconds()
            cache = str(Path(scratch, "cache"))
            done = sparring("watch", player, "--out", page, JAX_COMPILATION_CACHE_DIR=cache)
            lengths = [episode["length"] for episode in done.result["episodes"]]
            print(
                f"{game}: episodes of {lengths} steps, {page.stat().st_size / 1e6:.2f} MB, "
                f"{done.seconds:.1f} s ({processor_seconds() - before:.1f} s of CPU time)"
            )
