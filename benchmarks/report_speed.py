"""The time and memory of `sparring report` on invented runs, each with a real run's metrics count.

python benchmarks/report_speed.py [RUNS...]
"""

import itertools
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import measure

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from kit import invented

ALGOS, VARIANTS = ("vdn", "qmix", "qplex"), ("plain", "shaped")
SHAPES = {300: (10, 5), 3000: (20, 25)}
"""The games and the seeds of each size of study."""


def invent(folder: Path, games: int, seeds: int) -> None:
    chance = np.random.default_rng(0)
    for game, algo, variant, seed in itertools.product(range(games), ALGOS, VARIANTS, range(seeds)):
        lines = invented.lifelike(chance, 0.7 + 0.1 * ALGOS.index(algo), 0.3)
        path = folder / f"{game}/{algo}/{variant}/{seed}"
        invented.write(path, lines, game=f"game-{game}", algo=algo, variant=variant, seed=seed)


if __name__ == "__main__":
    for runs in map(int, sys.argv[1:] or SHAPES):
        with tempfile.TemporaryDirectory() as scratch:
            invent(Path(scratch), *SHAPES[runs])
            took = measure([sys.executable, "-m", "sparring", "report", scratch, "--json"])
        print(f"{runs:,} runs: {took.seconds:.1f} s, {took.megabytes:.0f} MB")
