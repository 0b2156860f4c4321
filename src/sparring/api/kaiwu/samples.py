"""A workflow's samples as the chunks that learners take."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import jax
import numpy as np

from sparring.api.kaiwu import features
from sparring.core.data import Chunk, Reads, Row, Tree, View
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.rows import blank_row
from sparring.core.specs import GameSpec
from sparring.games.realm.game import HERO
from sparring.maths.trees import take
from sparring.nets.acting import blank_memory
from sparring.nets.actor import Actor
from sparring.nets.chooser import Chooser
from sparring.nets.memory import Clock, unroll


class Arrival(NamedTuple):
    """A row, with the action and the reward that led to it."""

    row: Row
    action: np.ndarray
    reward: np.ndarray


class Samples:
    """A `Collector` of one copy, which is handed its steps rather than playing them.

    A sample that starts where the last one stopped continues its episode. Any other breaks that
    episode off, which learners take as a cut, so samples may come in any order.
    """

    copies, exact = 1, False
    state: Any

    def __init__(self, spec: GameSpec, rollout: int) -> None:
        self.fields, self.rollout = spec.groups[0].observation, rollout
        self.blank = blank_row(spec, Reads(frozenset([HERO])))
        self.waiting: list[Arrival] = []

    @property
    def ready(self) -> bool:
        return len(self.waiting) > self.rollout

    def restart(
        self, policies: Mapping[str, Policy], seeds: np.ndarray, once: bool = False
    ) -> None:
        self.state = blank_memory(policies, 1)[HERO]
        self.waiting = [_arrival(self.blank)]

    def add(self, samples: Iterable[Any]) -> None:
        """Takes all of them, or none if one is bad."""
        arrivals = self.waiting[-1:]
        for index, sample in enumerate(samples):
            try:
                arrivals += self._arrivals(arrivals[-1].row, sample)
            except (SparringError, AttributeError) as error:
                raise SparringError(f"Sample {index} cannot be learned from. {error}") from error
        self.waiting += arrivals[1:]

    def collect(
        self, policies: Mapping[str, Policy], draw: np.ndarray, pulse: Callable[[], None]
    ) -> Chunk:
        taken, self.waiting = self.waiting[: self.rollout + 1], self.waiting[self.rollout :]
        rows, actions, rewards = jax.tree.map(lambda *leaves: np.stack(leaves)[:, None], *taken)
        memory = self.state
        self.state, extras = _retrace(policies[HERO], memory, rows, np.roll(actions, -1, 0))
        return Chunk(rows, {HERO: actions[1:]}, {HERO: rewards[1:]}, {HERO: extras}, {HERO: memory})

    def close(self) -> None:
        self.waiting.clear()

    def _arrivals(self, last: Row, sample: Any) -> list[Arrival]:
        before = features.view(self.fields, sample.obs, sample.obs_legal)
        after = features.view(self.fields, sample._obs, sample._obs_legal)
        action = features.played(sample.act, take(before.mask, 0))
        reward, done = features.number("rew", sample.rew), features.number("done", sample.done) != 0
        goes_on = jax.tree.all(jax.tree.map(np.array_equal, last.views[HERO], before))
        start = [] if goes_on else [_arrival(self._row(before, 0, False))]
        reached = self._row(after, last.time + 1 if goes_on else 1, done)
        return [*start, _arrival(reached, action, reward)]

    def _row(self, view: View, time: int, done: bool) -> Row:
        view = view._replace(alive=np.array([not done]), acts=np.array([not done]))
        return self.blank._replace(views={HERO: view}, time=np.int32(time), end=np.int32(done))


def _arrival(row: Row, action: int = 0, reward: float = 0.0) -> Arrival:
    return Arrival(row, np.array([action], np.int32), np.array([reward], np.float32))


@jax.jit
def _retrace(
    policy: Actor | Chooser, memory: Tree, rows: Row, actions: jax.Array
) -> tuple[Tree, Tree]:
    """Samples hold neither the policy's memory nor its extras, so these are worked out again."""

    def step(memory: Tree, now: tuple[View, jax.Array], acts: jax.Array) -> tuple[Tree, Tree]:
        return policy.retrace(memory, *now)

    view = rows.views[HERO]
    found, extras = unroll(step, memory, (view, actions), Clock(rows.first, view.acts))
    return take(found, -1), take(extras, np.s_[:-1])
