"""Peak memory of DQN on Pong with 100,000 frames of 84 x 84 in replay: training, saving, resuming.

    python benchmarks/replay_memory.py

The whole ring is in memory from the start, so a short run has the peak of a long one.
"""

import argparse
import sys
import tempfile

from measure import measure

GAME = "gym:ale_py:ALE/Pong-v5 --algo dqn --preset paper"
SETTINGS = "algo.buffer=100000 algo.warmup=500 eval.episodes=1 eval.periodic_episodes=1"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=1000)
    steps = parser.parse_args().steps
    settings = [word for setting in SETTINGS.split() for word in ("--set", setting)]
    with tempfile.TemporaryDirectory() as run:
        commands = {
            "train": [*GAME.split(), *settings, "--out", run, "--steps", str(steps)],
            "resume": [run, "--steps", str(steps + 100)],
        }
        for verb, words in commands.items():
            measured = measure([sys.executable, "-m", "sparring", verb, *words, "--json"])
            print(f"{verb}: {measured.megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
