"""The DDPG learner: store a chunk, then descend on batches drawn from replay."""

import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int, PRNGKeyArray

from sparring.core.actions import Continuous
from sparring.core.data import Chunk, Reads, Tree
from sparring.core.errors import SparringError
from sparring.core.protocols import Policy
from sparring.core.specs import GameSpec, SideSpec
from sparring.learners.ddpg.critic import Critic
from sparring.learners.ddpg.experience import Experience
from sparring.learners.ddpg.settings import DDPGSettings
from sparring.learners.ddpg.step import METRICS, Step, Trainee, Weights
from sparring.learners.descent import ADAM
from sparring.learners.offpolicy import count_steps
from sparring.learners.replay import Replay
from sparring.learners.targets import NOW
from sparring.maths.schedules import fade
from sparring.maths.trees import replaced, take, zeros_of
from sparring.nets.central import adapt_overview, state_fields, team_fields
from sparring.nets.driver import Driver
from sparring.nets.senses import Senses
from sparring.nets.settings import NetSettings


class Critics(NamedTuple):
    groups: dict[str, list[Critic]]
    senses: Senses | None
    """How central critics see the context."""


class State(NamedTuple):
    drivers: dict[str, Driver]
    critics: Critics
    targets: dict[str, Weights]
    optimisers: dict[str, tuple[Tree, Tree]]
    replay: Replay
    steps: Int[Array, ""]
    since_actor: Int[Array, ""]
    """The critics' steps since the actors' last."""


class DDPG(eqx.Module):
    """Each group of the side has an actor and critics of its own."""

    spec: GameSpec = eqx.field(static=True)
    side: SideSpec = eqx.field(static=True)
    settings: DDPGSettings
    net: NetSettings = eqx.field(static=True)
    central: bool = eqx.field(static=True)

    def __check_init__(self) -> None:
        self.settings.check_length(self.settings.sequence)
        for group in self.side.groups:
            if isinstance(group.action, Continuous) and not group.action.bounded.all():
                raise SparringError(
                    f"The actions of {group.agents[0]!r} are unbounded, and a deterministic actor "
                    "needs a range to scale its output and noise to. Bound the space, or use ppo."
                )

    @property
    def experience(self) -> Experience:
        return Experience(self.spec, self.side, self.central)

    @property
    def reads(self) -> Reads:
        return self.experience.reads

    @property
    def rollout(self) -> int:
        return self.settings.rollout

    def init(self, rng: np.random.Generator, copies: int) -> State:
        settings, senses = self.settings, None
        if self.central:
            fields = sum(map(team_fields, self.spec.sides), state_fields(self.spec))
            senses = Senses(fields, 1, dataclasses.replace(self.net, frames=1))
        chance = 1 if settings.warmup else settings.epsilon
        noise = np.array([chance, settings.explore_start, 2], np.float32)
        drivers, critics = {}, {}
        for group in self.side.groups:
            drivers[group.name] = driver = Driver(rng, group, self.net).exploring(noise)
            critics[group.name] = [
                Critic(rng, self.spec, group, driver.senses, senses, self.net)
                for _ in range(settings.critics)
            ]
        weights = _weights(drivers, critics)
        optimisers = {
            name: (zeros_of(ADAM.init, own.actor), zeros_of(ADAM.init, own.fitted))
            for name, own in weights.items()
        }
        replay, zero = self.experience.blank(drivers, copies, settings), np.int32(0)
        parts = [drivers, Critics(critics, senses), weights, optimisers, replay, zero, zero]
        return State._make(parts)

    def inherit(self, state: State, policies: Mapping[str, Tree], critic: Critics) -> State:
        drivers = {name: policies[name].exploring(state.drivers[name].noise) for name in policies}
        targets = _weights(drivers, critic.groups)
        return state._replace(drivers=drivers, critics=critic, targets=targets)

    def policy(self, state: State) -> dict[str, Driver]:
        return state.drivers

    def critic(self, state: State) -> Critics:
        return state.critics

    def lagged(self, state: State) -> dict[str, Driver]:
        """Other sides store none of our memory, so they go by our stored actions if we have any."""
        return {} if self.net.memory_width or self.net.frames > 1 else self._target_actors(state)

    def update(
        self,
        state: State,
        chunk: Chunk,
        progress: Array,
        key: PRNGKeyArray,
        rivals: Mapping[str, Policy],
    ) -> tuple[State, dict[str, Array]]:
        settings, state = self.settings, self._take_in(state, chunk)
        length = settings.sequence
        updates = settings.updates_due(chunk.rows.end, state.steps) * (state.replay.filled > length)
        rate = settings.learning_rate * fade(settings.schedule, progress, settings.final_fraction)
        senses = state.critics.senses
        step = Step(self.experience, settings, self._target_actors(state), rivals, senses, rate)

        def advance(number: Array, carry: tuple) -> tuple:
            trainees, totals = carry
            draw, noise = jax.random.split(jax.random.fold_in(key, number))
            entries, _ = state.replay.sequences(draw, max(settings.minibatch // length, 1), length)
            due = (state.since_actor + number + 1) % settings.delay == 0
            trainees, metrics = step(trainees, entries, due, noise)
            return trainees, totals + metrics

        trainees = {
            name: Trainee(online, state.targets[name], *state.optimisers[name])
            for name, online in _weights(state.drivers, state.critics.groups).items()
        }
        trainees, totals = jax.lax.fori_loop(
            0, updates, advance, (trainees, jnp.zeros(len(METRICS)))
        )
        actor_steps, since_actor = jnp.divmod(state.since_actor + updates, settings.delay)
        level = settings.explore(state.steps, progress)
        noise = jnp.array([jnp.where(state.steps < settings.warmup, 1, settings.epsilon), level, 2])
        state = state._replace(
            drivers={
                name: replaced(state.drivers[name], net=trainee.online.actor, noise=noise)
                for name, trainee in trainees.items()
            },
            critics=Critics({name: one.online.critics for name, one in trainees.items()}, senses),
            targets={name: trainee.target for name, trainee in trainees.items()},
            optimisers={name: trainee[2:] for name, trainee in trainees.items()},
            since_actor=since_actor,
        )
        counts = jnp.array([updates] * (len(METRICS) - 1) + [actor_steps])
        metrics = dict(zip(METRICS, totals / jnp.maximum(counts, 1), strict=True))
        return state, metrics | {"learning_rate": rate, "exploration": level, "updates": updates}

    def _take_in(self, state: State, chunk: Chunk) -> State:
        rows, drivers = take(chunk.rows, NOW), {}
        for name, driver in state.drivers.items():
            view = rows.views[name]
            drivers[name] = replaced(driver, senses=driver.senses.adapt(view.obs, view.acts))
        return state._replace(
            drivers=drivers,
            critics=Critics(state.critics.groups, adapt_overview(state.critics.senses, rows)),
            replay=self.experience.add(state.replay, chunk),
            steps=count_steps(state.steps, chunk.rows.end),
        )

    def _target_actors(self, state: State) -> dict[str, Driver]:
        noise = jnp.array([0, self.settings.smoothing, self.settings.smoothing_clip])
        return {
            name: replaced(driver, net=state.targets[name].actor, noise=noise)
            for name, driver in state.drivers.items()
        }


def _weights(drivers: dict[str, Driver], critics: dict[str, list[Critic]]) -> dict[str, Weights]:
    return {name: Weights(driver.net, critics[name]) for name, driver in drivers.items()}
