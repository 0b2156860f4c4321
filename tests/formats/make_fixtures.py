"""Writes tiny files of today's formats into tests/formats/vN, where N is the format version.

    python tests/formats/make_fixtures.py

Run it once for each new version, and keep the folders of earlier ones as they are.
"""

import contextlib
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from gymnasium.spaces import Box, Dict
from kit.exports import Noise, untrained

import sparring
from sparring.runs.folder import Folder
from sparring.runs.versions import FORMAT

TINY = {"run.copies": 2, "net.hidden": [4], "algo.rollout": 8, "algo.minibatch": 8}
TINY |= {"eval.episodes": 2, "eval.periodic_episodes": 1, "eval.max_steps": 30}
REPLAYING = {"algo.buffer": 64, "algo.warmup": 0, "algo.updates": 1, "algo.sequence": 2}
RUNS = {
    "ppo": ("gym:CartPole-v1", {"net.memory": "gru", "net.frames": 2}),
    "qmix": ("matrix/two-step", REPLAYING | {"algo.hyper_width": 4, "algo.mixer_width": 4}),
    "td3": ("gym:Pendulum-v1", REPLAYING),
}
ROUTER = """[[skill]]
player = "ppo"

[[skill]]
player = "ppo/last.safetensors"
when = [{ signal = "step", above = 2 }]
"""


def runs() -> None:
    for algo, (game, settings) in RUNS.items():
        run = Folder(sparring.train(game, algo=algo, steps=40, set=TINY | settings, out=algo).path)
        shutil.rmtree(run.snapshots.path)
        earlier = map(run.checkpoints.at, run.checkpoints.steps()[:-1])
        for file in (*run.path.glob("events.*"), run.path / ".lock", *earlier):
            file.unlink(missing_ok=True)


def pictures() -> None:
    """A policy file with convolutions, and what it does with three observations."""
    space = Dict(picture=Box(0, 255, (16, 17, 2), np.uint8), size=Box(-1, 1, (2,)), seed=0)
    env = Noise({"agent": (space, Box(-1, 1, (2,)))})
    settings = {"net.hidden": [4], "net.convolutions": [[2, 4, 3], [2, 2, 1]], "net.frames": 2}
    agent = sparring.load(untrained(lambda: env, "td3", settings, "pictures.safetensors"))
    shown = [space.sample() for _ in range(3)]
    arrays = {name: [obs[name] for obs in shown] for name in space}
    np.savez("pictures.npz", **arrays, action=[agent.predict(obs) for obs in shown])


if __name__ == "__main__":
    (home := Path(__file__).with_name(f"v{FORMAT}")).mkdir()
    with contextlib.chdir(home):
        runs()
        pictures()
        sparring.record("random", game="gym:CartPole-v1", episodes=2, out="dataset")
        Path("router.toml").write_text(ROUTER)
