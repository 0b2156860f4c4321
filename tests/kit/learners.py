"""Every learner in this list takes the probe suite. A new one joins by being listed."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field

import jax
import numpy as np
import pytest

import sparring
from sparring.learners.ddpg.losses import think
from sparring.learners.q.losses import choices
from sparring.learners.targets import NOW


@dataclass(frozen=True)
class Entry:
    algo: str
    settings: dict
    """Small sizes, with which it learns the probes in a few thousand steps."""
    drift: Callable
    """Plays a few rounds, and gives how far replaying them is from what acting computed."""
    pursuit: dict = field(default_factory=dict)
    """What it needs on top to play pursuit."""

    def table(self, **more):
        """The settings, with `more` written as `algo__gamma=0.9`."""
        return COMMON | self.settings | dotted(more)

    @property
    def frozen(self):
        """Settings under which nothing is learned, and a learner that replays does not explore."""
        still = {"algo.learning_rate": 1e-12}
        greedy = {"algo.explore_start": 0, "algo.explore_end": 0, "net.normalise": False}
        more = {q_drift: greedy, ddpg_drift: greedy | {"algo.epsilon": 0}}
        return still | more.get(self.drift, {})

    def train(self, game, steps=300, out=None, seed=0, **more):
        return sparring.train(
            game, algo=self.algo, steps=steps, out=out, seed=seed, set=self.table(**more)
        )


COMMON = {"run.copies": 4, "net.hidden": [16], "eval.episodes": 4, "eval.periodic_episodes": 4}
COMMON |= {"run.workers": 0}
PPO = {"algo.rollout": 16, "algo.minibatch": 32, "algo.epochs": 4, "algo.learning_rate": 1e-2}

Q = {"algo.rollout": 16, "algo.minibatch": 32, "algo.updates": 8, "algo.learning_rate": 1e-2}
Q |= {"algo.buffer": 1000, "algo.warmup": 0, "algo.target_period": 8, "algo.sequence": 4}
Q |= {"net.layer_norm": False, "net.activation": "tanh"}
DDPG = {key: value for key, value in Q.items() if key != "algo.target_period"}
DDPG |= {"algo.tau": 0.3, "algo.output_penalty": 0.01, "algo.epsilon": 0.1}
DISCRETE = {"game.actions": "discrete"}


def ppo_drift(trainer):
    return max(trainer.round(n, 0.0, lambda: None).metrics["agents"]["kl"] for n in range(4))


def q_drift(trainer):
    """Played greedily, the replayed choices and hidden states must be the stored ones."""
    for number in range(5):
        trainer.round(number, 1.0, lambda: None)
    (learner,), (state,) = trainer.learners.values(), trainer.learning.values()

    @jax.jit
    def replayed(state):
        entries, _ = learner.experience.sampler(state.replay)[0](jax.random.key(0))
        (part,) = learner.experience.parts(state.choosers, entries)
        now = choices(state.choosers["agent"].net, part)[0]
        hidden = entries.memory["agent"].hidden
        gap = 0 if hidden is None else ((now.features - hidden[1:]) ** 2).max(-1)
        return now.present * (gap + (now.greedy().action != now.action))

    return np.max(replayed(state))


def ddpg_drift(trainer):
    """As `q_drift`."""
    for number in range(5):
        trainer.round(number, 1.0, lambda: None)
    (learner,), (state,) = trainer.learners.values(), trainer.learning.values()

    @jax.jit
    def replayed(state):
        entries, _ = state.replay.sequences(jax.random.key(0), 16, 4)
        part = learner.experience.parts(state.drivers, entries)["agent"]
        output, x = think(state.drivers["agent"].net, part, NOW)
        gap = (
            0 if part.hidden is None else (x[..., -part.hidden.shape[-1] :] - part.hidden[1:]) ** 2
        )
        wrong = output.argmax(-1) != part.action[NOW].argmax(-1)
        return part.presence.acts[NOW][..., None] * (gap + wrong[..., None])

    return np.max(replayed(state))


def dotted(settings):
    return {key.replace("__", "."): value for key, value in settings.items()}


def q(algo, **more):
    return Entry(algo, Q | dotted(more), q_drift, DISCRETE)


def ddpg(algo, **more):
    return Entry(algo, DDPG | dotted(more), ddpg_drift)


LEARNERS = {
    "ppo": Entry("ppo", PPO, ppo_drift),
    "ippo": Entry("ippo", PPO | {"net.memory": "gru", "net.shared": False}, ppo_drift),
    "mappo": Entry("mappo", PPO | {"net.frames": 2}, ppo_drift),
    "dqn": q("dqn", net__dueling=True, algo__n_step=3, algo__td_lambda=0),
    "vdn": q("vdn", net__frames=2, algo__target="none"),
    "qmix": q("qmix", net__memory="gru", net__last_action=True, algo__hyper_width=8),
    "qplex": q("qplex", algo__target="soft", algo__tau=0.2, algo__hyper_width=8),
    "qtran": q("qtran", algo__double=False, algo__hyper_width=16),
    "ddpg": ddpg("ddpg", net__memory="gru"),
    "td3": ddpg("td3"),
    "maddpg": ddpg("maddpg", net__frames=2),
    "matd3": ddpg("matd3", net__shared=False),
}

FAMILIES = ["ppo", "qmix", "maddpg"]
PROBED = list(LEARNERS) if os.environ.get("SPARRING_PROBE_ALL") else FAMILIES


def each(names):
    return pytest.mark.parametrize("learner", [LEARNERS[name] for name in names], ids=names)


every_learner = each(list(LEARNERS))
every_family = each(PROBED)
"""One learner of each family. `benchmarks/faults.py` puts them all through these probes."""
