"""Trains on CartPole, records the policy with Minari's own collector, and clones that dataset.

python benchmarks/minari_clone.py
"""

import os
import tempfile
from pathlib import Path

import gymnasium
import minari

import sparring


def main(episodes: int = 30, seed: int = 100) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["MINARI_DATASETS_PATH"] = scratch
        teacher = sparring.train("gym:CartPole-v1", seed=seed, out=Path(scratch, "teacher"))
        agent, env = sparring.load(teacher), minari.DataCollector(gymnasium.make("CartPole-v1"))
        for episode in range(episodes):
            # These seeds are of training's range, so that the clone is not tested on them.
            (obs, _), over = env.reset(seed=2**30 + episode), False
            while not over:
                obs, _, terminated, truncated, _ = env.step(agent.predict(obs))
                over = terminated or truncated
        env.create_dataset("cartpole-v0")
        clone = sparring.clone("minari:cartpole-v0", seed=seed, out=Path(scratch, "clone"))
        print(f"teacher {teacher.score:.1f}, clone {clone.score:.1f}")


if __name__ == "__main__":
    main()
