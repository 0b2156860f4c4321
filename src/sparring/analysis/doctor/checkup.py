"""One check of a game. Whatever the game does wrong is a finding, and not an error."""

import dataclasses
from collections import Counter
from typing import Any

import jax

from sparring.adapters.host.atari import is_atari
from sparring.adapters.host.batch import HostGame
from sparring.adapters.host.making import Recipe
from sparring.adapters.host.workers import Hosting
from sparring.adapters.sources import Factory, is_outside
from sparring.analysis.doctor import soundness
from sparring.analysis.doctor.contracts import Listener
from sparring.analysis.doctor.finding import SERIOUS, Diagnosis, Finding, ranked
from sparring.analysis.doctor.sample import sampling
from sparring.analysis.doctor.trace import trace
from sparring.core.errors import SparringError, failure
from sparring.core.protocols import Game
from sparring.core.user_code import portable
from sparring.runs.arena import Arena, open_arena, weighted
from sparring.runs.tables import Table


class Checkup:
    def __init__(self, name: str, factory: Factory | None) -> None:
        self.name, self.factory, self.listener = name, factory, Listener()
        self.found: list[Finding | None] = []
        self.examined: dict[str, Any] = {"game": portable(name)}
        self.missing: list[str] = []
        self.mistake: SparringError | None = None

    def open(self, options: Table, rewards: Table) -> Arena | None:
        """A wrong name or setting is the user's mistake, and is raised."""
        if not is_outside(self.name) or is_atari(self.name):
            return open_arena(self.name, options, rewards)
        try:
            # Workers would be out of earshot.
            arena = open_arena(self.name, options, {}, self._make, Hosting(workers=0))
        except Exception as error:
            if error is self.mistake:
                raise
            self._stop(error)
            return None
        return dataclasses.replace(arena, rewards=weighted(arena.game.spec, rewards))

    def play(self, arena: Arena, traced: bool) -> None:
        try:
            self._play(arena, traced)
        except Exception as error:
            self._stop(error)

    def diagnosis(self) -> Diagnosis:
        found = ranked(filter(None, [*self.found, *self.listener.findings]))
        return Diagnosis(found, self.examined, self.missing)

    def _make(self, **options: Any) -> Any:
        try:
            return self.listener.attach(Recipe(self.name, options, self.factory).make())
        except SparringError as error:
            # Only the error for an exception in the game's own code quotes that exception.
            cause = error.__cause__
            if isinstance(cause, ModuleNotFoundError) or f"{type(cause).__name__}:" not in str(
                error
            ):
                self.mistake = error
            raise

    def _play(self, arena: Arena, traced: bool) -> None:
        game, listener = arena.game, self.listener
        sides = {s.name: [a for g in s.groups for a in g.agents] for s in game.spec.sides}
        self.examined["sides"] = sides
        if not isinstance(game, HostGame):
            _check_shapes(game)
        with sampling(arena, {}, game.spec.sides) as sampler:
            sample = sampler.random
            listener.close()
            steps, seconds = listener.steps, listener.seconds
            speed = steps / seconds if steps else sample.steps / sample.seconds
            self.examined |= {"steps": sample.steps, "episodes": len(sample.lengths)}
            self.examined["ends"] = dict(Counter(sample.ends))
            self.examined["steps_per_second"] = round(speed, 1)
            if traced:
                self.examined["trace"] = trace(sample, arena.weights)
            self.found.append(soundness.slow(speed))
            self.found.extend(soundness.examine(arena, sampler))

    def _stop(self, error: Exception) -> None:
        if not isinstance(error, SparringError):
            error = failure(f"{portable(self.name)} failed", error)
        cause = "The game raised an error, or gave what no learner can use. Training would stop."
        self.found.append(Finding("cannot-play", SERIOUS, str(error), cause))
        self.missing.append("The check ended at that error. Mend it, and check again.")


def _check_shapes(game: Game) -> None:
    """Refuse a compiled game that observes other than its spec says, before a scan does."""
    views, _ = jax.eval_shape(lambda: game.observe(game.reset(jax.random.key(0))))
    for group in game.spec.groups:
        wanted = {f.name: f"{f.dtype}{[group.size, *f.shape]}" for f in group.observation}
        given = {name: f"{x.dtype}{list(x.shape)}" for name, x in views[group.name].obs.items()}
        if given != wanted:
            raise SparringError(f"{group.name} observes {given}, and the spec says {wanted}.")
