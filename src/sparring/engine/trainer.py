"""One round of training: collect a chunk, then let every learner update."""

import functools
from collections.abc import Callable, Mapping
from typing import NamedTuple

import jax
import numpy as np
import psutil

from sparring.adapters.sources import Playable
from sparring.core.data import Chunk, Reads, Row, Tree
from sparring.core.errors import DivergenceError, SparringError
from sparring.core.protocols import Learner, Policy
from sparring.core.rows import Weights
from sparring.core.seeds import Purpose, episode_seeds
from sparring.engine.collect import Collector, open_collector
from sparring.engine.episodes import Episodes, Ledger
from sparring.engine.hooks import Shaping
from sparring.engine.pool import Pool
from sparring.maths.keys import derive
from sparring.nets.acting import reads_of


class Round(NamedTuple):
    steps: int
    episodes: dict[str, Episodes]
    """As each learning side saw them."""
    metrics: dict[str, dict[str, float]]
    """What each learning side's update reported."""
    rows: Row


class Kept(NamedTuple):
    """What a policy file holds, in arrays of its own."""

    policies: dict[str, Policy]
    critic: Tree


class Trainer:
    """`learners` are by side, and the first leads. The `fixed` policies are by group."""

    def __init__(
        self,
        game: Playable,
        learners: Mapping[str, Learner],
        fixed: Mapping[str, Policy],
        weights: Weights,
        copies: int,
        seed: int,
        open_source: Callable[..., Collector] = open_collector,
        shaping: Shaping | None = None,
    ) -> None:
        self.shaping = shaping
        self.spec, self.fixed, self.seed = game.spec, dict(fixed), seed
        self.side = self.spec.side(next(iter(learners)))
        self.learners = _on_device(dict(learners))
        rng = np.random.default_rng(seed)
        learning = {name: one.init(rng, copies) for name, one in learners.items()}
        _check_fits(learning)
        self.learning = _on_device(learning)
        self.reads = functools.reduce(Reads.__or__, (one.reads for one in learners.values()))
        self.rollout = learners[self.side.name].rollout
        reads = self.reads | reads_of(fixed)
        self.collector = open_source(game, weights, reads, copies, self.rollout)
        seeds = episode_seeds(Purpose.TRAINING, seed, np.arange(copies))
        self.collector.restart({**fixed, **self.policies()}, seeds)
        self.ledgers = {
            name: Ledger(self.spec, self.spec.side(name), weights, copies) for name in learners
        }

    def policies(self) -> dict[str, Policy]:
        """The learners' exploring policies, by group. The next round frees their arrays."""
        return {
            group: policy
            for side, learner in self.learners.items()
            for group, policy in learner.policy(self.learning[side]).items()
        }

    def kept(self) -> dict[str, Kept]:
        """By side."""
        kept = {
            side: Kept(dict(one.policy(self.learning[side])), one.critic(self.learning[side]))
            for side, one in self.learners.items()
        }
        return jax.tree.map(np.array, kept)

    def inherit(self, side: str, kept: Kept) -> None:
        self.learning[side] = _on_device(self.learners[side].inherit(self.learning[side], *kept))
        for group, rival in self.fixed.items():
            if isinstance(rival, Pool):
                self.fixed[group] = Pool.of(self.policies()[rival.source], rival.source, rival.size)

    @property
    def state(self) -> Tree:
        """Opponents are part of it, since their own files may be trained further."""
        playing, sums = self.collector.state, {side: one.open for side, one in self.ledgers.items()}
        return {"learning": self.learning, "fixed": self.fixed, "playing": playing, "open": sums}

    @state.setter
    def state(self, state: Tree) -> None:
        self.learning, self.fixed = _on_device((state["learning"], state["fixed"]))
        self.collector.state = state["playing"]
        for side, ledger in self.ledgers.items():
            ledger.open = state["open"][side]

    def round(self, number: int, progress: float, pulse: Callable[[], None]) -> Round:
        """All chance in a round comes from the seed and its `number`."""
        draw = np.array([self.seed, number % 2**31], np.int32)
        own = self.policies()
        for group, rival in self.fixed.items():
            if isinstance(rival, Pool):
                self.fixed[group] = rival.refreshed(own[rival.source], progress)
        chunk = self.collector.collect(self.fixed | own, draw, pulse)
        chunk, shaped = self.shaping(chunk) if self.shaping else (chunk, None)
        self.learning, reports = _update(
            self.learners, self.learning, chunk, np.float32(progress), draw
        )
        end = np.asarray(chunk.rows.end)
        episodes = {side: one.record(chunk.rows, end[1:] > 0) for side, one in self.ledgers.items()}
        metrics = jax.tree.map(lambda value: float(np.asarray(value)), reports)
        if shaped is not None:
            metrics[self.side.name]["shaping"] = shaped
        for side, report in metrics.items():
            if broken := [name for name, value in report.items() if not np.isfinite(value)]:
                raise DivergenceError(
                    f"Training diverged in round {number}: {broken[0]} of the {side} is not "
                    "finite. Lower algo.learning_rate, or scale the rewards down."
                )
        return Round(int((end[:-1] == 0).sum()), episodes, metrics, chunk.rows)


def _on_device(tree: Tree) -> Tree:
    """Every leaf in a buffer of its own, so that each can be donated."""
    return jax.tree.map(lambda leaf: jax.device_put(np.asarray(leaf), may_alias=False), tree)


def _check_fits(learning: Tree) -> None:
    size, memory = sum(leaf.nbytes for leaf in jax.tree.leaves(learning)), psutil.virtual_memory()
    if 2 * size > 0.8 * memory.total:
        raise SparringError(
            f"Replay would take {size / 1e9:,.1f} GB, and as much again while it is saved, but "
            f"this machine has {memory.total / 1e9:.1f} GB. Lower algo.buffer."
        )


@functools.partial(jax.jit, donate_argnames="learning")
def _update(
    learners: dict[str, Learner], learning: Tree, chunk: Chunk, progress: jax.Array, draw: jax.Array
) -> tuple[Tree, dict[str, dict]]:
    states, reports = {}, {}
    lagged = {side: learner.lagged(learning[side]) for side, learner in learners.items()}
    for index, (side, learner) in enumerate(learners.items()):
        # The collectors count the steps of a chunk up from zero, so these keys are not theirs.
        key = derive(draw[0], draw[1], 2**31 - 1 - index)
        rivals = {g: one for other in lagged if other != side for g, one in lagged[other].items()}
        states[side], reports[side] = learner.update(learning[side], chunk, progress, key, rivals)
    return states, reports
