"""One gradient step of DDPG: always the critics, and when it is due the actors and the targets."""

from collections.abc import Mapping
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray

from sparring.core.data import Tree
from sparring.core.protocols import Policy
from sparring.learners.ddpg import losses
from sparring.learners.ddpg.critic import Context, Critic
from sparring.learners.ddpg.experience import Experience, deciding, encoded
from sparring.learners.ddpg.losses import Part
from sparring.learners.ddpg.settings import DDPGSettings
from sparring.learners.descent import ADAM, descend, follow
from sparring.learners.replay import Entry
from sparring.learners.targets import NEXT, NOW
from sparring.maths.trees import take
from sparring.nets.central import overview
from sparring.nets.driver import Driver, DriverNet
from sparring.nets.senses import Senses
from sparring.nets.trunk import Trunk

METRICS = ("td_loss", "value", "gradient_norm", "actor_loss")


class Weights(NamedTuple):
    actor: DriverNet
    critics: list[Critic]

    @property
    def fitted(self) -> tuple[list[Critic], Trunk | None]:
        """What the critics' loss trains.

        They read the actor's memory, which would never learn to keep what they cannot yet value.
        """
        return self.critics, self.actor.trunk if self.actor.trunk.gru else None

    def refitted(self, critics: list[Critic], trunk: Trunk | None) -> "Weights":
        return Weights(DriverNet(trunk or self.actor.trunk, self.actor.output), critics)


class Trainee(NamedTuple):
    """All that descent changes for one group."""

    online: Weights
    target: Weights
    actor_optimiser: Tree
    critic_optimiser: Tree


class Step(NamedTuple):
    """What stays the same over the steps of a round."""

    experience: Experience
    settings: DDPGSettings
    lagged: dict[str, Driver]
    """For their senses and their smoothing noise. The weights are the trainees' targets."""
    rivals: Mapping[str, Policy]
    senses: Senses | None
    rate: Array

    def __call__(
        self, trainees: dict[str, Trainee], entries: Entry, due: Bool[Array, ""], key: PRNGKeyArray
    ) -> tuple[dict[str, Trainee], Array]:
        """The trainees after the step, and `METRICS` as means over the groups."""
        parts, played = self.experience.parts(self.lagged, entries), self.experience.played(entries)
        inputs, following = self._look_ahead(trainees, parts, entries, key)
        now = later = None
        if self.senses is not None:
            context = Context(overview(self.senses, entries.row), played)
            now, later = take(context, NOW), take(context, NEXT)
            later.actions.update(following)
        updated, metrics = {}, []
        for index, (name, trainee) in enumerate(trainees.items()):
            part = parts[name]
            values = [one(inputs[name], following[name], later) for one in trainee.target.critics]
            trainee, fitted = self._fit(trainee, part, now, values)
            own_key = jax.random.fold_in(key, 2**30 + index) if self.lagged[name].discrete else None
            updated[name], loss = jax.lax.cond(
                due, self._improve, lambda same, *_: (same, 0.0), trainee, part, now, own_key
            )
            metrics.append(jnp.append(fitted, loss))
        return updated, jnp.stack(metrics).mean(0)

    def _look_ahead(
        self, trainees: dict[str, Trainee], parts: dict[str, Part], entries: Entry, key: Array
    ) -> tuple[dict[str, Tree], dict[str, Array]]:
        """On the next rows: our critics' inputs, and the actions of every target actor."""
        rows, inputs, actions = take(entries.row, NEXT), {}, {}
        for index, group in enumerate(self.experience.seen):
            name, own_key = group.name, jax.random.fold_in(key, index)
            if name in parts:
                output, inputs[name] = losses.think(trainees[name].target.actor, parts[name], NEXT)
                action = self.lagged[name].choose(output, rows.views[name].mask, own_key)
            elif name in self.rivals:
                rival = self.rivals[name]
                action = rival(rival.memory(0), rows.views[name], own_key)[0]
            else:
                continue
            actions[name] = encoded(action, group.action.count, deciding(rows, name))
        return inputs, actions

    def _fit(
        self, trainee: Trainee, part: Part, context: Context | None, later: list[Array]
    ) -> tuple[Trainee, Array]:
        settings, online = self.settings, trainee.online
        shared = self.experience.side.shared_reward
        goal, counts = losses.goals(part.presence, part.reward[NOW], later, settings, shared)
        action = part.action[NOW] if context is None else context.actions[online.critics[0].group]

        def loss(fitted: tuple) -> tuple[Array, Array]:
            actor, critics = online.refitted(*fitted)
            x = losses.think(actor, part, NOW)[1]
            return losses.critic_loss(critics, x, action, context, goal, counts)

        gradient, metrics = jax.grad(loss, has_aux=True)(online.fitted)
        optimiser, fitted, norm = descend(
            ADAM,
            trainee.critic_optimiser,
            online.fitted,
            gradient,
            self.rate,
            settings.max_gradient_norm,
        )
        trainee = trainee._replace(online=online.refitted(*fitted), critic_optimiser=optimiser)
        return trainee, jnp.append(metrics, norm)

    def _improve(
        self, trainee: Trainee, part: Part, context: Context | None, key: PRNGKeyArray | None
    ) -> tuple[Trainee, Array]:
        settings, (actor, critics) = self.settings, trainee.online
        loss, gradient = jax.value_and_grad(losses.actor_loss)(
            actor, critics[0], part, context, settings, key
        )
        rate = settings.actor_rate * self.rate
        optimiser, actor, _ = descend(
            ADAM, trainee.actor_optimiser, actor, gradient, rate, settings.max_gradient_norm
        )
        online = Weights(actor, critics)
        target = follow(trainee.target, online, settings.tau)
        return Trainee(online, target, optimiser, trainee.critic_optimiser), loss
