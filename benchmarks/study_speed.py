"""Times a study of four value mixers on battle/3m, and the same runs one after another.

    python benchmarks/study_speed.py [SEEDS]

Each way starts with an empty compile cache. The study's time includes its replays and
its report. It should take under 15 minutes, and be 1.6 times faster on two cores than its runs.
"""

import sys
import tempfile
from pathlib import Path

from measure import measure

ALGOS = ["vdn", "qmix", "qtran", "qplex"]
SPARRING = [sys.executable, "-m", "sparring"]


def main(seeds: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "mixers.toml")
        file.write_text(f'games = ["battle/3m"]\nalgos = {ALGOS}\nseeds = {seeds}\n')

        def timed(words: list[str], out: str, cache: str) -> tuple[float, dict]:
            command = [*SPARRING, *words, "--out", str(Path(scratch, out)), "--json"]
            measured = measure(command, JAX_COMPILATION_CACHE_DIR=str(Path(scratch, cache)))
            return measured.seconds, measured.result

        together, study = timed(["study", str(file)], "study", "cache-study")
        print(f"sparring study, {study['runs']} runs: {together:.0f} s", flush=True)
        for cell in study["scores"]:
            print(f"  {cell['algo']:6} wins {cell['score']:.3f}", flush=True)
        apart = sum(
            timed(f"train battle/3m --algo {algo} --seed {seed}".split(), f"{algo}{seed}", "cache")[
                0
            ]
            for seed in range(seeds)
            for algo in ALGOS
        )
        print(
            f"sparring train, one after another: {apart:.0f} s, {apart / together:.2f} times that"
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
