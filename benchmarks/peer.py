"""Trains with Stable-Baselines3 or SBX and prints the steady steps a second.

`speed.py` runs this in the peers' own environment: peer.py LIBRARY ALGO ENV COPIES STEPS SETTINGS
"""

import importlib
import json
import sys
import time

import gymnasium
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_util import make_atari_env, make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack


class Marks(BaseCallback):
    """The steps and the time at the start of every round."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[tuple[int, float]] = []

    def _on_rollout_start(self) -> None:
        self.marks.append((self.model.num_timesteps, time.monotonic()))

    def _on_step(self) -> bool:
        return True


def main(library: str, algo: str, env: str, copies: str, steps: str, settings: str) -> None:
    kind = getattr(importlib.import_module(library), algo)
    if "ALE/" in env:
        # The wrapper skips frames itself, and ours has no end at a lost life.
        options = {
            "env_kwargs": {"frameskip": 1},
            "wrapper_kwargs": {"terminal_on_life_loss": False},
        }
        policy, make = "CnnPolicy", lambda **given: gymnasium.make(env, **given)
        batch = VecFrameStack(make_atari_env(make, int(copies), seed=0, **options), 4)
    else:
        policy, batch = "MlpPolicy", make_vec_env(env, int(copies), seed=0)
    model = kind(policy, batch, seed=0, **json.loads(settings))
    model.learn(int(steps), callback=(callback := Marks()))
    first = next(mark for mark in callback.marks if mark[0] >= int(steps) / 4)
    last = callback.marks[-1]
    print(json.dumps({"rate": (last[0] - first[0]) / (last[1] - first[1])}))


if __name__ == "__main__":
    main(*sys.argv[1:])
