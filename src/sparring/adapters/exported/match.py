"""One copy of a compiled game, stepped from Python against fixed opponents."""

from collections.abc import Mapping
from typing import Any

import jax
import numpy as np

from sparring.core.actions import Discrete
from sparring.core.data import Reads, Row, Tree
from sparring.core.errors import SparringError
from sparring.core.protocols import Game, Policy
from sparring.core.rows import Weights, paid
from sparring.core.shapes import Step
from sparring.core.specs import GroupSpec
from sparring.games import play
from sparring.maths.keys import derive
from sparring.maths.trees import take
from sparring.nets.acting import act, blank_memory


class Match:
    """The caller plays every group that has no opponent. `row` is the present, in NumPy."""

    row: Row
    start: Tree
    """The episode's first world."""
    last: Step | None

    def __init__(self, game: Game, opponents: Mapping[str, Policy], weights: Weights) -> None:
        self.game, self.opponents, self.weights = game, opponents, weights
        self.spec = game.spec
        self.groups = [group for group in self.spec.groups if group.name not in opponents]
        self.carry: tuple[play.Episode, Tree] | None = None
        self.replaced: list[str] = []

    def reset(self, seed: int | None, rng: np.random.Generator) -> None:
        """With a seed, the episode is the one that the compiled collector plays with it."""
        seed = int(rng.integers(2**31)) if seed is None else seed % 2**31
        episode, row = _begin(self.game, np.int32(seed))
        self.replaced = []
        self.start, self.last = episode.world, None
        self.carry = episode, blank_memory(self.opponents, 1)
        self.row = jax.tree.map(np.array, row)

    def step(self, actions: dict[str, list[Any]]) -> dict[str, np.ndarray]:
        """Play each group's list of actions, and return its rewards. Idle agents may give None."""
        if self.carry is None or self.row.end:
            raise SparringError("Call reset before step: no episode is running.")
        self.replaced = []
        arrays = {group.name: self._array(group, actions[group.name]) for group in self.groups}
        world = self.carry[0].world
        self.carry, row, others = _advance(self.game, self.opponents, self.carry, self.row, arrays)
        self.last = Step(world, arrays | others)
        self.row = jax.tree.map(np.array, row)
        return paid(self.row.terms, self.weights)

    def info(self) -> dict[str, Any]:
        """Whose masked-out actions were replaced; on a final row, why it ended, and the facts."""
        info: dict[str, Any] = {"replaced": self.replaced} if self.replaced else {}
        if not self.row.end:
            return info
        facts = zip(self.spec.facts, self.row.facts.tolist(), strict=True)
        return info | {"end": self.spec.ends[self.row.end - 1], **dict(facts)}

    def _array(self, group: GroupSpec, actions: list[Any]) -> np.ndarray:
        view, count = self.row.views[group.name], group.action.count
        discrete = isinstance(group.action, Discrete)
        array = np.zeros(group.size, np.int32) if discrete else np.zeros((group.size, count), "f")
        for member in np.flatnonzero(view.acts):
            action = np.ravel(actions[member])
            if discrete:
                fits = action.size == 1 and action[0] in range(count)
            else:
                fits = action.size == count and bool(np.isfinite(action.astype(float)).all())
            if not fits:
                agent = group.agents[member]
                raise SparringError(f"{actions[member]!r} is not in the action space of {agent}.")
            array[member] = action.reshape(array.shape[1:])
            if view.mask is not None and not view.mask[member, array[member]]:
                # Both libraries' own checkers, and many learners, ignore masks.
                array[member] = view.mask[member].argmax()
                self.replaced.append(group.agents[member])
        return array


def _everything(game: Game) -> Reads:
    return Reads(frozenset(group.name for group in game.spec.groups), state=True)


@jax.jit
def _begin(game: Game, seed: jax.Array) -> tuple[play.Episode, Row]:
    episode = play.begin(game, seed)
    return episode, play.describe(game, episode, None, _everything(game))


@jax.jit
def _advance(
    game: Game, opponents: Mapping[str, Policy], carry: tuple, row: Row, actions: dict
) -> tuple[tuple, Row, dict]:
    episode, memory = carry
    views, first, world = take((row.views, row.first, episode.world), None)
    key = derive(episode.seed, 2**31 - 1, episode.time)
    decision = act(opponents, memory, views, first, key, world)
    others = take(decision.actions, 0)
    episode, outcome = play.advance(game, episode, actions | others)
    row = play.describe(game, episode, outcome, _everything(game))
    return (episode, decision.memory), row, others
