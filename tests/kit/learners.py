"""Every learner in this list takes the whole probe suite. A new one joins by being listed."""

from dataclasses import dataclass, field

import pytest

import sparring


@dataclass(frozen=True)
class Entry:
    algo: str
    settings: dict
    """Small sizes, with which it learns the probes in a few thousand steps."""
    pursuit: dict = field(default_factory=dict)
    """What it needs on top to play pursuit."""
    drift: str = "algo/kl"
    """A metric that is zero while replaying a chunk gives what acting gave."""
    frozen: dict = field(default_factory=lambda: {"algo.learning_rate": 1e-12})
    """Settings under which it learns nothing."""

    def table(self, **more):
        """The settings, with `more` written as `algo__gamma=0.9`."""
        return COMMON | self.settings | {key.replace("__", "."): v for key, v in more.items()}

    def train(self, game, steps=300, out=None, seed=0, **more):
        return sparring.train(
            game, algo=self.algo, steps=steps, out=out, seed=seed, set=self.table(**more)
        )


COMMON = {"run.copies": 4, "net.hidden": [16], "eval.episodes": 4, "eval.periodic_episodes": 4}
PPO = {"algo.rollout": 16, "algo.minibatch": 32, "algo.epochs": 4, "algo.learning_rate": 1e-2}

LEARNERS = {
    "ppo": Entry("ppo", PPO),
    "ippo-gru": Entry("ippo", PPO | {"net.memory": "gru", "net.shared": False, "algo.sequence": 8}),
    "mappo-frames": Entry("mappo", PPO | {"net.frames": 2}),
}

every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)
